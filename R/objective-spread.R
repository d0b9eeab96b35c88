#' @include objective-tweedie.R
NULL

# Objectives whose first output fits the mean, and whose second fits the spread about it: see src/objective/spread.cpp.

# The spread is learnt from rows that a bag leaves out, so these have so many bags unless the call gives more than one.
spread_bags <- 5L

with_needed_bags <- function(settings, response) {
  if (has_spread(response) && settings$bags == 1) replace(settings, "bags", spread_bags) else settings
}

like_spread <- function(name, link_names) {
  list(
    takes = "number",
    several_outputs = TRUE,
    learn = function(y, options, classes) named_outputs(link_names),
    is_whole = function(response, options) length(response$classes) == 0 && identical(response$names, link_names),
    predicts = "mean",
    types = c(like_regression$types, distribution_types),
    shape = function(values, type, response) if (type == "link") as_named_columns(values, link_names) else values,
    response_width = function(response) 1,
    count_parameters = function(response) 1,
    parameter_label = NULL,
    distribution = function(options) name,
    xgboost = NULL
  )
}

define_family(
  "normal",
  like = like_spread("normal", c("mean", "log_sd")),
  title = function(response) "mean and standard deviation",
  encode = function(y, response, threads) check_range(response_numbers(y, response, columns = 1), "y", "finite"),
  scale_names = c(link = "mean or log SD", response = "prediction"),
  metrics = function(response) c("crps", "deviance", "rmse", "mae", "gini", "concordance"),
  calibrations = function(response) "intervals",
  gradient_size = response_range,
  parameter_names = c("mean", "sd"),
  standard_deviation = function(parameters) parameters[, "sd"],
  slopes_from = "squared"
)

define_family(
  "negbin",
  like = like_spread("negbin", c("log_mean", "log_size")),
  title = function(response) "mean and size of counts",
  encode = function(y, response, threads) {
    counts <- check_range(response_numbers(y, response, columns = 1), "y", "finite and not negative", from = 0)
    is_fractional <- counts != trunc(counts)
    check_rows(
      any(is_fractional),
      is_fractional,
      counts,
      "y",
      "a whole number for \"negbin\"; \"tweedie\" takes others"
    )
    counts
  },
  scale_names = c(link = "log mean or log size", response = "prediction"),
  metrics = function(response) c("deviance", "crps", "rmse", "mae", "gini", "concordance"),
  calibrations = function(response) c("totals", "intervals"),
  gradient_size = like_tweedie(function(options) 1)$gradient_size,
  parameter_names = c("mean", "size"),
  standard_deviation = function(parameters) sqrt(parameters[, "mean"] + parameters[, "mean"]^2 / parameters[, "size"]),
  slopes_from = "poisson"
)
