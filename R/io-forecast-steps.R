# Parameters, quantiles and survival curves as steps, where they follow from the margins by arithmetic. The constants
# are the engine's forecasts for a row whose margins are 0.

# A named list of steps. `stratum` is a step, or NULL.
forecast_steps <- function(fit, type, at, margins, stratum) {
  distribution <- response_distribution(fit)
  quantity <- if (type == "time") "quantile" else type
  make <- forecast_forms[[distribution$name]][[quantity]]
  if (is.null(make) || distribution$name == "cox" && quantity != "survival" && length(margins) > 1) {
    abort(
      c(
        "ONNX and SQL cannot compute {.code type = \"{type}\"} for this model.",
        i = "Use {.fn hb_save} and the scoring library."
      ),
      "export"
    )
  }
  at_zero <- function() c(forecast(numeric(length(margins)), fit, type, at, if (!is.null(stratum)) 0L))
  steps <- make(margins, list(at = at, distribution = distribution, stratum = stratum, at_zero = at_zero))
  names <- forecast_names(fit$response, type, at)
  stats::setNames(steps, colnames(flat_forecast(array(0, c(1, lengths(names)), c(list(NULL), names)))))
}

# In these, `of` has the points `at`, the `distribution`, the `stratum` and at_zero().

# Like every forecast, it is missing where the margin is.
shared_spread <- function(margins, of) choose_step(missing_step(margins[[1]]), NA, of$distribution$spread)

mean_and_dispersion <- function(margins, of) list(exp(margins[[1]]), shared_spread(margins, of))

scaled_quantiles <- function(margins, of) lapply(of$at_zero(), `*`, exp(margins[[1]]))

# above(z) is the chance that the standardised error exceeds z.
failure_time_forms <- function(above = NULL) {
  list(
    parameters = function(margins, of) list(margins[[1]], shared_spread(margins, of)),
    quantile = scaled_quantiles,
    survival = if (!is.null(above)) {
      function(margins, of) lapply(of$at, function(time) above((log(time) - margins[[1]]) / of$distribution$spread))
    }
  )
}

# The step that is value(k) in stratum k, and missing in one that the model does not know.
by_stratum <- function(of, value) {
  if (is.null(of$stratum)) {
    return(value(0))
  }
  terms <- lapply(unique(of$distribution$strata), function(k) choose_step(of$stratum == k, value(k), 0))
  reduce_in_pairs(terms, `+`)
}

# A stratum's event `times`, and its `cumulative` hazards in a column for each cause.
stratum_hazard <- function(distribution, k) {
  is_own <- if (length(distribution$strata) > 0) distribution$strata == k else TRUE
  cumulative <- matrix(distribution$cumulative, length(distribution$times))
  list(times = distribution$times[is_own], cumulative = cumulative[is_own, , drop = FALSE])
}

cox_survival_steps <- function(margins, of) {
  lapply(of$at, function(time) {
    hazard <- by_stratum(of, function(k) {
      own <- stratum_hazard(of$distribution, k)
      baselines <- rbind(0, own$cumulative)[findInterval(time, own$times) + 1, ]
      Reduce(`+`, Map(function(margin, baseline) exp(margin + log(baseline)), margins, baselines))
    })
    exp(-hazard)
  })
}

# A higher margin reaches the hazard that is needed at an earlier event.
cox_quantile_steps <- function(margins, of) {
  lapply(of$at, function(prob) {
    time <- by_stratum(of, function(k) {
      own <- stratum_hazard(of$distribution, k)
      interval_step(margins[[1]], rev(log(-log1p(-prob) / own$cumulative[, 1])), c(NA, rev(own$times)))
    })
    if (is.null(of$stratum)) time else choose_step(by_stratum(of, function(k) 1), time, NA)
  })
}

forecast_forms <- list(
  normal = list(
    parameters = function(margins, of) list(margins[[1]], exp(margins[[2]])),
    quantile = function(margins, of) lapply(of$at_zero(), function(z) margins[[1]] + exp(margins[[2]]) * z)
  ),
  negbin = list(parameters = function(margins, of) lapply(margins, exp)),
  poisson = list(parameters = mean_and_dispersion),
  gamma = list(parameters = mean_and_dispersion, quantile = scaled_quantiles),
  lognormal = failure_time_forms(),
  loglogistic = failure_time_forms(function(z) sigmoid_step(-z)),
  weibull = failure_time_forms(function(z) exp(-exp(z))),
  cox = list(
    survival = cox_survival_steps,
    quantile = cox_quantile_steps,
    incidence = function(margins, of) lapply(cox_survival_steps(margins, of), function(survival) 1 - survival)
  )
)
