# Automatic mode: a short search with a high learning rate on held-out rows gives the plan for one fit with a lower one.

automatic <- list(
  most_rounds = 5000L,
  fallback_rounds = 100L,
  folds = 5L,
  rows_for_one_fold = 20000,
  patience = 50L,
  # A ranking metric is noisy for many rounds before it peaks, and an early peak is more often luck than overfitting.
  ranking_patience = 150L,
  least_ranking_rounds = 300L,
  search_rate = 0.2,
  search_patience = 20L,
  search_rounds = 1500L,
  # A later candidate must win by this fraction of the metric, or noise would often decide.
  margin = 0.002,
  # The final learning rate is up to `refinement` times lower, as long as that needs no more than `affordable_rounds`.
  refinement = 8,
  affordable_rounds = 1200,
  # More rows and a lower rate both delay overfitting, so the final fit gets this many times the equivalent rounds.
  extension = 1.2,
  # Under a time limit, the plan counts on this fraction of the time that is left.
  time_margin = 0.8,
  # Rounds that are timed to see how many a ranker can afford.
  timed_rounds = 5L,
  # When time is too short for the search's rate, it is raised so that rate times rounds is this, up to `highest_rate`.
  hurried_path = 10,
  highest_rate = 0.5
)

automatic_plan <- function(problem) {
  validation <- problem$validation
  if (!is.null(validation)) {
    require_defined_metric(problem, validation)
  }
  watches <- if (is.null(validation)) automatic_watches(problem) else list(validation)
  is_refitted <- is.null(validation$source)
  choice <- choose_settings(problem, watches, passes = length(watches) + is_refitted)
  patience <- problem$patience %||% choice$patience
  plan <- function(rounds, ...) new_plan(choice$settings, rounds, problem$deadline, ...)
  if (!is_refitted) {
    return(plan(automatic$most_rounds, watches, patience, timed_out = choice$timed_out))
  }
  if (choice$is_hurried) {
    # There is no time both to find the number of rounds and to refit, so the model that finds it is the one kept.
    return(plan(automatic$most_rounds, watches[length(watches)], patience, timed_out = TRUE))
  }
  if (length(watches) == 0) {
    return(plan(choice$least_rounds %||% automatic$fallback_rounds))
  }
  least_rounds <- if (is.null(problem$patience)) choice$least_rounds
  trial <- choice$trial
  scale <- choice$refinement * automatic$extension
  if (is.null(trial)) {
    deadline <- deadline_for(problem, 1 - 1 / (length(watches) + 1))
    trial <- run_trial(
      problem,
      new_plan(choice$settings, automatic$most_rounds, deadline, watches, patience, least_rounds)
    )
    scale <- 1
  }
  search <- list(
    holdout = describe_holdout(problem, watches),
    history = extended_history(problem, trial, "validation", scale)
  )
  rounds <- max(as.integer(round(trial$added * scale)), least_rounds)
  plan(rounds, search = search, timed_out = choice$timed_out || trial$timed_out)
}

# The `settings` to fit with, the `patience` that suits them, and any `least_rounds`. A `trial` can give the number of
# rounds; its learning rate was `refinement` times theirs. The choice `is_hurried` if even the best trial timed out.
new_choice <- function(
  settings,
  patience = automatic$patience,
  least_rounds = NULL,
  trial = NULL,
  refinement = 1,
  timed_out = FALSE,
  is_hurried = FALSE
) {
  list(
    settings = settings,
    patience = patience,
    least_rounds = least_rounds,
    trial = trial,
    refinement = refinement,
    timed_out = timed_out,
    is_hurried = is_hurried
  )
}

# `passes` is how many models will then be grown with the settings, counting each fold.
choose_settings <- function(problem, watches, passes) {
  rate <- if ("learning_rate" %in% problem$fixed) problem$settings$learning_rate
  if (family_of(problem$response)$ranks) {
    return(choose_for_ranker(problem, watches, passes, rate))
  }
  candidates <- unique(lapply(candidate_settings(problem), with_free_settings, problem))
  if (length(watches) == 0 || length(candidates) == 1 && !is.null(rate)) {
    return(new_choice(candidates[[1]]))
  }
  search_rate <- max(rate, automatic$search_rate)
  trials <- try_candidates(problem, candidates, watches, search_rate)
  losses <- vapply(trials, trial_loss, 0, problem$metrics)
  best <- c(which.min(losses - c(automatic$margin * abs(losses[[1]]), numeric(length(losses) - 1))), 1)[[1]]
  trial <- trials[[best]]
  timed_out <- any(vapply(trials, `[[`, NA, "timed_out"))
  is_hurried <- trial$timed_out && is_timed(problem)
  # A caller who says how to hold rows out, or when to stop, gets a history at the model's own learning rate.
  reuses_trial <- is.null(rate %||% problem$validation %||% problem$patience) && passes > length(watches)
  rate <- rate %||%
    if (is_hurried) hurried_rate(problem, trial) else refined_rate(problem, trial, if (reuses_trial) 1 else passes)
  refinement <- search_rate / rate
  new_choice(
    replace(candidates[[best]], "learning_rate", rate),
    patience = as.integer(min(max(automatic$patience, automatic$search_patience * refinement), 1000)),
    trial = if (reuses_trial) trial,
    refinement = refinement,
    timed_out = timed_out,
    is_hurried = is_hurried
  )
}

# If time runs out on one candidate, the others could not be compared with it, and the final fit needs the time more.
try_candidates <- function(problem, candidates, watches, rate) {
  plan_of <- function(k) {
    deadline <- deadline_for(problem, 1 / (length(candidates) - k + 3))
    settings <- replace(candidates[[k]], "learning_rate", rate)
    new_plan(settings, automatic$search_rounds, deadline, watches, automatic$search_patience)
  }
  if (can_run_abreast(problem, watches)) {
    return(run_trials_abreast(problem, lapply(seq_along(candidates), plan_of)))
  }
  trials <- list()
  for (k in seq_along(candidates)) {
    trials[[k]] <- run_trial(problem, plan_of(k))
    if (trials[[k]]$timed_out && is_timed(problem)) break
  }
  trials
}

hurried_rate <- function(problem, trial) {
  rate <- automatic$hurried_path / rounds_in_time(problem, trial, passes = 1)
  signif(min(max(rate, automatic$search_rate), automatic$highest_rate), 2)
}

refined_rate <- function(problem, trial, passes) {
  affordable <- max(min(automatic$affordable_rounds %/% trial$added, automatic$refinement), 2)
  in_time <- floor(rounds_in_time(problem, trial, passes) / automatic$extension / max(trial$added, 1))
  signif(automatic$search_rate / max(min(affordable, in_time), 1), 2)
}

choose_for_ranker <- function(problem, watches, passes, rate) {
  settings <- with_free_settings(ranking_settings(problem$binned$rows, length(problem$binned$features$name)), problem)
  if (!is.null(rate)) {
    return(new_choice(settings, automatic$ranking_patience))
  }
  hurry <- 1
  if (length(watches) > 0 && is_timed(problem)) {
    timing <- run_trial(problem, new_plan(settings, automatic$timed_rounds, deadline_for(problem, 0.1), watches))
    hurry <- max(automatic$least_ranking_rounds / max(rounds_in_time(problem, timing, passes), 1), 1)
    settings$learning_rate <- signif(min(settings$learning_rate * hurry, automatic$highest_rate), 2)
  }
  fewer <- function(rounds) as.integer(ceiling(rounds / hurry))
  new_choice(settings, fewer(automatic$ranking_patience), fewer(automatic$least_ranking_rounds))
}

# The problem's settings, with those of `chosen` that the caller has not fixed.
with_free_settings <- function(chosen, problem) {
  free <- setdiff(names(chosen), problem$fixed)
  replace(problem$settings, free, chosen[free])
}


# Leaves out any held-out rows on which the first metric has no value.
automatic_watches <- function(problem) {
  splits <- if (problem$binned$rows < automatic$rows_for_one_fold) {
    split_folds(problem, automatic$folds)
  } else {
    list(split_fraction(problem, 1 / automatic$folds))
  }
  watches <- lapply(Filter(function(split) length(split$test) > 0, splits), watch_split, problem)
  usable <- Filter(function(watch) can_evaluate_on(watch, problem), watches)
  if (length(usable) == 0) {
    warn_of_no_holdout(problem, had_rows = length(watches) > 0)
  }
  usable
}

# How many rounds each of so many `passes` can have before the time limit, at the trial's pace.
rounds_in_time <- function(problem, trial, passes) {
  if (!is_timed(problem)) {
    return(Inf)
  }
  automatic$time_margin * max(seconds_left(problem), 0) / (passes * max(trial$seconds_per_round, 1e-6))
}

efforts <- list(low = 1, medium = 2, high = 3)
