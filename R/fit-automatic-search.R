# How automatic mode chooses the settings.

# * `candidates` is the most settings that are tried. Only an effort that `extends` the model derives predictors, and
#   tries vector leaves and bags.
# * Folds are added until they hold out `held_out_rows`, or fewer with many classes, whose folds cost more.
# * A trial has at most `rounds`, and stops once `patience` rounds have not lowered the loss by `tolerance`.
# * The final learning rate is from `least` to `most` times below the search's, as far as `affordable` rounds allow.
efforts <- utils::read.table(
  header = TRUE,
  text = "
            candidates  extends  held_out_rows  rounds  patience  tolerance  least  most  affordable
    low     1           FALSE    1000           200     10        1e-3       1      3     500
    medium  6           FALSE    4000           500     20        1e-3       2      8     1200
    high    10          TRUE     20000          700     20        3e-4       2      8     2000
  "
)

searching <- list(
  rate = 0.2,
  # A race of fewer rounds than this favours whatever takes the smallest steps, so it is run at half the rate.
  telling_rounds = 50,
  # A ranking metric is noisy for many rounds before it peaks, and an early peak is more often luck than overfitting.
  ranking_patience = 150L,
  least_ranking_rounds = 300L,
  # Rounds that are timed to see how many a ranker can afford.
  timed_rounds = 5L,
  # When time is too short for the search's rate, it is raised so that rate times rounds is this, up to `highest_rate`.
  hurried_path = 10,
  highest_rate = 0.5,
  # A numeric response with little noise gains from more bins than the default.
  fine_bins = 1023L
)

effort_of <- function(problem) as.list(efforts[problem$effort %||% "medium", ])

# The data are binned once, before the search.
with_effort_bins <- function(request, response) {
  is_free <- !"bins" %in% request$fixed && is.null(carried_values(request$inputs$x, "bins"))
  if (is_free && effort_of(request)$extends && family_of(response)$predicts %in% "mean") {
    request$settings$bins <- searching$fine_bins
  }
  request
}

# For the progress bar of a call that ends by growing so many `models`.
expected_trials <- function(problem, models, is_searched = is_automatic(problem)) {
  derives <- !is.null(problem$settings$derive) || is_searched && effort_of(problem)$extends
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
    is_hurried = is_hurried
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
