#' @include objective-regression.R
NULL

# Objectives for censored times.

learn_times <- function(y, options, classes) {
  if (!any(has_ended(y))) {
    abort("Every time is censored on the right, so there is no event to learn from.", "response")
  }
  causes <- attr(y, "causes")
  c(named_outputs(causes), list(is_times = TRUE), drop_nulls(list(causes = causes)))
}

encode_times <- function(y, response, threads) {
  times <- structure(unclass(y), causes = NULL)
  check_range(times[, 1], "y", "a finite time from 0 up", from = 0)
  causes <- attr(y, "causes")
  if (is.null(causes) != is.null(response$causes)) {
    abort("The status of a {.cls Surv} response must be a factor if and only if it was one in training.", "response")
  }
  if (!is.null(causes)) {
    own <- causes[times[, "(cause)"] + 1]
    codes <- ifelse(has_ended(times), match(own, response$causes) - 1, 0)
    check_rows(anyNA(codes), is.na(codes), own, "y", "a cause that the model knows")
    times[, "(cause)"] <- codes
  }
  if (ncol(times) > 2) with_strata(times, 0) else times
}

# The labels in the long form of src/objective/times.h. `strata` count from 0.
with_strata <- function(times, strata) {
  cause <- pmax(event_causes(times) - 1, 0)
  cbind(times[, 1:2, drop = FALSE], `(entry)` = entry_times(times), `(stratum)` = strata, `(cause)` = cause)
}

learn_strata <- function(strata, response) {
  if (!is.null(strata) && !family_of(response)$has_hazard) {
    abort(
      c("Strata are only for the {.val cox} objective.", i = "Use their column as an ordinary predictor."),
      "argument"
    )
  }
  if (!is.null(strata)) distinct_in_order(strata)
}

# A stratum that the model does not know gets a code beyond its own. That is enough to compare the rows within it.
stratum_codes <- function(strata, response) {
  if (is.null(strata) != is.null(response$strata)) {
    abort("{.arg strata} must be given if the model was fitted with strata, and only then.", "argument")
  }
  if (!is.null(strata)) match(strata, union(response$strata, strata)) - 1L
}

like_survival <- list(
  takes = "times",
  learn = learn_times,
  is_whole = function(response, options) length(response$classes) == 0,
  predicts = "survival",
  types = c(response = "response", link = "link", leaf = "leaf", survival = "link", time = "link", quantile = "link"),
  shape = shape_numbers,
  metrics = function(response) c("deviance", "concordance"),
  calibrations = function(response) NULL
)

define_family(
  "cox",
  like = like_survival,
  options = list(ties = new_option("efron", one_of(c("efron", "breslow")))),
  title = function(response) {
    paste0(
      "relative risk",
      if (response$outputs > 1) paste(" of", response$outputs, "competing causes"),
      if (length(response$strata) > 1) paste(" in", length(response$strata), "strata")
    )
  },
  several_outputs = TRUE,
  types = c(like_survival$types, incidence = "link"),
  scale_names = c(link = "log hazard ratio", response = "hazard ratio"),
  distribution = function(options) "cox",
  encode = function(y, response, threads) {
    bounds <- encode_times(y, response)
    if (!is_censored_only_on_right(bounds)) {
      abort(c("The {.val cox} objective takes only censoring on the right.", i = "Use {.val aft}."), "response")
    }
    bounds
  },
  has_hazard = TRUE,
  cluster_obstacle = c("each risk set spans their rows", i = "Use {.val aft}, or leave out {.arg cluster}."),
  xgboost = xgboost_equivalent("survival:cox", read = function(name, stored) list(ties = "breslow"))
)

# The names are XGBoost's.
time_distributions <- c(normal = "lognormal", logistic = "loglogistic", extreme = "weibull")

define_family(
  "aft",
  like = like_survival,
  options = list(
    distribution = new_option("lognormal", one_of(unname(time_distributions)), fixed = TRUE),
    scale = new_option(NULL, positive_numbers("a number above 0, or NULL", list(NULL)), fixed = TRUE)
  ),
  title = function(response) "time to an event",
  several_outputs = FALSE,
  types = c(like_survival$types, parameters = "link"),
  scale_names = c(link = "log time", response = "time"),
  distribution = function(options) options$distribution,
  parameter_names = c("location", "scale"),
  encode = function(y, response, threads) {
    if (ncol(y) > 2) {
      abort(c("The {.val aft} objective takes no start times or competing risks.", i = "Use {.val cox}."), "response")
    }
    bounds <- encode_times(y, response)
    upper <- bounds[, 2]
    check_rows(any(upper <= 0), upper <= 0, upper, "y", "a time above 0, unless it is censored on the right")
    bounds
  },
  count_parameters = function(response) 1,
  parameter_option = "scale",
  parameter_label = "Scale",
  xgboost = xgboost_equivalent(
    "survival:aft",
    read = function(name, stored) {
      list(
        distribution = unname(time_distributions[stored$text("aft_loss_param", "aft_loss_distribution")]),
        scale = stored$numbers("aft_loss_param", "aft_loss_distribution_scale") %||% NA
      )
    },
    write = function(options, parameters, response) {
      distribution <- names(which(time_distributions == options$distribution))
      list(aft_loss_param = list(aft_loss_distribution = distribution, aft_loss_distribution_scale = parameters))
    }
  )
)
