# Automatic mode: a short search with a high learning rate on held-out rows gives the plan for one fit with a lower one.

automatic_plan <- function(problem) {
  validation <- problem$validation
  if (!is.null(validation)) {
    require_defined_metric(problem, validation)
  }
  watches <- if (is.null(validation)) automatic_watches(problem) else list(validation)
  hint_at_time(problem, watches)
  is_refitted <- is.null(validation$source)
  choice <- choose_settings(problem, watches, passes = length(watches) + is_refitted)
  if (!is.null(problem$settings$trees)) {
    plan <- given_plan(problem, choice$settings)
    search <- list(holdout = describe_holdout(problem, watches), dispersion = choice$dispersion)
    derived <- if (is.null(validation$split)) list(choice$derived)
    return(replace(plan, c("search", "timed_out", "derived"), list(search, choice$timed_out, derived)))
  }
  patience <- problem$patience %||% choice$patience
  plan <- function(rounds, watches = list(), deadline = problem$deadline, timed_out = choice$timed_out, ...) {
    derived <- rep(list(choice$derived), max(length(watches), 1))
    new_plan(choice$settings, rounds, deadline, watches, timed_out = timed_out, derived = derived, ...)
  }
  if (!is_refitted || choice$is_hurried) {
    # In a hurry there is no time both to find the number of rounds and to refit, so the model that finds it is kept.
    return(plan(automatic$most_rounds, watches[length(watches)], patience = patience))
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
      plan(automatic$most_rounds, watches, deadline, patience = patience, least_rounds = least_rounds)
    )
    scale <- 1
  }
  search <- list(
    holdout = describe_holdout(problem, watches),
    history = extended_history(problem, trial, "validation", scale),
    dispersion = trial$dispersion
  )
  rounds <- max(as.integer(round(trial$added * scale)), least_rounds)
  plan(rounds, search = search, timed_out = choice$timed_out || trial$timed_out)
}

# Leaves out any held-out rows on which the first metric has no value.
automatic_watches <- function(problem) {
  rows <- effort_of(problem)$held_out_rows / max(problem$response$outputs / 3, 1)
  wanted <- rows / (effective_rows(problem) / automatic$folds)
  splits <- if (wanted > 1) {
    utils::tail(split_folds(problem, automatic$folds), ceiling(wanted))
  } else {
    list(split_fraction(problem, 1 / automatic$folds))
  }
  watches <- lapply(Filter(function(split) has_rows(problem, split$test), splits), watch_split, problem)
  usable <- Filter(function(watch) can_evaluate_on(watch, problem), watches)
  if (length(usable) == 0) {
    warn_of_no_holdout(problem, had_rows = length(watches) > 0)
  }
  usable
}

# The number of rows with a normal response that would measure a loss as precisely. If a few large responses make up
# most of the variance, one holdout has too few of them to show where the loss is least.
effective_rows <- function(problem) {
  rows <- problem$binned$rows
  if (!family_of(problem$response)$predicts %in% "mean") {
    return(rows)
  }
  labels <- as.matrix(problem$targets$labels)[, 1]
  average <- function(values) exact_mean(problem$cluster, values)
  scaled <- labels / max(abs(range(representative_rows(problem$cluster, labels))))
  squares <- (scaled - average(scaled))^2
  kurtosis <- signif(average(squares^2) / average(squares)^2, 2)
  rows / max(kurtosis / 3, 1, na.rm = TRUE)
}
