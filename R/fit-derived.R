# Learning derived predictors from a fit's training rows, and binning the data with them.

# A training row's statistics come from the other parts of the rows, of which there are so many.
derived_parts <- 10L

# Calls use(problems), with a problem for each model that the plan grows. Each has the linear terms and the derived
# predictors that were learnt from its own training rows. Their bins are freed afterwards.
with_derived <- function(problem, plan, use) {
  problems <- list()
  on.exit(
    for (own in problems) {
      if (has_derived(own$binned)) engine_release(own$binned$pointer)
    }
  )
  splits <- plan_splits(plan)
  for (k in seq_along(splits)) {
    problems[[k]] <- derived_problem(
      linear_problem(problem, splits[[k]]),
      plan$settings,
      plan$derived[[k]],
      splits[[k]]
    )
  }
  use(problems)
}

derived_problem <- function(problem, settings, chosen, split) UseMethod("derived_problem")

#' @export
derived_problem.default <- function(problem, settings, chosen, split) {
  hidden <- if (settings$factor_splits == "held_out") hidden_statistics(problem, chosen)
  predictors <- c(chosen, hidden)
  if (length(predictors) == 0) {
    return(problem)
  }
  columns <- problem$binned$features$name
  names <- make.unique(c(columns, derived_names(predictors)), sep = " ")[-seq_along(columns)]
  widen_problem(problem, learn_derived(problem, Map(replace, predictors, "name", names), split))
}

# The problem with these learnt `predictors` beside its columns.
widen_problem <- function(problem, predictors, in_bins = predictors) {
  binned <- problem$binned
  source <- replace(column_source(problem), "derived", list(in_bins))
  binned$pointer <- engine(engine_bin_wider(binned$pointer, source, binned$bins, problem$threads))
  binned$features$derived <- without_values(predictors)
  if (!is.null(binned$source)) {
    binned$source$derived <- predictors
  }
  replace(problem, c("binned", "constraints"), list(binned, widen_constraints(problem, predictors)))
}

without_values <- function(predictors) lapply(predictors, function(predictor) predictor[names(predictor) != "values"])

uses_responses <- function(predictor) predictor$statistic %in% c("mean", "score")

# A derived predictor may interact with whatever all its inputs may.
widen_constraints <- function(problem, predictors) {
  constraints <- problem$constraints
  places <- length(problem$binned$features$name) + seq_along(predictors) - 1L
  joining <- function(group) places[vapply(predictors, function(predictor) all(predictor$inputs %in% group), NA)]
  list(
    monotone = if (length(constraints$monotone) > 0) c(constraints$monotone, integer(length(places))) else integer(),
    interactions = lapply(constraints$interactions, function(group) c(group, joining(group)))
  )
}

# The training columns. If only their bins were kept, these values stand for them, and are exact for factors.
column_source <- function(problem) {
  binned <- problem$binned
  if (!is.null(binned$source)) {
    return(binned$source)
  }
  values <- engine(engine_unbin(binned$pointer, problem$threads))
  dim(values) <- c(own_count(binned), length(binned$features$name))
  matrix_source(values, level_counts(binned$features))
}

# Gives each predictor that has a `statistic` its `constants`, and the `values` of this process's rows.
learn_derived <- function(problem, predictors, split) {
  statistics <- vapply(predictors, `[[`, "", "statistic")
  learnt <- which(nzchar(statistics))
  if (length(learnt) == 0) {
    return(predictors)
  }
  binned <- problem$binned
  residuals <- baseline_residuals(problem, split)
  source <- column_source(problem)
  inputs <- vapply(predictors[learnt], function(predictor) toString(predictor$inputs), "")
  for (alike in split(learnt, match(inputs, inputs))) {
    own <- engine(engine_read_columns(source, predictors[[alike[[1]]]]$inputs, binned$where))
    columns <- matrix(all_rows(own, binned$shard, ncol(own)), binned$rows)
    numbers <- vapply(predictors[alike], `[[`, 0L, "number")
    predictors[alike] <- Map(
      function(predictor, found) {
        replace(predictor, names(found), list(found$constants, own_rows(found$values, binned$shard)))
      },
      predictors[alike],
      engine(engine_learn_derived(residuals, columns, statistics[alike], numbers))
    )
  }
  predictors
}

# Of the rows of all processes.
baseline_residuals <- function(problem, split) {
  engine(engine_residuals(
    all_targets(training_targets(problem, split), problem$binned$shard),
    training_objective(problem),
    gather_numbers(problem$cluster, deal_parts(problem, split, derived_parts, stream = 1)),
    !is.null(problem$binned$time),
    choose_device("cpu", problem$threads, NULL)
  ))
}

# Each row's part, or 0 if the split does not train on it. No response has a say in this, so none can leak through it.
# Each `stream` deals differently.
deal_parts <- function(problem, split, parts, stream) {
  binned <- problem$binned
  is_trained <- are_trained(own_count(binned), split)
  if (!is.null(binned$time)) {
    earlier <- fraction_earlier(binned)
    latest <- max(gather_numbers(problem$cluster, max(earlier[is_trained], 1e-9)))
    return(as.integer(pmax(ceiling(earlier / latest * parts), 1) * is_trained))
  }
  units <- unstratified_units(binned)
  rows <- assign_folds(problem, units, units$sizes, parts, problem$settings$seed %% 2^52 + stream)
  replace(integer(own_count(binned)), unlist(rows), rep(seq_along(rows), lengths(rows))) * is_trained
}
