# Learning the linear terms of `linear`. They are fitted before the trees, which take them as an offset.

linear_limits <- list(rows = 1e5, controls = 200)

# The problem with the linear terms of a model that trains on the split, and with their `linear_offset` in its targets.
linear_problem <- function(problem, split) {
  linear <- choose_linear(problem, split)
  if (!is.null(linear)) {
    binned <- problem$binned
    problem$binned$features$linear <- linear
    problem$linear_offset <- linear_offset(linear, binned$source, binned$where)
    problem$targets$offset <- add_offsets(problem$targets$offset, problem$linear_offset)
  }
  problem
}

choose_linear <- function(problem, split) UseMethod("choose_linear")

# A search asks for the same splits again and again.
#' @export
choose_linear.default <- function(problem, split) {
  if (!is.null(problem$settings[["linear"]])) {
    key <- sprintf("%a", engine_checksum(joined_split(split, problem)))
    rlang::env_cache(problem$learnt_slopes, key, learn_linear(problem, split))
  }
}

learn_linear <- function(problem, split) {
  binned <- problem$binned
  own <- linear_columns(problem)
  columns <- c(own, utils::head(setdiff(seq_along(binned$features$name), own), linear_limits$controls))
  targets <- with_zero_weights(training_targets(problem, split))
  if (!is.null(problem$settings$class_weights)) {
    of_classes <- weights_of_classes(problem$settings$class_weights, problem$response, targets, problem$cluster)
    targets <- with_class_weights(targets, of_classes)
  }
  is_used <- are_trained(own_count(binned), split)
  parts <- ceiling(total_count(problem$cluster, sum(is_used)) / linear_limits$rows)
  if (parts > 1) {
    is_used <- is_used &
      seq_along(is_used) %in% assign_folds(problem, list(sizes = binned$rows), binned$rows, parts)[[1]]
  }
  values <- engine(engine_read_columns(source_rows(binned$source, is_used), columns - 1L, binned$where))
  used <- lapply(targets[c("labels", "weights", "offset")], pick_rows, is_used)
  fitted <- slope_problem(problem, all_targets(used, binned$shard))
  found <- engine(engine_linear_terms(
    matrix(all_rows(values, binned$shard, length(columns)), ncol = length(columns)),
    level_counts(binned$features)[columns],
    length(own),
    fitted$targets,
    training_objective(fitted, targets = fitted$targets),
    problem$threads
  ))
  slopes <- matrix(found$slopes, length(own), problem$response$outputs)
  slopes[, -1] <- if (has_spread(problem$response)) 0 else slopes[, -1]
  directions <- c(problem$constraints$monotone, integer(length(binned$features$name)))[own]
  list(columns = own - 1L, centres = found$centres, slopes = replace(slopes, slopes * directions < 0, 0))
}

# The problem whose objective fits the slopes. If that is another one, it has an output for each response.
slope_problem <- function(problem, targets) {
  objective <- family_of(problem$response)$slopes_from
  if (!is.null(objective)) {
    problem$settings$objective <- objective
    problem$response <- list(objective = objective, outputs = NCOL(targets$labels))
    targets$offset <- if (!is.null(targets$offset)) as.matrix(targets$offset)[, seq_len(NCOL(targets$labels))]
  }
  replace(problem, "targets", list(targets))
}
