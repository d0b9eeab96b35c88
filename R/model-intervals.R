# Conformal intervals. A band is a lower and an upper prediction, and a row's score is how far it lies outside.

has_intervals <- function(response) "intervals" %in% family_of(response)$calibrations(response)

# The first band pairs the lowest quantile with the highest, the second the next two inwards, and so on.
count_bands <- function(outputs) max(outputs %/% 2, 1)

# The `values` that are predicted for each row, from the lowest quantile to the highest, and the `unit` that its errors
# are measured in. That is the standard deviation that the model expects, up to a constant.
interval_basis <- function(margins, model) {
  response <- model$response
  family <- family_of(response)
  values <- matrix(engine_responses(margins, model_objective(model), 1L), ncol = family$response_width(response))
  power <- variance_power(model$settings$objective)
  unit <- if (has_spread(response)) {
    unname(family$standard_deviation(forecast(margins, model, "parameters")))
  } else if (!is.null(power)) {
    values[, 1]^(power / 2)
  }
  list(values = values[, order(response$probs %||% 0.5), drop = FALSE], unit = unit %||% 1)
}

# The response with a column of sorted `scores` for each band, and whether the rows' responses were all whole numbers.
with_conformal_scores <- function(model, margins, y) {
  basis <- interval_basis(margins, model)
  values <- basis$values
  outside <- function(band) sort(pmax(values[, band] - y, y - values[, ncol(values) + 1 - band]) / basis$unit)
  response <- model$response
  response$scores <- matrix(vapply(seq_len(count_bands(ncol(values))), outside, numeric(length(y))), length(y))
  response$is_whole <- if (all(y == trunc(y))) TRUE
  response
}

# The response without what it learnt from held-out rows, which new trees or values make out of date.
without_calibration <- function(response) response[!names(response) %in% c("scores", "is_whole", "dispersion")]

check_interval <- function(model, type, level, rounds) {
  can_have <- has_intervals(model$response)
  if (is.null(model$response$scores) && !(can_have && is.null(distribution_obstacle(model)))) {
    abort(
      c(
        "This model has no intervals.",
        i = if (can_have) {
          "Call {.fn hb_calibrate} first, on rows that it was not fitted on."
        } else {
          "They are only for one numeric response."
        }
      ),
      "argument"
    )
  }
  if (type != "response") {
    abort("Intervals are only for {.code type = \"response\"}.", "argument")
  }
  require_all_rounds(model, rounds, "calibration")
  check_number(level, "level", "between 0 and 1", function(x) x > 0 && x < 1)
}

prediction_intervals <- function(margins, model, level, threads) {
  basis <- interval_basis(margins, model)
  if (!is.null(model$response$scores)) {
    return(conformal_intervals(basis, model, level))
  }
  ends <- unname(forecast(margins, model, "quantile", (1 + c(-level, level)) / 2, threads = threads))
  cbind(fit = basis$values[, 1], lwr = ends[, 1], upr = ends[, 2])
}

conformal_intervals <- function(basis, model, level) {
  scores <- model$response$scores
  values <- basis$values
  probs <- sort(model$response$probs %||% 0.5)
  band <- which.min(abs((rev(probs) - probs)[seq_len(ncol(scores))] - level))
  rank <- ceiling((nrow(scores) + 1) * level * (1 - 1e-12))
  if (rank > nrow(scores)) {
    warn(
      c(
        "{nrow(scores)} calibration row{?s} cannot bound a {.arg level} of {level}, so the intervals are infinite.",
        i = "Calibrate on at least {ceiling(level / (1 - level) - 1e-9)} rows."
      ),
      "few_rows"
    )
  }
  margin <- c(scores[, band], Inf)[[rank]] * basis$unit
  lower <- values[, band]
  upper <- values[, ncol(values) + 1 - band]
  fit <- if (0.5 %in% probs) values[, probs == 0.5] else (lower + upper) / 2
  lower <- pmax(pmin(lower - margin, fit), if (has_rates(model$response)) 0 else -Inf)
  upper <- pmax(upper + margin, fit)
  if (isTRUE(model$response$is_whole)) {
    # Rounding inwards loses no whole number. The slack keeps one that lies on an end but for rounding.
    slack <- 1e-9 * pmax(abs(fit), 1)
    lower <- pmin(ceiling(lower - slack), floor(fit))
    upper <- pmax(floor(upper + slack), ceiling(fit))
  }
  cbind(fit = fit, lwr = lower, upr = upper)
}

require_all_rounds <- function(model, rounds, what) {
  if (rounds < model$settings$trees) {
    abort(c("The model's {what} holds only for all its rounds.", i = "Leave out {.arg trees}."), "argument")
  }
}
