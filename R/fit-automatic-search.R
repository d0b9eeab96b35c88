# How automatic mode chooses the settings.

# * `candidates` is the most settings that are tried, and `derives` whether predictors are derived.
# * Folds are added until they hold out `held_out_rows`.
# * A trial has at most `search_rounds`, and stops once `patience` rounds have not lowered the loss by `tolerance`.
# * The final learning rate is up to `refinement` times lower, as long as that needs no more than `affordable_rounds`.
efforts <- list(
  low = list(candidates = 1, derives = FALSE, held_out_rows = 1000, search_rounds = 150L, patience = 10L, tolerance = 2e-3, refinement = 2, affordable_rounds = 150, least_refinement = 1, bags = 1L),
  medium = list(candidates = 5, derives = FALSE, held_out_rows = 4000, search_rounds = 500L, patience = 20L, tolerance = 1e-3, refinement = 8, affordable_rounds = 1200, least_refinement = 2, bags = 1L),
  high = list(candidates = 15, derives = TRUE, held_out_rows = 20000, search_rounds = 1000L, patience = 20L, tolerance = 3e-4, refinement = 8, affordable_rounds = 2000, least_refinement = 2, bags = 1L)
)

searching <- list(
  rate = 0.2,
  # A later candidate must win by this fraction of the metric, or noise would often decide.
  margin = 0.002,
  # A ranking metric is noisy for many rounds before it peaks, and an early peak is more often luck than overfitting.
  ranking_patience = 150L,
  least_ranking_rounds = 300L,
  # Rounds that are timed to see how many a ranker can afford.
  timed_rounds = 5L,
  # When time is too short for the search's rate, it is raised so that rate times rounds is this, up to `highest_rate`.
  hurried_path = 10,
  highest_rate = 0.5
)

effort_of <- function(problem) efforts[[problem$effort %||% "medium"]]

# For the progress bar of a call that ends by growing so many `models`.
expected_trials <- function(problem, models, is_searched = is_automatic(problem)) {
  derives <- !is.null(problem$settings$derive) || is_searched && effort_of(problem)$derives
  is_searched * effort_of(problem)$candidates + derives * pilot$expected_trials * models
}

# The `settings` to fit with, the `patience` that suits them, any `least_rounds`, and the predictors to be `derived` from
# all the rows. A `trial` can give the number of rounds; its learning rate was `refinement` times theirs. The choice
# `is_hurried` if even the best trial timed out.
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
    derived = NULL,
    trial = trial,
    refinement = refinement,
    timed_out = timed_out,
    is_hurried = is_hurried
  )
}

# `passes` is how many models will then be grown with the settings, counting each fold.
choose_settings <- function(problem, watches, passes) {
  derivation <- search_derived(problem)
  problem$settings["derive"] <- list(derivation$kinds)
  plan <- function(settings, rounds, deadline, ...) {
    new_plan(settings, rounds, deadline, watches, ..., derived = rep(list(derivation$predictors), length(watches)))
  }
  choose <- if (family_of(problem$response)$ranks) choose_for_ranker else choose_by_race
  choice <- choose(problem, if (length(watches) > 0) plan, passes, reuses_trial = passes > length(watches))
  replace(choice, c("derived", "timed_out"), list(derivation$predictors, choice$timed_out || derivation$timed_out))
}

# The `predictors` that help on all the rows, the `kinds` that choose them again, and whether the choice `timed_out`.
search_derived <- function(problem) {
  is_free <- effort_of(problem)$derives && !"derive" %in% problem$fixed
  kinds <- if (is_free) derivable_kinds(problem) else problem$settings$derive
  if (is_free && !identical(kinds, derived_kinds)) {
    inform("Only the bins of the data were kept, so predictors are derived from factors alone.")
  }
  found <- choose_derived(problem, kinds, NULL, deadline_for(problem, 0.3))
  c(found, list(kinds = if (is_free) check_derive(vapply(found$predictors, `[[`, "", "kind")) else kinds))
}

fixed_rate <- function(problem) if ("learning_rate" %in% problem$fixed) problem$settings$learning_rate

# plan(settings, rounds, deadline, ...) makes a trial's plan, and is NULL if no rows are held out.
choose_by_race <- function(problem, plan, passes, reuses_trial) {
  effort <- effort_of(problem)
  rate <- fixed_rate(problem)
  candidates <- candidate_settings(problem, effort$candidates)
  if (is.null(plan) || length(candidates) == 1 && !is.null(rate)) {
    return(new_choice(candidates[[1]]))
  }
  search_rate <- max(rate, searching$rate)
  trials <- race(problem, search_plans(problem, plan, candidates, search_rate), time_share = 0.25)
  losses <- vapply(trials, `[[`, 0, "loss")
  best <- c(which.min(losses - c(searching$margin * abs(losses[[1]]), numeric(length(losses) - 1))), 1)[[1]]
  trial <- at_least_loss(problem, trials[[best]])
  is_hurried <- trial$timed_out && is_timed(problem)
  # A caller who says how to hold rows out, or when to stop, gets a history at the model's own learning rate.
  reuses_trial <- reuses_trial && is.null(rate %||% problem$validation %||% problem$patience)
  settings <- candidates[[best]]
  if (!is_hurried && !is_timed(problem)) {
    settings <- with_free_settings(c(effort["bags"], settings), problem)
  }
  settings$learning_rate <- rate %||% final_rate(problem, trial, is_hurried, if (reuses_trial) 1 else passes)
  refinement <- search_rate / settings$learning_rate
  new_choice(
    settings,
    patience = as.integer(min(max(automatic$patience, effort$patience * refinement), 1000)),
    trial = if (reuses_trial) trial,
    refinement = refinement,
    timed_out = any(vapply(trials, `[[`, NA, "timed_out")),
    is_hurried = is_hurried
  )
}

# A call with `trees` limits how far its final fit can go, which is its rounds times its rate. No trial goes further.
search_plans <- function(problem, plan, candidates, rate) {
  effort <- effort_of(problem)
  furthest <- (problem$settings$trees %||% Inf) * (fixed_rate(problem) %||% searching$highest_rate)
  rounds <- as.integer(min(effort$search_rounds, ceiling(furthest / rate)))
  must_go_as_far <- !is.null(problem$settings$trees) && !is.null(fixed_rate(problem)) && is.null(problem$patience)
  deadline <- deadline_for(problem, 0.6)
  lapply(candidates, function(settings) {
    patience <- if (!must_go_as_far) effort$patience
    plan(replace(settings, "learning_rate", rate), rounds, deadline, patience, tolerance = effort$tolerance)
  })
}

# The trial with its very best round, though that may have gained too little to prolong it.
at_least_loss <- function(problem, trial) {
  added <- c(which.min(trial_losses(problem, trial)) - 1L, trial$added)[[1]]
  replace(trial, c("added", "rounds"), list(added, problem$start$rounds + added))
}

final_rate <- function(problem, trial, is_hurried, passes) {
  effort <- effort_of(problem)
  rounds <- max(trial$added, 1) * automatic$extension
  rate <- if (!is.null(problem$settings$trees)) {
    searching$rate * rounds / problem$settings$trees
  } else if (is_hurried) {
    max(searching$hurried_path / rounds_in_time(problem, trial, passes = 1), searching$rate)
  } else {
    affordable <- max(min(effort$affordable_rounds %/% trial$added, effort$refinement), effort$least_refinement)
    searching$rate / max(min(affordable, floor(rounds_in_time(problem, trial, passes) / rounds)), 1)
  }
  signif(min(rate, searching$highest_rate), 2)
}

choose_for_ranker <- function(problem, plan, passes, reuses_trial) {
  settings <- with_free_settings(ranking_settings(problem), problem)
  if (!is.null(fixed_rate(problem))) {
    return(new_choice(settings, searching$ranking_patience))
  }
  rounds <- problem$settings$trees %||% effort_of(problem)$ranking_rounds %||% searching$least_ranking_rounds
  if (!is.null(plan) && is_timed(problem)) {
    timing <- run_trial(problem, plan(settings, searching$timed_rounds, deadline_for(problem, 0.1)))
    rounds <- min(rounds, max(rounds_in_time(problem, timing, passes), 1))
  }
  hurry <- searching$least_ranking_rounds / rounds
  settings$learning_rate <- signif(min(settings$learning_rate * hurry, searching$highest_rate), 2)
  fewer <- function(rounds) as.integer(ceiling(rounds / hurry))
  new_choice(settings, fewer(searching$ranking_patience), fewer(searching$least_ranking_rounds))
}
