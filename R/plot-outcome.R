# What plots of actual against expected outcomes compare, and how sure a group's actual outcome is.

# `expected` is the matrix of predictions, `name` is the quantity that they predict, and `on_response_scale` says
# whether they are comparable with the response. With an exposure they are rates: each row's `exposure` divides them,
# and multiplies its weight to give its `volume`. observe(rows, output, proportions) returns a group's actual value and
# the ends of its error bar, given the rows' volumes scaled to sum to 1.
describe_outcome <- function(fit, set, where, times = NULL) {
  response <- fit$response
  targets <- as_targets(set, response, by_query = FALSE)
  logs <- log_exposures(targets, response)
  # Leaving the exposure out, and not dividing by it, keeps equal rates equal.
  margins <- score_rows(fit, set$source, if (is.null(logs)) targets$offset, where)
  exposure <- exp(logs %||% 0)
  outcome <- if (isTRUE(response$is_times)) {
    survival_outcome(fit, targets$labels, margins, times, set[["strata"]])
  } else if (is.null(times)) {
    plain_outcome(fit, as.matrix(targets$labels) / exposure, margins, has_exposure = !is.null(logs))
  } else {
    abort("{.arg times} is only for survival models. Leave it out.", "argument")
  }
  volume_name <- if (!is.null(logs)) {
    "Exposure"
  } else if (!is.null(targets$weights)) {
    "Weight"
  } else {
    "Rows"
  }
  c(outcome, list(exposure = exposure, volume = row_volumes(targets, response), volume_name = volume_name))
}

plain_outcome <- function(fit, labels, margins, has_exposure) {
  response <- fit$response
  family <- family_of(response)
  parameters <- parameters_at(response, fit$settings$trees)
  expected <- as.matrix(response_predictions(margins, fit$settings$objective, response, parameters))
  on_response_scale <- family$predicts %in% c("mean", "quantile", "probability")
  probs <- family$quantile_levels(response)
  observe <- function(rows, k, proportions) {
    actual <- labels[rows, min(k, ncol(labels))]
    if (!is.null(response$classes)) {
      return(observed_fraction(if (ncol(expected) > 1) actual == k - 1 else actual, proportions))
    }
    # The error bar is computed from residuals, so that it excludes the variation that the model predicts.
    predicted <- if (on_response_scale) expected[rows, k] else 0
    errors <- actual - predicted
    sum(proportions * predicted) +
      if (is.null(probs)) observed_mean(errors, proportions) else observed_quantile(errors, proportions, probs[[k]])
  }
  name <- if (!is.null(response$classes)) {
    "share"
  } else if (is.null(probs)) {
    if (has_exposure) "rate" else "mean"
  } else {
    "quantile"
  }
  if (family$has_positive) {
    name <- paste0("share of \"", shorten(class_labels(response$classes)[[response$positive]], 30), "\"")
  }
  list(expected = expected, labels = labels, name = name, on_response_scale = on_response_scale, observe = observe)
}

observed_mean <- function(values, proportions) {
  mean <- sum(proportions * values)
  mean + c(0, -2, 2) * sqrt(sum((proportions * (values - mean))^2))
}

# Wilson's interval, which has a width even where no row, or every row, is of the class.
observed_fraction <- function(hits, proportions) {
  p <- min(sum(proportions * hits), 1)
  slack <- 4 * sum(proportions^2)
  c(p, (p + slack / 2 + c(-1, 1) * sqrt(slack * (p * (1 - p) + slack / 4))) / (1 + slack))
}

observed_quantile <- function(values, proportions, prob) {
  probs <- prob + c(0, -2, 2) * sqrt(prob * (1 - prob) * sum(proportions^2))
  unname(hb_quantile(values, pmin(pmax(probs, 0), 1), proportions, device = "cpu"))
}

survival_outcome <- function(fit, labels, margins, time, strata) {
  ended <- has_ended(labels)
  if (family_of(fit$response)$predicts != "survival" || !any(ended)) {
    abort("Actual survival needs a {.val cox} or {.val aft} model, and an event in {.arg newdata}.", "response")
  }
  # The default is an observed time, because survival is not identified inside a censoring interval.
  time <- time %||% stats::quantile(labels[ended, 2], 0.5, type = 1, names = FALSE)
  time <- check_number(time, "times", "one time from 0 up", function(x) x >= 0)
  has_causes <- fit$response$outputs > 1
  times <- as_surv(labels, fit$response$outputs)
  observe <- function(rows, k, proportions) {
    own <- times[rows] # nolint: object_usage_linter.
    weights <- proportions / sum(proportions^2)
    curve <- if (has_causes) {
      survival::survfit(own ~ 1, weights = weights, id = seq_along(rows), conf.type = "none")
    } else {
      survival::survfit(own ~ 1, weights = weights, robust = FALSE, conf.type = "none")
    }
    at <- summary(curve, times = time, extend = TRUE)
    error <- at$std.err[[k + has_causes]]
    pmin(
      pmax((if (has_causes) at$pstate[[k + 1]] else at$surv) + c(0, -2, 2) * if (is.finite(error)) error else 0, 0),
      1
    )
  }
  risks <- as_named_columns(c(predicted_risks(fit, margins, time, strata)), output_names(fit$response) %||% "")
  list(
    expected = if (has_causes) risks else 1 - risks,
    name = paste(if (has_causes) "incidence by" else "survival beyond", short_numbers(time)),
    on_response_scale = TRUE,
    observe = observe
  )
}

as_surv <- function(labels, causes) {
  ended <- has_ended(labels)
  status <- if (causes > 1) factor(event_causes(labels), 0:causes) else ended
  if (!is_censored_only_on_right(labels)) {
    survival::Surv(replace(labels[, 1], labels[, 1] == 0 & ended, NA), labels[, 2], type = "interval2")
  } else if (all(is.finite(entry_times(labels)))) {
    survival::Surv(entry_times(labels), labels[, 1], status)
  } else {
    survival::Surv(labels[, 1], status)
  }
}
