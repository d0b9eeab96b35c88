# Trials: short fits on held-out rows, from which automatic mode and hb_tune() choose, and the time that they may take.

# A trial has its best number of `rounds`, of which so many were `added`; the `history`, `start_values` and folds'
# `values` as the engine gives them; its first `forest`; whether it `timed_out`; and its `loss`, which is the first
# metric signed so that lower is better. `seconds_per_round` is that of one model. It may have a `dispersion`.
new_trial <- function(problem, plan, grown, seconds) {
  trial <- grown[c("rounds", "history", "start_values", "values", "forest", "timed_out")]
  trial$added <- trial$rounds - problem$start$rounds
  losses <- trial_losses(problem, trial)
  trial$dispersion <- trial_dispersion(problem, plan, grown)
  trial$loss <- losses[[trial$added + 1]]
  trial$seconds_per_round <- seconds / (length(losses) - 1) / length(plan$watches)
  trial
}

# At the start, where it may be unknown, and after each round.
trial_losses <- function(problem, trial) {
  values <- c(trial$start_values[1], matrix(trial$history, length(problem$metrics$name))[1, ])
  if (problem$metrics$maximise[[1]]) -values else values
}

run_trial <- function(problem, plan) run_together(problem, list(plan))[[1]]

# The plans have the same watches and derived predictors. If there are several, they `can_run_abreast()`.
run_together <- function(problem, plans) {
  seconds <- seconds_left(problem)
  grown <- with_derived(problem, plans[[1]], function(folds) {
    if (length(plans) > 1) {
      boost_abreast(problem, plans, folds)
    } else if (is.null(plans[[1]]$watches[[1]]$source)) {
      list(boost_folds(problem, plans[[1]], folds))
    } else {
      list(as_one_fold(problem, boost(folds[[1]], plans[[1]])))
    }
  })
  Map(new_trial, list(problem), plans, grown, seconds - seconds_left(problem))
}

# A run on validation data, in the form that `boost_folds()` gives.
as_one_fold <- function(problem, run) {
  values <- function(is_wanted, round) run$history$value[is_wanted(run$history$round, round)]
  before <- problem$start$rounds
  replace(
    run,
    c("history", "start_values", "values"),
    list(values(`>`, before), values(`==`, before), list(values(`==`, run$rounds)))
  )
}

# Gives a trial for each plan, or for the first few if time runs out. They run in heats that double in size, and a
# trial stops early if it will not beat the best of the earlier heats. The heats are the same on every device, so the
# results are too. `time_share` is the most that one trial may take of the time that is left. The `first` trial may
# have been run already.
race <- function(problem, plans, time_share = 1, first = NULL) {
  trials <- drop_nulls(list(first))
  heats <- split(plans, floor(log2(seq_along(plans))))
  for (heat in heats[seq_along(heats) > length(trials)]) {
    if (is_out_of_time(problem, trials)) {
      break
    }
    best <- min(vapply(trials, `[[`, 0, "loss"), Inf, na.rm = TRUE)
    heat <- lapply(heat, replace, "loss_to_beat", best)
    run_heat <- if (can_run_abreast(problem, heat[[1]]$watches)) run_abreast else run_in_turn
    found <- run_heat(problem, heat, time_share)
    trials <- c(trials, lapply(found, function(trial) c(trial, list(trailed = isTRUE(trial$loss > best)))))
  }
  trials
}

# What a rival must get below to be preferred to a simpler choice that has this `loss`, or noise would often decide.
loss_to_displace <- function(loss, watches) {
  units <- vapply(watches, function(watch) NROW(unique(watch$targets$query) %||% watch$targets$labels), 0L)
  loss - abs(loss) * max(0.2 / sqrt(total_count(watches[[1]]$shard$cluster, sum(units))), 0.002)
}

is_out_of_time <- function(problem, trials) any(vapply(trials, `[[`, NA, "timed_out")) && is_timed(problem)

run_in_turn <- function(problem, plans, time_share) {
  trials <- list()
  for (plan in plans) {
    plan$deadline <- min(plan$deadline, deadline_for(problem, time_share))
    trials <- c(trials, list(run_trial(problem, plan)))
    if (is_out_of_time(problem, trials)) break
  }
  trials
}

run_abreast <- function(problem, plans, time_share) {
  rules <- vapply(plans, function(plan) plan$settings$factor_splits, "")
  trials <- vector("list", length(plans))
  for (rule in unique(rules)) {
    trials[rules == rule] <- run_together(problem, plans[rules == rule])
  }
  trials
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

# The time by which this `fraction` of what is left will have passed.
deadline_for <- function(problem, fraction) seconds_now() + seconds_left(problem) * fraction

# Whether the settings must suit a time limit.
is_timed <- function(problem) UseMethod("is_timed")

#' @export
is_timed.default <- function(problem) seconds_left(problem) < Inf

# How many rounds each of so many `passes` can have before the time limit, at the trial's pace. It counts on only some
# of the time that is left.
rounds_in_time <- function(problem, trial, passes) {
  if (!is_timed(problem)) {
    return(Inf)
  }
  0.8 * max(seconds_left(problem), 0) / (passes * max(trial$seconds_per_round, 1e-6))
}
