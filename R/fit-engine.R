# A problem and a plan in the form that the engine takes.

# The training `targets`; the `watched` rows, with their `set`, `split` and `trained_rows`; the forest (`init`) and
# `parameters` to start from; and the problem's `own_bins` if it has derived predictors.
engine_inputs <- function(problem, plan, watch) UseMethod("engine_inputs")

#' @export
engine_inputs.default <- function(problem, plan, watch) {
  targets <- training_targets(problem, watch$split)
  class_weights <- problem$settings$class_weights
  if (!is.null(class_weights)) {
    targets <- with_zero_weights(targets)
    of_classes <- weights_of_classes(class_weights, problem$response, targets, problem$cluster)
    targets <- with_class_weights(targets, of_classes)
    if (!is.null(watch$split)) watch$targets <- with_class_weights(watch$targets, of_classes)
  }
  if (plan$settings$bags > 1) {
    targets$unit_of_row <- bag_units(problem, watch$split)
  }
  list(
    targets = targets,
    own_bins = if (has_derived(problem$binned)) c(list(pointer = problem$binned$pointer), problem$constraints),
    watched = if (!is.null(watch)) engine_watch(problem, watch),
    set = watch$set,
    split = watch$split,
    trained_rows = watch$trained_rows,
    init = problem$start$forest,
    parameters = as.double(starting_parameters(problem))
  )
}

# Held-out rows stay in the binned data with no weight, so nothing is binned twice. If all other rows are trained on
# once, the engine is just told which are `left_out`, which saves a pass over the rows in R.
training_targets <- function(problem, split) {
  targets <- problem$targets
  if (!is.null(split$train)) {
    repeats <- tabulate(split$train, own_count(problem$binned))
    targets$weights <- (targets$weights %||% 1) * repeats
    if (!is.null(targets$query)) check_query_weights(repeats, targets$query)
  } else if (!is.null(split)) {
    targets$left_out <- split$test - 1L
  }
  targets
}

# The same targets, with weights of 0 in place of `left_out`.
with_zero_weights <- function(targets) {
  if (!is.null(targets$left_out)) {
    targets$weights <- replace(targets$weights %||% rep(1, NROW(targets$labels)), targets$left_out + 1L, 0)
    targets$left_out <- NULL
  }
  targets
}

engine_watch <- function(problem, watch) {
  # Only a metric that R computes evaluates this, since it needs all the rows.
  delayedAssign("targets", all_targets(watch$targets, watch$shard))
  objective <- problem$settings$objective
  list(
    targets = watched_targets(problem, watch),
    source = watched_source(problem, watch),
    rows = if (!is.null(watch$split)) watch$split$test - 1L,
    metrics = engine_metric_list(problem$metrics, targets, objective, problem$response, problem$start$last_values)
  )
}

watched_targets <- function(problem, watch) {
  targets <- evaluated_targets(watch$targets, problem$metrics, problem$response)
  targets["offset"] <- list(add_offsets(targets$offset, watched_linear_offset(problem, watch)))
  targets
}

watched_source <- function(problem, watch) {
  if (!is.null(watch$source)) replace(watch$source, "derived", list(problem$binned$features$derived))
}

starting_parameters <- function(problem) parameters_at(problem$start, problem$start$rounds)

engine_settings <- function(problem, plan) UseMethod("engine_settings")

#' @export
engine_settings.default <- function(problem, plan) {
  in_engine <- c(
    list(
      objective = problem$response$objective,
      options = training_objective(problem, starting_parameters(problem)),
      leaves = plan$settings$leaves %||% Inf,
      trees = plan$rounds,
      patience = plan$patience %||% 0L,
      least_rounds = plan$least_rounds %||% 0L,
      tolerance = plan$tolerance,
      loss_to_beat = plan$loss_to_beat,
      seconds = seconds_left(problem, plan$deadline),
      resumes = problem$start$resumes
    ),
    problem$constraints
  )
  replace(plan$settings, names(in_engine), in_engine)
}

# Only an objective that R computes evaluates `targets`.
training_objective <- function(
  problem,
  parameters = NULL,
  targets = all_targets(problem$targets, problem$binned$shard)
) {
  options <- engine_objective(problem$settings$objective, problem$response, parameters)
  derivatives <- family_of(problem$response)$derivatives
  if (!is.null(derivatives)) {
    options$differentiate <- derivatives(options, targets, problem$response$outputs)
  }
  options
}

# What the engine calls while it runs: `report` with each round's metrics, `salvage` after an interrupt, and `save`
# every so many `least_seconds`.
engine_observers <- function(report = NULL, salvage = function(grown) NULL, save = NULL, least_seconds = Inf) {
  list(report = report, salvage = salvage, save = save, least_seconds = least_seconds)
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
