# Weighting clicks by the inverse of their chance of being looked at (Joachims, Swaminathan and Schnabel, 2017).

# NULL stands for no clipping.
check_least_propensity <- function(value) {
  value <- check_number(value, "least_propensity", "from 0 to 1", function(x) x >= 0 && x <= 1)
  if (value > 0) value
}

require_propensity <- function(least_propensity, propensity) {
  if (!is.null(least_propensity) && is.null(propensity)) {
    abort("{.arg least_propensity} needs {.arg propensity}. Give that, or leave it out.", "argument")
  }
}

refuse_both_biases <- function(position, propensity) {
  if (!is.null(position) && !is.null(propensity)) {
    abort("{.arg position} and {.arg propensity} both say what was looked at. Give one.", "argument")
  }
}

check_clicks <- function(labels, name) {
  check_range(labels, "y", paste0("a click from 0 to 1 when there is a `", name, "`"), 0, 1)
}

# 1 for a row without a click, whose propensity does not matter.
click_weights <- function(labels, propensity, least_propensity) {
  weights <- ifelse(check_clicks(labels, "propensity") > 0, 1 / pmax(propensity, least_propensity %||% 0), 1)
  check_rows(any(weights == Inf), weights == Inf, propensity, "propensity", "above 0 for a row that was clicked")
  weights
}

bias_of_positions <- function(position, position_bias, name = "position") {
  at <- match(position, position_bias$position)
  check_rows(anyNA(at), is.na(at), position, name, "one of the positions seen in training")
  position_bias[at, , drop = FALSE]
}

# Targets whose metrics are inverse-propensity estimates. If they are to be `normalised`, each query's weighted clicks
# are scaled to a total of 1, and its weight by that total. A mean over queries is then a mean over weighted clicks.
with_propensities <- function(targets, propensity, least_propensity, normalise) {
  targets$gains <- targets$labels * click_weights(targets$labels, propensity, least_propensity)
  if (normalise) {
    query <- numbered(targets$query)
    totals <- group_totals(targets$gains, query, max(query, 0))[query]
    targets$gains <- replace(targets$gains / totals, totals == 0, 0)
    targets$weights <- (targets$weights %||% 1) * totals
  }
  targets
}

check_click_metrics <- function(metrics) {
  allowed <- names(Filter(function(record) record$takes_propensities, as.list(metric_records, sorted = TRUE)))
  other <- metrics$name[!metrics$measure %in% allowed]
  if (length(other) > 0) {
    abort(
      c(
        "The metric {.val {other[[1]]}} cannot be corrected for what was looked at.",
        i = "Choose from {.val {allowed}}."
      ),
      "metric"
    )
  }
}

# The `targets` and `rules` for an evaluation, with clicks weighted if the `set` has a position or a propensity.
as_click_evaluation <- function(targets, rules, metrics, set, position_bias, least_propensity, normalise) {
  refuse_both_biases(set$position, set$propensity)
  if (!is.null(set$position) && is.null(position_bias)) {
    abort(
      c(
        "{.arg position} needs the {.field position_bias} of a model that was fitted with it.",
        i = "Give such a model's, or each row's {.arg propensity}."
      ),
      "argument"
    )
  }
  propensity <- set$propensity %||% if (!is.null(set$position)) bias_of_positions(set$position, position_bias)$bias
  least_propensity <- check_least_propensity(least_propensity)
  require_propensity(least_propensity, propensity)
  if (is.null(propensity)) {
    if (check_flag(normalise, "normalise")) {
      abort("{.arg normalise} needs {.arg position} or {.arg propensity}.", "argument")
    }
    return(list(targets = targets, rules = rules))
  }
  check_click_metrics(metrics)
  list(
    targets = with_propensities(targets, propensity, least_propensity, check_flag(normalise, "normalise")),
    rules = replace(rules, "weighs_clicks", TRUE)
  )
}
