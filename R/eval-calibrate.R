#' Calibrate a model on rows that it was not fitted on
#'
#' Boosted models tend to be overconfident on new data. The correction depends on the objective.
#'
#' * **Intervals**, for one numeric response: `predict(interval = "prediction", level =)` then gives split-conformal
#'   intervals, which on average cover at least that fraction of similar rows. Their half-width is a quantile of the
#'   absolute errors on `newdata`, which under a log link or a fitted spread are scaled by the standard deviation. For a
#'   model of several quantiles, the pair whose coverage is nearest to `level` is widened or narrowed instead
#'   (conformalised quantile regression), so the width varies by row. A `level` needs at least `level / (1 - level)`
#'   rows. Weights are ignored. If every response is a whole number, so are the intervals' ends.
#' * **Probabilities**: the link is multiplied by a positive slope and each class gets a new intercept or threshold.
#'   These minimise the log loss, with a light penalty. The order of a two-class model's predictions stays the same.
#' * **Totals**, for `"poisson"`, `"gamma"`, `"tweedie"` and `"negbin"`: the predictions are scaled so that their
#'   weighted total on these rows is that of the response. The first two also get the dispersion for their
#'   [quantiles][histboost-distributions].
#'
#' The last two change the trees' values and the baseline, so they also apply to SHAP values and exported models.
#'
#' A small study need give up no rows. Pass the result of [hb_cv()] as `newdata`, and its out-of-fold predictions
#' calibrate a model that was fitted to all the rows with the same settings. The intervals then have no exact guarantee,
#' but tend to cover a little more than `level`, since each fold had fewer rows than the model.
#' @inheritParams hb_evaluate
#' @param newdata The rows, in any form that [predict.histboost()] takes; or the result of [hb_cv()].
#' @param y,weights,offset One value for each row. A formula fit finds them in `newdata`, as in [hb_evaluate()].
#' @param ... Must be empty.
#' @returns The model, calibrated. Adding rounds to it with `init` drops its intervals.
#' @references Lei, G'Sell, Rinaldo, Tibshirani and Wasserman (2018), Distribution-free predictive inference for
#'   regression. Romano, Patterson and Candes (2019), Conformalized quantile regression.
#' @examples
#' quantiles <- hb_objective("quantile", probs = c(0.05, 0.5, 0.95))
#' fit <- histboost(stations ~ ., quakes[1:600, ], objective = quantiles, trees = 80)
#' fit <- hb_calibrate(fit, quakes[601:900, ])
#' predict(fit, quakes[901:905, ], interval = "prediction", level = 0.9)
#'
#' validated <- hb_cv(mpg ~ ., mtcars, seed = 1, threads = 1)
#' hb_calibrate(histboost(mpg ~ ., mtcars, settings = validated$settings), validated)
#' @export
hb_calibrate <- function(
  fit,
  newdata,
  y = NULL,
  ...,
  weights = NULL,
  offset = NULL,
  device = getOption("histboost.device", "auto"),
  threads = NULL
) {
  check_dots_empty(...)
  require_argument(missing(fit), "fit")
  require_argument(missing(newdata), "newdata")
  wrapper <- fit
  fit <- check_model(fit, "fit")
  steps <- family_of(fit$response)$calibrations(fit$response)
  if (length(steps) == 0) {
    abort(
      "{.fn hb_calibrate} takes models of classes, counts, amounts or one number, and {.arg fit} is none of them.",
      "argument"
    )
  }
  given <- list(y = enquo(y), weights = enquo(weights), offset = enquo(offset))
  rows <- if (inherits(newdata, "hb_cv")) {
    folded_rows(fit, newdata, given)
  } else {
    scored_rows(fit, inner_rows(wrapper, newdata), given, !missing(weights), device, threads)
  }
  targets <- rows$targets
  margins <- matrix(rows$margins, ncol = fit$response$outputs)
  targets$weights <- targets$weights %||% rep(1, nrow(margins))
  if ("probabilities" %in% steps) {
    fit <- recalibrate_classes(fit, margins, targets)
  }
  if ("thresholds" %in% steps) {
    fit <- recalibrate_ordinal(fit, margins, targets)
  }
  margins <- margins + (targets$offset %||% 0)
  if ("totals" %in% steps) {
    shift <- balancing_shift(margins, targets)
    fit <- rescale_forest(fit, 1, shift)
    margins <- margins + rep(shift, each = nrow(margins))
  }
  response <- without_calibration(fit$response)
  if ("intervals" %in% steps) {
    response <- with_conformal_scores(fit, margins, targets$labels)
  }
  if ("dispersion" %in% steps) {
    response$dispersion <- pooled_dispersion(list(targets), list(margins), fit$settings$objective, response)
  }
  with_inner_model(
    wrapper,
    revise_model(fit, response = response, calibration = list(steps = steps, rows = nrow(margins)))
  )
}

# The rows' `targets`, and their `margins` without the offset.
scored_rows <- function(fit, newdata, given, has_weights, device, threads) {
  set <- evaluation_rows(fit, newdata, given, has_weights)
  where <- choose_device(device, threads, predict_cost(set$table, fit), set$table$home)
  list(targets = as_targets(set, fit$response, FALSE), margins = score_rows(fit, set$source, NULL, where))
}

balancing_shift <- function(margins, targets) {
  observed <- colSums(targets$weights * as.matrix(targets$labels))
  if (any(observed == 0)) {
    abort(
      c("The response in {.arg newdata} is all 0, so there is no total to match.", i = "Use more rows."),
      "response"
    )
  }
  # A spread has no total.
  means <- seq_along(observed)
  replace(numeric(ncol(margins)), means, log(observed / colSums(targets$weights * exp(margins[, means, drop = FALSE]))))
}

rescale_forest <- function(fit, slope, intercepts) {
  forest <- fit$forest
  forest$value <- slope * forest$value
  forest$baseline <- slope * forest$baseline + intercepts
  features <- fit$features
  if (!is.null(features[["linear"]])) {
    features$linear$slopes <- slope * features$linear$slopes
  }
  revise_model(fit, forest = forest, features = features)
}

# Minimises a loss, where evaluate(change) returns its `value` and `gradient`. The first parameter is the logarithm of
# the slope. The penalty keeps the parameters finite if the classes are separable. `curvature` approximates the diagonal
# of the hessian. Scaling by it stops the number of iterations from growing with the number of classes.
least_loss <- function(evaluate, curvature) {
  count <- length(curvature)
  penalty <- c(1, rep(0.01, count - 1))
  last <- NULL
  at <- function(change) {
    if (!identical(change, last$change)) {
      last <<- c(evaluate(change), list(change = change))
    }
    last
  }
  stats::optim(
    numeric(count),
    function(change) at(change)$value + sum(penalty * change^2) / 2,
    function(change) at(change)$gradient + penalty * change,
    method = "L-BFGS-B",
    lower = c(-10, rep(-30, count - 1)),
    upper = c(5, rep(30, count - 1)),
    control = list(factr = 1e3, maxit = 1000, lmm = 20, parscale = 1 / sqrt(curvature + penalty))
  )$par
}

recalibrate_classes <- function(fit, margins, targets) {
  weights <- targets$weights / mean(targets$weights)
  labels <- targets$labels
  is_binary <- ncol(margins) == 1
  totals <- if (is_binary) sum(weights * labels) else group_totals(weights, labels + 1, ncol(margins))
  if (if (is_binary) all(labels == 0) || all(labels == 1) else length(unique(labels)) < ncol(margins)) {
    abort(c("{.arg newdata} lacks one of the classes, so it cannot calibrate them.", i = "Use more rows."), "response")
  }
  rows <- seq_len(nrow(margins))
  # The weighted sum of each row's value for its own class.
  observed <- function(values) sum(weights * if (is_binary) labels * values else values[cbind(rows, labels + 1)])
  evaluate <- function(change) {
    slope <- exp(change[[1]])
    link <- slope * margins + rep(change[-1], each = nrow(margins)) + (targets$offset %||% 0)
    top <- if (is_binary) pmax(link[, 1], 0) else link[cbind(rows, max.col(link, "first"))]
    odds <- exp(link - top)
    total <- rowSums(odds) + if (is_binary) exp(-top) else 0
    expected <- odds * (weights / total)
    list(
      value = sum(weights * (top + log(total))) - observed(link),
      gradient = c(slope * (sum(expected * margins) - observed(margins)), colSums(expected) - totals)
    )
  }
  change <- least_loss(evaluate, c(nrow(margins), totals))
  rescale_forest(fit, exp(change[[1]]), change[-1])
}

# After the slope, the parameters are a shift in the first threshold and the log of a multiplier for each gap.
recalibrate_ordinal <- function(fit, margins, targets) {
  weights <- targets$weights / mean(targets$weights)
  classes <- as.integer(targets$labels) + 1L
  before <- parameters_at(fit$response, fit$settings$trees)
  thresholds <- function(change, from = before) cumsum(c(from[[1]] + change[[2]], diff(from) * exp(change[-(1:2)])))
  evaluate <- function(change) {
    scaled <- exp(change[[1]]) * margins[, 1]
    cuts <- thresholds(change)
    losses <- function(cuts) {
      objective <- engine_objective(fit$settings$objective, fit$response, cuts)
      -weights * engine_log_probabilities(scaled + (targets$offset %||% 0), classes, objective)
    }
    slopes <- threshold_slopes(losses, cuts, classes)
    from_each <- rev(cumsum(rev(slopes$by_threshold)))
    # Raising a row's link is the same as lowering both of its thresholds.
    list(value = sum(losses(cuts)), gradient = c(-sum(slopes$by_row * scaled), c(1, diff(cuts)) * from_each))
  }
  totals <- group_totals(weights, classes, length(before))
  change <- least_loss(evaluate, c(length(classes), length(classes), totals[-1]))
  response <- fit$response
  response$parameters[] <- apply(response$parameters, 2, thresholds, change = change)
  rescale_forest(revise_model(fit, response = response), exp(change[[1]]), 0)
}

# The derivatives of each row's loss in the thresholds, summed by threshold and by row. A row depends on one odd and one
# even threshold, so two central differences give them all, however many classes there are.
threshold_slopes <- function(losses, cuts, classes) {
  gaps <- diff(c(-Inf, cuts, Inf))
  steps <- pmax(1e-5 * pmin(gaps[-1], gaps[-length(gaps)], 1), .Machine$double.xmin)
  slopes <- list(by_threshold = 0, by_row = 0)
  for (parity in 0:1) {
    moves <- steps * (seq_along(cuts) %% 2 == parity)
    moved <- classes - (classes %% 2 != parity)
    slope <- (losses(cuts + moves) - losses(cuts - moves)) / (2 * c(1, steps, 1)[moved + 1])
    slopes <- Map(`+`, slopes, list(group_totals(slope, moved, length(cuts)), slope))
  }
  slopes
}
