# Estimating each position's bias, and how far that estimate can be trusted.

# Where the fits in this file differ from the defaults.
bias_settings <- list(learning_rate = 0.15, l2 = 10, max_step = 1, min_leaf_weight = 10)

bias_rules <- list(
  rounds = 200L,
  order_rounds = 60L,
  # Above this correlation between the positions and their prediction, the order is nearly a function of the predictors.
  most_correlation = 0.9
)

# A short fit of one of the engine's objectives to other targets.
boost_aside <- function(problem, deadline, rounds, targets, ...) {
  chosen <- c(bias_settings, problem$settings[c("objective", "seed")])
  settings <- engine_settings(problem, new_plan(replace(default_settings, names(chosen), chosen), rounds, deadline))
  settings$options <- list(..., outputs = 1L, classes = 0L)
  settings$objective <- settings$options$name
  settings$seconds <- settings$seconds / 2
  engine(engine_boost(problem$binned$pointer, targets, settings, NULL, problem$threads, engine_observers(), NULL))
}

# A data frame of each `position`, its `bias` and its `log_bias`, which is 0 for the first.
estimate_bias <- function(problem, plan, targets) {
  positions <- distinct_across(problem$cluster, problem$position)
  clicks <- c(targets[c("labels", "weights")], list(positions = match(problem$position, positions) - 1L))
  grown <- boost_aside(
    problem,
    plan$deadline,
    bias_rules$rounds,
    clicks,
    name = "clicks",
    positions = length(positions)
  )
  log_bias <- grown$state - grown$state[[1]]
  list2DF(list(position = positions, bias = exp(log_bias), log_bias = log_bias))
}

# Adds the `lower` and `upper` ends of 95% intervals. A log bias compares two counts of clicks, and as in a regression
# its variance is inflated as far as the predictors explain the position.
with_bias_intervals <- function(problem, bias) {
  place <- match(problem$position, bias$position)
  explained <- explain_positions(problem, place)
  if (isTRUE(explained$correlation > bias_rules$most_correlation)) {
    warn(
      c(
        "The log cannot tell the bias of a position from the worth of its rows, so the model may rank badly.",
        x = "The predictors nearly decide each query's order, with a correlation of {round(explained$correlation, 2)}.",
        i = "Log some results in a random order, or give known chances of being looked at as {.arg propensity}."
      ),
      "position_bias"
    )
  }
  weights <- problem$targets$weights %||% 1
  totals <- function(values) exact_totals(problem$cluster, values * problem$targets$labels, place, nrow(bias))
  clicks <- totals(weights)^2 / totals(weights^2)
  variances <- 1 / replace(clicks, is.na(clicks), 0)
  errors <- c(0, sqrt((variances[-1] + variances[[1]]) / (1 - explained$share)))
  bias[c("lower", "upper")] <- lapply(c(-1.96, 1.96), function(z) exp(bias$log_bias + z * errors))
  bias
}

# How well the predictors give the positions of held-out queries: the `share` of their variance, and the `correlation`
# between the two orders within a query.
explain_positions <- function(problem, place) {
  test <- split_fraction(problem, 0.2)$test
  if (total_count(problem$cluster, length(test)) < 2) {
    return(list(share = 0, correlation = NA))
  }
  targets <- list(labels = as.double(place), weights = replace(rep(1, length(place)), test, 0))
  forest <- boost_aside(problem, problem$deadline, bias_rules$order_rounds, targets, name = "squared")$forest
  of_all <- function(values) gather_numbers(problem$cluster, values[test])
  predicted <- of_all(forest_margins(problem, forest, NULL, targets))
  shown <- of_all(targets$labels)
  query <- of_all(as.integer(problem$targets$query))
  centred_ranks <- function(values) stats::ave(values, query, FUN = function(x) rank(x) - mean(rank(x)))
  ranks <- cbind(centred_ranks(predicted), centred_ranks(shown))
  products <- crossprod(ranks)
  list(
    share = min(max(1 - mean((predicted - shown)^2) / stats::var(shown), 0, na.rm = TRUE), 0.99),
    correlation = products[1, 2] / sqrt(products[1, 1] * products[2, 2])
  )
}
