# Comparing two fits: those of the processes in a cluster, or a call with the one that saved a checkpoint.
#
# Saved checkpoints hold checksums of these lists, so their names, order and types must not change.

# The settings that every checkpoint has. Settings added since are included only if they differ from their default.
original_settings <- c(
  c("objective", "trees", "learning_rate", "depth", "leaves", "l2", "l1", "min_gain", "max_step", "min_leaf_weight"),
  c("smoothing", "row_sample", "column_sample", "node_sample", "sampling", "split_points", "bins", "monotone"),
  c("interactions", "class_weights", "seed")
)

comparable_settings <- function(settings) {
  comparable(settings[!names(settings) %in% later_defaults(settings)])
}

later_defaults <- function(settings) {
  is_default <- mapply(identical, comparable(settings), comparable(tuning_defaults[names(settings)]))
  setdiff(names(settings)[is_default], original_settings)
}

# Everything that determines a fit, other than its data.
comparable_arguments <- function(problem) {
  metrics <- problem$metrics
  # A built-in metric's direction follows from its name.
  metrics <- list(
    name = metrics$name,
    family = metrics$measure,
    cutoff = metrics$cutoff,
    by_query = metrics$by_query,
    fun = metrics$fun,
    maximise = metrics$maximise & metrics$measure == ""
  )
  others <- list(
    positive = problem$response$positive,
    metrics = list(metrics, problem$has_metrics),
    patience = problem$patience,
    init = if (!is.null(problem$init)) model_checksum(problem$init),
    constraints = problem$constraints,
    fixed = sort(setdiff(problem$fixed, c("seed", later_defaults(problem$settings))))
  )
  others$effort <- problem$effort
  c(comparable_settings(problem$settings), comparable(others))
}

problem_fingerprint <- function(problem) {
  binned <- problem$binned
  watch <- problem$validation
  # Version 0.1.0 kept no unit for a column of numbers, so finer_difference() compares the units.
  features <- binned$features
  features$detail[features$kind == "number"] <- list(NULL)
  of_bins <- function(source) engine(engine_fingerprint(binned$pointer, source, problem$threads))
  of_rows <- function(value) as_shards(value, problem$cluster)
  engine_checksum(list(
    list(
      of_bins(NULL),
      features,
      of_rows(problem$targets),
      of_rows(unclass(binned)[c("query", "position", "group", "time")])
    ),
    list(
      if (!is.null(watch$source)) of_bins(watch$source),
      of_rows(watch$targets),
      joined_split(watch$split, problem),
      of_rows(watch$position)
    ),
    c(comparable_arguments(problem), of_rows(comparable(drop_nulls(list(propensity = watch$propensity)))))
  ))
}

# `splits` is the split of the plan's watch, or for folds a list of them. `problems` has one for each.
plan_fingerprint <- function(plan, splits, problems) {
  derived <- drop_nulls(lapply(problems, function(problem) problem$binned$features$derived))
  stopping <- comparable(list(plan$rounds, plan$patience))
  of_plan <- list(
    comparable_settings(plan$settings),
    c(stopping, list(joined_split(splits, problems[[1]], comparable)))
  )
  engine_checksum(c(of_plan, derived))
}

# The fingerprint sees only the code of these functions, and not the variables that they use.
function_checksums <- function(problem) {
  list(objective = deep_checksum(problem$settings$objective), metrics = deep_checksum(unname(problem$metrics$fun)))
}

# Says how the problem differs from the one that `saved` was fitted to, given that their fingerprints match; or NULL.
# Checkpoints of version 0.1.0 have no checksums of their functions, so they are compared by what the model shows.
finer_difference <- function(problem, saved, functions) {
  before <- saved$checkpoint[["functions"]]
  differ <- function(old, new) deep_checksum(old) != deep_checksum(new)
  fields <- setdiff(names(problem$response), c("parameters", "hazard"))
  if (is.null(before)) {
    fields <- intersect(fields, names(saved$response))
  }
  formula <- function(recipe) if (is.null(before)) predictor_constants(recipe) else without_kinds(recipe)
  same_objective <- if (is.null(before)) {
    !differ(
      objective_options(saved$settings$objective)[["fun"]],
      objective_options(problem$settings$objective)[["fun"]]
    )
  } else {
    before$objective == functions$objective
  }
  if (differ(saved$response[fields], problem$response[fields])) {
    "The labels of the response differ."
  } else if (!is.null(before) && differ(saved$features$detail, problem$binned$features$detail)) {
    "The unit of a predictor differs."
  } else if (differ(formula(saved$recipe), formula(problem$binned$recipe))) {
    "The formula differs, or the constants that its terms take from the data or the workspace."
  } else if (!same_objective) {
    "The function given as {.arg objective} differs, or a variable that it uses."
  } else if (!identical(before$metrics, functions$metrics) && !metrics_still_agree(problem, saved, is.null(before))) {
    "A function in {.arg metrics} differs, or a variable that it uses."
  }
}

# The part of a recipe that predictions depend on, and that every version records alike.
predictor_constants <- function(recipe) {
  lapply(c(recipe$computed, recipe$offsets), function(kept) kept[c("expression", "constants", "functions")])
}

# A metric may use a variable that does not change its value, such as a start time. That is allowed if the metric does
# not choose the number of rounds, and gives the saved model the value that its history shows.
metrics_still_agree <- function(problem, saved, is_released) {
  own <- which(!vapply(problem$metrics$fun, is.null, NA))
  if (length(own) == 0) {
    return(TRUE)
  }
  if (is_automatic(problem)) {
    return(is_released)
  }
  if (!is.null(problem$patience) && !is_released) {
    return(FALSE)
  }
  continued <- with_variants(
    replace(unclass(problem), c("init", "start"), list(saved, run_of_model(saved))),
    "hb_problem"
  )
  plan <- given_plan(problem)
  with_derived(continued, plan, function(problems) metrics_match_history(problems[[1]], plan, saved, own))
}

metrics_match_history <- function(problem, plan, saved, own) {
  watch <- only_watch(plan)
  inputs <- engine_inputs(problem, plan, watch)
  watched <- inputs$watched
  targets <- if (is.null(watch$source)) inputs$targets else watched$targets
  margins <- forest_margins(problem, saved$forest, watched$source, targets[names(targets) != "starts"])
  margins <- matrix(margins, ncol = problem$response$outputs)
  margins <- as.vector(if (is.null(watched$rows)) margins else pick_rows(margins, watched$rows + 1L))
  values <- vapply(watched$metrics$custom[own], function(metric) metric(margins, inputs$parameters), 0)
  recorded <- saved$history$value[saved$history$round == saved$settings$trees][own]
  isTRUE(all.equal(nan_to_na(unname(values)), recorded, tolerance = 1e-12))
}
