#' @include objective-regression.R
NULL

# Objectives for counts and amounts. They have a log link, and a variance that is a power of the mean.

# `power_of(options)` returns that power.
like_tweedie <- function(power_of) {
  own <- list(
    encode = function(y, response, threads) {
      check_range(response_numbers(y, response), "y", "finite and not negative", from = 0)
    },
    scale_names = c(link = "log mean", response = "prediction"),
    metrics = function(response) {
      c("deviance", "rmse", "mae", "dispersion", if (has_dispersion(response)) "crps", ordering_metrics(response))
    },
    calibrations = function(response) {
      c("totals", if (has_dispersion(response)) "dispersion", if (response$outputs == 1) "intervals")
    },
    variance_power = power_of,
    gradient_size = function(labels, options) {
      if (max(labels) == 0) {
        abort(
          c("The response is all 0, so the log of its mean is not finite.", i = "Add rows with a value above 0."),
          "response"
        )
      }
      max(labels)^(2 - power_of(options))
    }
  )
  utils::modifyList(like_regression, own)
}

with_distribution <- function(like, name) {
  own <- list(
    types = c(like$types, distribution_types),
    distribution = function(options) name,
    parameter_names = c("mean", "dispersion"),
    has_dispersion = TRUE
  )
  replace(like, names(own), own)
}

define_family(
  "poisson",
  like = with_distribution(like_tweedie(function(options) 1), "poisson"),
  constants = list(power = 1),
  lightgbm = lightgbm_equivalent("poisson"),
  xgboost = xgboost_equivalent(
    "count:poisson",
    write = function(options, parameters, response) list(poisson_regression_param = list(max_delta_step = 0.7))
  )
)

define_family(
  "gamma",
  like = with_distribution(like_tweedie(function(options) 2), "gamma"),
  constants = list(power = 2),
  encode = function(y, response, threads) {
    wanted <- "finite and above 0 for \"gamma\"; \"tweedie\" takes zeros"
    check_range(response_numbers(y, response), "y", wanted, from = .Machine$double.xmin)
  },
  lightgbm = lightgbm_equivalent("gamma"),
  xgboost = xgboost_equivalent("reg:gamma")
)

check_power <- function(value, name) {
  check_number(value, name, "from 1, as in \"poisson\", to below 2, as in \"gamma\"", function(x) x >= 1 && x < 2)
}

define_family(
  "tweedie",
  like = like_tweedie(function(options) options$power),
  options = list(power = new_option(1.5, checked_by(check_power))),
  lightgbm = lightgbm_equivalent("tweedie", power = "tweedie_variance_power"),
  xgboost = xgboost_equivalent(
    "reg:tweedie",
    read = function(name, stored) {
      list(power = stored$numbers("tweedie_regression_param", "tweedie_variance_power") %||% NA)
    },
    write = function(options, parameters, response) {
      list(tweedie_regression_param = list(tweedie_variance_power = options$power))
    }
  )
)
