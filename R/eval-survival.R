# The Brier score and AUC of survival curves at given times, with rows weighted for censoring.

# The share of the Kaplan-Meier curve that each row's event stands for, and for each of `times` the share of a row that
# is still at risk beyond it. Without late entry, these are the inverse probabilities of not being censored.
censoring_weights <- function(labels, weights, times) {
  exits <- labels[, 1]
  has_event <- has_ended(labels)
  weight_from <- function(values, at, strictly) {
    rising <- order(values)
    c(rev(cumsum(rev(weights[rising]))), 0)[findInterval(at, values[rising], left.open = !strictly) + 1]
  }
  at_risk <- function(at, strictly) weight_from(exits, at, strictly) - weight_from(entry_times(labels), at, strictly)
  distinct <- sort(unique(exits[has_event]))
  event <- match(exits, distinct)
  events <- group_totals(weights[has_event], event[has_event], length(distinct))
  before <- at_risk(distinct, strictly = FALSE)
  survival <- cumprod(c(1, pmax(1 - events / before, 0)))
  beyond <- survival[findInterval(times, distinct) + 1]
  list(
    of_event = ifelse(has_event, weights * (utils::head(survival, -1) / before)[event], 0),
    # With no row left at risk, the outcome of those that were censored is unknown.
    of_survivor = ifelse(beyond < 1e-12, 0, beyond / at_risk(times, strictly = TRUE))
  )
}

# An array of rows by times by causes.
predicted_risks <- function(fit, margins, times, strata) {
  strata <- known_strata(strata, fit$response)
  if (fit$response$outputs > 1) {
    return(forecast(margins, fit, "incidence", times, strata))
  }
  array(1 - forecast(margins, fit, "survival", times, strata), c(length(margins), length(times), 1))
}

# A named vector for each of the `measures`.
timed_values <- function(fit, measures, times, set, targets, margins, where) {
  labels <- targets$labels
  if (!is_censored_only_on_right(labels)) {
    abort("{.val {measures}} take{?s/} only times that are censored on the right.", "response")
  }
  if (any(entry_times(labels) > 0)) {
    inform(
      "Each row is judged as a subject whose predictors had held from time 0. That does not suit those that change."
    )
  }
  weights <- targets$weights %||% rep(1, nrow(labels))
  shares <- censoring_weights(labels, weights, times)
  risks <- predicted_risks(fit, margins, times, set[["strata"]])
  cases <- expand.grid(time = seq_along(times), cause = seq_len(fit$response$outputs))
  # The Brier score is the mean squared error, which is the deviance under squared loss.
  metrics <- list(measure = replace(measures, measures == "brier", "deviance"), cutoff = rep(Inf, length(measures)))
  evaluate <- function(time, cause) {
    if (!is.finite(shares$of_survivor[[time]])) {
      return(rep(NA_real_, length(measures)))
    }
    has_left <- labels[, 1] <= times[[time]]
    is_at_risk <- !has_left & entry_times(labels) <= times[[time]]
    binary <- list(
      labels = as.double(has_left & event_causes(labels) == cause),
      weights = shares$of_event * has_left + weights * shares$of_survivor[[time]] * is_at_risk
    )
    objective <- list(name = "squared", outputs = 1L)
    nan_to_na(engine(engine_evaluate(binary, risks[, time, cause], objective, metrics, plain_rules(), where)))
  }
  values <- matrix(unlist(Map(evaluate, cases$time, cases$cause)), length(measures))
  suffixes <- paste0(
    if (length(times) > 1) paste0("@", class_labels(times))[cases$time],
    if (fit$response$outputs > 1) paste0(" ", fit$response$causes[cases$cause])
  )
  lapply(seq_along(measures), function(k) stats::setNames(values[k, ], paste0(measures[[k]], suffixes)))
}
