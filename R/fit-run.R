# A run is what boosting has produced so far. A model is made from one.

# `rounds` counts those kept, and `history` may go beyond them. `parameters` has a column for the start and one for
# each round. `split` says which rows were not trained on, and `trained_rows` then counts the others. `last_values` has
# the metrics' values, by name, if the run was cut off and `resumes`.
new_run <- function(
  rounds = 0L,
  forest = NULL,
  history = new_history(),
  parameters = NULL,
  position_bias = NULL,
  split = NULL,
  trained_rows = NULL,
  timed_out = FALSE,
  resumes = FALSE,
  last_values = NULL
) {
  list(
    rounds = rounds,
    forest = forest,
    history = history,
    parameters = parameters,
    position_bias = position_bias,
    split = split,
    trained_rows = trained_rows,
    timed_out = timed_out,
    resumes = resumes,
    last_values = last_values
  )
}

run_of_model <- function(model) {
  new_run(model$settings$trees, model$forest, model$history, model$response$parameters, model$position_bias)
}

# The problem's start, followed by what the engine has `grown` from these `inputs`.
extended_run <- function(problem, grown, inputs) {
  count <- family_of(problem$response)$count_parameters(problem$response)
  parameters <- if (count > 0) {
    all_rounds <- c(problem$start$parameters[, seq_len(problem$start$rounds)], grown$parameters)
    matrix(all_rounds[seq_len(count * (grown$rounds + 1))], count)
  }
  history <- extended_history(problem, grown, inputs$set)
  new_run(
    grown$rounds,
    grown$forest,
    history,
    parameters,
    inputs$position_bias,
    inputs$split,
    inputs$trained_rows,
    grown$timed_out
  )
}

# The engine's `history` has each metric in turn for each round that was added. `scale` multiplies their numbers.
#
# If no new round was kept, the model's own figures are those of the start on the rows evaluated now.
extended_history <- function(problem, grown, set, scale = 1) {
  names <- problem$metrics$name
  start <- problem$start
  restates <- grown$rounds == start$rounds && !start$resumes && length(grown$start_values) > 0
  values <- c(if (restates) grown$start_values, grown$history)
  added <- seq_len(length(values) / length(names)) - restates
  after <- new_history(
    round = rep(start$rounds + as.integer(round(added * scale)), each = length(names)),
    set = rep(set %||% "", length(values)),
    metric = rep(names, length(added)),
    value = nan_to_na(values)
  )
  is_kept <- start$history$round <= start$rounds - restates
  list2DF(Map(function(old, new) c(old[is_kept], new), start$history, after))
}

fitted_model <- function(problem, plan, run, history = run$history) {
  binned <- problem$binned
  new_model(
    origin = "histboost",
    settings = kept_settings(plan$settings, run$rounds),
    device = binned$where$name,
    history = history,
    features = binned$features,
    response = fitted_response(problem, run),
    forest = run$forest,
    recipe = binned$recipe,
    has_offset = !is.null(binned$offset),
    rows = run$trained_rows %||% binned$rows,
    training = describe_training(problem, plan, run),
    arguments = problem$arguments,
    position_bias = run$position_bias
  )
}

kept_settings <- function(settings, rounds) {
  replace(settings, c("trees", "objective"), list(rounds, kept_objective(settings$objective)))
}

# Adds what the objective has fitted besides the trees.
fitted_response <- function(problem, run) {
  response <- problem$response
  response$parameters <- run$parameters
  if (family_of(response)$has_hazard) {
    response$hazard <- baseline_hazard(problem, run)
  }
  response
}

# Rows that were held out are not at risk.
baseline_hazard <- function(problem, run) {
  targets <- with_zero_weights(training_targets(problem, run$split))
  margins <- forest_margins(problem, run$forest, problem$binned$source, targets)
  if (!is.null(run$split)) {
    is_trained <- targets$weights > 0
    targets <- lapply(targets[c("labels", "weights")], pick_rows, is_trained)
    margins <- matrix(margins, length(is_trained))[is_trained, ]
  }
  hazard_at(targets, margins, problem$settings$objective, problem$response, problem$binned$where)
}

hazard_at <- function(targets, margins, objective, response, where) {
  hazard <- engine(engine_baseline_hazard(targets, margins, engine_objective(objective, response), where))
  if (is.null(response$strata)) hazard[c("time", "cumulative")] else hazard
}

# What print() says of how the model was fitted. docs/model-format.md describes the fields.
describe_training <- function(problem, plan, run) {
  training <- list(
    automatic = is_automatic(problem),
    holdout = plan$search$holdout %||% describe_holdout(problem, plan$watches),
    refitted = !is.null(plan$search$history),
    timed_out = plan$timed_out || run$timed_out
  )
  training$clicks <- click_scoring(problem)
  training
}

# NULL if the watches hold no rows out.
describe_holdout <- function(problem, watches) {
  watches <- Filter(function(watch) watch$set == "validation", watches)
  if (length(watches) == 0) {
    return(NULL)
  }
  rows <- sum(vapply(watches, function(watch) as.integer(watch$shard$all %||% NROW(watch$targets$labels)), 0L))
  by <- if (is.null(watches[[1]]$split)) "data" else holdout_unit(problem$binned)
  list(by = by, folds = length(watches), rows = rows)
}

# The margins that a forest gives some rows: those of `source`, or if that is NULL the binned ones.
forest_margins <- function(problem, forest, source, targets, by_bag = FALSE) {
  if (is.null(source)) {
    return(engine(engine_binned_margins(
      problem$binned$pointer,
      scalar_leaves(forest),
      targets,
      problem$threads,
      by_bag
    )))
  }
  prepared <- engine(engine_prepare_forest(forest))
  engine(engine_predict(prepared, source, .Machine$integer.max, targets$offset, NULL, problem$binned$where, by_bag))
}

# The margins of fold k's test rows.
fold_margins <- function(problem, grown, k, split) UseMethod("fold_margins")

#' @export
fold_margins.default <- function(problem, grown, k, split) grown$margins[[k]]
