# A plan says how to boost a problem.

# * `settings`: the tuning arguments, all chosen. `rounds` is the most to add.
# * `watches`: the rows to evaluate; several only for folds. With `patience`, boosting stops when they stop improving,
#   though it evaluates at least `least_rounds`. An improvement must be of at least the fraction `tolerance`. It also
#   stops if it gains too slowly on a rival's `loss_to_beat`.
# * `derived`: for each watch, or for the fit if it has none, the predictors to derive. NULL until they are chosen.
# * `search`: if automatic mode made the plan, the `holdout` that it used, and the `history` that the model reports in
#   place of its own if it is refitted on those rows; and any `dispersion` of those rows.
# * `timed_out`: whether the time limit stopped the search for these settings.
new_plan <- function(
  settings,
  rounds,
  deadline,
  watches = list(),
  patience = NULL,
  least_rounds = NULL,
  search = NULL,
  timed_out = FALSE,
  tolerance = 0,
  loss_to_beat = Inf,
  derived = NULL
) {
  list(
    settings = settings,
    rounds = rounds,
    deadline = deadline,
    watches = watches,
    patience = patience,
    least_rounds = least_rounds,
    search = search,
    timed_out = timed_out,
    tolerance = tolerance,
    loss_to_beat = loss_to_beat,
    derived = derived
  )
}

# The plan of a call that gives `trees`.
given_plan <- function(problem, settings = problem$settings) {
  if (is.null(problem$validation) && !is.null(problem$patience)) {
    abort(
      c(
        "{.arg patience} needs rows to evaluate after each round.",
        i = "Give {.arg validation} too, or leave out {.arg trees}."
      ),
      "argument"
    )
  }
  if (!is.null(problem$patience)) {
    require_defined_metric(problem, problem$validation)
  }
  watch <- problem$validation %||% if (problem$has_metrics) watch_training(problem)
  new_plan(settings, settings$trees, problem$deadline, drop_nulls(list(watch)), problem$patience)
}

only_watch <- function(plan) if (length(plan$watches) > 0) plan$watches[[1]]

# For each model that the plan grows, the rows that it does not train on.
plan_splits <- function(plan) if (length(plan$watches) == 0) list(NULL) else lapply(plan$watches, `[[`, "split")

# Whether the first metric can have a value on the watch's rows, whatever the predictions.
can_evaluate_on <- function(watch, problem) {
  labels <- representative_rows(problem$cluster, watch$targets$labels)
  metric_record(problem$metrics$measure[[1]])$is_defined(labels, problem$response)
}

require_defined_metric <- function(problem, watch) {
  if (!can_evaluate_on(watch, problem)) {
    abort(
      c(
        "The metric {.val {problem$metrics$name[[1]]}} is undefined on the validation rows, so it cannot stop the fit.",
        i = "That happens when they have a single class or no relevant row. Use other rows or another metric."
      ),
      "engine"
    )
  }
}
