# Learning the linear terms of `linear`. They are fitted before the trees, which take them as an offset.

linear_limits <- list(rows = 1e5, controls = 200)

check_linear <- function(value, name) {
  if (length(value) == 0) {
    return(NULL)
  }
  if (!is.character(value) || anyNA(value) || anyDuplicated(value)) {
    abort(c("{.arg {name}} must be the distinct names of columns.", x = "It is {describe(value)}."), "argument")
  }
  as_utf8(as.vector(value))
}

# The columns that `linear` names, counted from 1.
linear_columns <- function(problem) {
  names <- problem$settings[["linear"]]
  if (is.null(names)) {
    return(integer())
  }
  features <- problem$binned$features
  columns <- find_features(names, features, "linear")
  with_levels <- names[features$kind[columns] %in% c("factor", "ordered")]
  if (length(with_levels) > 0) {
    abort("{.arg linear} takes numbers and dates, and {.field {with_levels[1]}} has levels.", "argument")
  }
  if (family_of(problem$response)$ranks) {
    abort(c("{.arg linear} is not for ranking objectives.", i = "Leave it out."), "argument")
  }
  if (is.null(problem$binned$source)) {
    abort(
      c(
        "{.arg linear} cannot use {.fn hb_data} or an Arrow dataset, which keep only bins.",
        i = "Pass the data as a data frame or a matrix."
      ),
      "argument"
    )
  }
  columns
}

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

watched_linear_offset <- function(problem, watch) {
  if (is.null(problem$linear_offset)) {
    NULL
  } else if (is.null(watch$source)) {
    pick_rows(problem$linear_offset, watch$split$test %||% TRUE)
  } else {
    linear_offset(problem$binned$features$linear, watch$source, problem$binned$where)
  }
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
