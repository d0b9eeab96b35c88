# How automatic mode chooses the settings.

# For the progress bar of a call that ends by growing so many `models`.
expected_trials <- function(problem, models, is_searched = is_automatic(problem)) {
  derives <- !is.null(problem$settings$derive) || is_searched && effort_of(problem)$extends
  is_searched * effort_of(problem)$candidates + derives * pilot$expected_trials * models
}

# The `settings` to fit with, the `patience` that suits them, any `least_rounds`, and the predictors to be `derived`
# from all the rows. A `trial` can give the number of rounds; its learning rate was `refinement` times theirs. The
# choice `is_hurried` if even the best trial timed out.
new_choice <- function(
  settings,
  patience = automatic$patience,
  least_rounds = NULL,
  trial = NULL,
  refinement = 1,
  timed_out = FALSE,
  is_hurried = FALSE,
  dispersion = NULL
) {
  list(
    settings = settings,
    patience = patience,
    least_rounds = least_rounds,
    derived = NULL,
    trial = trial,
    refinement = refinement,
    timed_out = timed_out,
    is_hurried = is_hurried,
    dispersion = dispersion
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
  if (isFALSE(problem$settings$interactions) && !"bags" %in% problem$fixed && !is_timed(problem)) {
    choice$settings$bags <- additive_bags
  }
  replace(choice, c("derived", "timed_out"), list(derivation$predictors, choice$timed_out || derivation$timed_out))
}

# The `predictors` that help on all the rows, the `kinds` that choose them again, and whether the choice `timed_out`.
search_derived <- function(problem) {
  is_free <- effort_of(problem)$extends && !"derive" %in% problem$fixed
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
  candidates <- candidate_settings(problem, effort$candidates, effort$extends)
  if (is.null(plan) || length(candidates) == 1 && !is.null(rate)) {
    return(new_choice(candidates[[1]]))
  }
  search_rate <- max(rate, searching$rate)
  plans <- function(slowing) search_plans(problem, plan, candidates, search_rate, slowing)
  first <- race(problem, plans(1)[1], time_share = 0.25)[[1]]
  slowing <- if (length(candidates) > 1 && is.null(rate) && is_too_short(problem, first)) 2 else 1
  trials <- race(problem, plans(slowing), time_share = 0.25, first = if (slowing == 1) first)
  losses <- vapply(trials, `[[`, 0, "loss")
  best <- c(which.min(replace(losses, 1, loss_to_displace(losses[[1]], plans(1)[[1]]$watches))), 1)[[1]]
  trial <- at_least_loss(problem, trials[[best]])
  is_hurried <- trial$timed_out && is_timed(problem)
  # A caller who says how to hold rows out, or when to stop, gets a history at the model's own learning rate.
  reuses_trial <- reuses_trial && is.null(rate %||% problem$validation %||% problem$patience)
  settings <- candidates[[best]]
  settings$learning_rate <- rate %||% final_rate(problem, trial, slowing, is_hurried, if (reuses_trial) 1 else passes)
  refinement <- search_rate / settings$learning_rate
  new_choice(
    settings,
    patience = as.integer(min(max(automatic$patience, effort$patience * refinement), 1000)),
    trial = if (reuses_trial) trial,
    refinement = refinement / slowing,
    timed_out = any(vapply(trials, `[[`, NA, "timed_out")),
    is_hurried = is_hurried,
    dispersion = trial$dispersion
  )
}

is_too_short <- function(problem, trial) {
  affordable <- rounds_in_time(problem, trial, passes = 20 * effort_of(problem)$candidates)
  trial$added < min(searching$telling_rounds, affordable) && !is_out_of_time(problem, list(trial))
}

# A call with `trees` limits how far its final fit can go, which is its rounds times its rate. No trial goes further.
search_plans <- function(problem, plan, candidates, rate, slowing) {
  effort <- effort_of(problem)
  rate <- rate / slowing
  furthest <- (problem$settings$trees %||% Inf) * (fixed_rate(problem) %||% searching$highest_rate)
  rounds <- as.integer(min(effort$rounds, ceiling(furthest / rate)))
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

final_rate <- function(problem, trial, slowing, is_hurried, passes) {
  effort <- effort_of(problem)
  searched <- max(trial$added / slowing, 1)
  rounds <- searched * automatic$extension
  rate <- if (!is.null(problem$settings$trees)) {
    searching$rate * rounds / problem$settings$trees
  } else if (is_hurried) {
    max(searching$hurried_path / rounds_in_time(problem, trial, passes = 1), searching$rate)
  } else {
    affordable <- max(min(effort$affordable %/% searched, effort$most), effort$least)
    searching$rate / max(min(affordable, floor(rounds_in_time(problem, trial, passes) / rounds)), 1)
  }
  signif(min(rate, searching$highest_rate), 2)
}

choose_for_ranker <- function(problem, plan, passes, reuses_trial) {
  settings <- with_free_settings(ranking_settings(problem, is_bagged = effort_of(problem)$extends), problem)
  if (!is.null(fixed_rate(problem))) {
    return(new_choice(settings, searching$ranking_patience))
  }
  rounds <- problem$settings$trees %||% searching$least_ranking_rounds
  if (!is.null(plan) && is_timed(problem)) {
    timing <- run_trial(problem, plan(settings, searching$timed_rounds, deadline_for(problem, 0.1)))
    rounds <- min(rounds, max(rounds_in_time(problem, timing, passes), 1))
  }
  hurry <- searching$least_ranking_rounds / rounds
  settings$learning_rate <- signif(min(settings$learning_rate * hurry, searching$highest_rate), 2)
  fewer <- function(rounds) as.integer(ceiling(rounds / hurry))
  new_choice(settings, fewer(searching$ranking_patience), fewer(searching$least_ranking_rounds))
}
