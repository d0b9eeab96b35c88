# Trials: the short fits on held-out rows from which automatic mode chooses, and the time that they may take.

# Gives the best number of `rounds`, of which so many were `added`; the `history` and `start_values` as the engine gives
# them; whether it `timed_out`; and the `seconds_per_round` of one model.
run_trial <- function(problem, plan) {
  before <- problem$start$rounds
  seconds <- seconds_left(problem)
  if (is.null(plan$watches[[1]]$source)) {
    trial <- with_derived(problem, plan, function(folds) boost_folds(problem, plan, folds)[trial_fields])
  } else {
    run <- with_derived(problem, plan, function(problems) boost(problems[[1]], plan))
    values <- function(is_wanted) run$history$value[is_wanted(run$history$round, before)]
    trial <- list(
      rounds = run$rounds,
      history = values(`>`),
      start_values = values(`==`),
      timed_out = run$timed_out,
      forest = run$forest
    )
  }
  grown <- length(trial$history) / length(problem$metrics$name) * length(plan$watches)
  c(trial, list(added = trial$rounds - before, seconds_per_round = (seconds - seconds_left(problem)) / grown))
}

trial_fields <- c("rounds", "history", "start_values", "timed_out", "forest", "values")

# The trials of plans that `can_run_abreast()`. They are not timed.
run_trials_abreast <- function(problem, plans) {
  lapply(with_derived(problem, plans[[1]], function(folds) boost_abreast(problem, plans, folds)), function(grown) {
    c(grown[trial_fields], list(added = grown$rounds - problem$start$rounds))
  })
}

# Only a GPU gains from it, and only on small data, where the memory for all the models is not a concern. Variants
# such as checkpoints follow one trial at a time, and a caller's own functions may count on being called in turn.
can_run_abreast <- function(problem, watches) {
  all(
    problem$binned$where$name != "cpu",
    problem$binned$rows * problem$response$outputs <= 2e5,
    is.null(getOption("histboost.gpu_memory")),
    identical(class(problem), "hb_problem"),
    !is_timed(problem),
    is.null(watches[[1]]$source),
    is.null(family_of(problem$response)$derivatives),
    all(nzchar(problem$metrics$measure))
  )
}

# The first metric at the best round, signed so that lower is better.
trial_loss <- function(trial, metrics) {
  value <- if (trial$added == 0) {
    trial$start_values[1]
  } else {
    trial$history[[(trial$added - 1) * length(metrics$name) + 1]]
  }
  if (metrics$maximise[[1]]) -value else value
}

# The time by which this `fraction` of what is left will have passed.
deadline_for <- function(problem, fraction) seconds_now() + seconds_left(problem) * fraction

# Whether the settings must suit a time limit.
is_timed <- function(problem) UseMethod("is_timed")

#' @export
is_timed.default <- function(problem) seconds_left(problem) < Inf
