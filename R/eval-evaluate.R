#' Evaluate a model on labelled rows
#'
#' Predicts, and computes the metrics on the device.
#'
#' | Metric | Objectives | Meaning |
#' | --- | --- | --- |
#' | `"rmse"`, `"mae"` | Numbers, logistic | Root mean squared, and mean absolute, error of the response. |
#' | `"pinball"` | quantile, absolute | The quantile loss, averaged over the quantiles. |
#' | `"deviance"` | squared, log links, classes | The mean of the unit deviances, as in [glm()]. |
#' | `"deviance"` | cox, aft, normal, negbin | -2 times the mean log likelihood, which is partial for Cox. |
#' | `"dispersion"` | poisson, gamma, tweedie | The mean squared Pearson residual. |
#' | `"crps"` | normal, negbin, poisson, gamma | Continuous ranked probability score: see [histboost-distributions]. |
#' | `"logloss"` | Classes | Mean negative log probability of the true class. |
#' | `"error"` | Classes | Fraction of rows whose most probable class is wrong. |
#' | `"brier"` | Classes | Mean squared error of the probability; for softmax and ordinal, summed over classes. |
#' | `"auc"` | logistic | Area under the ROC curve; ties count half. |
#' | `"brier"`, `"auc"` | cox, aft | The same for an event by each of `times`: see [histboost-survival]. |
#' | `"aucpr"` | logistic | Average precision: the area under the steps of precision against recall. |
#' | `"gini"` | One output | Gini index of the predicted order, divided by that of the best order. |
#' | `"concordance"` | One output | Harrell's C: the fraction of comparable pairs that are ordered correctly. |
#' | `"ndcg"`, `"map"`, `"mrr"` and the others of [hb_rank_metrics()] | One output | Means over queries. |
#'
#' Each is weighted, averages over several responses, and is `NA` where it is undefined, as AUC is for a single class.
#' Those of queries take a cut-off, as in `"ndcg@10"`. Under a log link with an offset, `"gini"` orders the rows by
#' their predicted rate and weights them by their exposure.
#'
#' @param fit A model from [histboost()].
#' @param newdata The rows, in any form that [predict.histboost()] takes.
#' @param y,query,weights,offset One value for each row. A formula fit finds them in `newdata` as it did in its training
#'   data, and looks there first for any that are given; `weights = NULL` evaluates without weights. With an Arrow
#'   dataset they name its columns. The columns that are needed are read into memory.
#' @param metrics Names from the table, or a list that also has functions: see [hb_metric()]. The default is the
#'   objective's own loss, or `"mae"` for Huber's, `"crps"` for `"normal"`, or `"ndcg@10"` for ranking.
#' @param position,propensity For clicks: where each row was shown, which has the bias that the model estimated; or its
#'   known chance of being looked at. They are used only if they are given here.
#' @param times For a survival model's `"brier"` and `"auc"`.
#' @param strata For a model that has them: each row's stratum. A formula fit finds them in `newdata`.
#' @inheritParams hb_rank_metrics
#' @inheritSection hb_rank_metrics Clicks
#' @returns A named numeric vector. With several `times` or causes, names are like `"brier@365"` or `"auc@365 death"`.
#' @examples
#' cars <- transform(mtcars, am = factor(am, labels = c("automatic", "manual")))
#' fit <- histboost(am ~ ., cars[1:24, ], trees = 10)
#' hb_evaluate(fit, cars[25:32, ], metrics = c("logloss", "error", "auc"))
#' @export
hb_evaluate <- function(
  fit,
  newdata,
  y = NULL,
  query = NULL,
  weights = NULL,
  offset = NULL,
  metrics = NULL,
  gain = "exponential",
  ties = "average",
  empty = NA,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  ...,
  max_grade = NULL,
  persistence = 0.9,
  position = NULL,
  propensity = NULL,
  least_propensity = 0,
  normalise = FALSE,
  times = NULL,
  strata = NULL
) {
  check_dots_empty(...)
  require_argument(missing(fit), "fit")
  require_argument(missing(newdata), "newdata")
  newdata <- inner_rows(fit, newdata)
  fit <- check_model(fit, "fit")
  metrics <- model_metrics(metrics, fit$response, has_times = !is.null(times))
  is_timed <- family_of(fit$response)$predicts == "survival" & metrics$measure %in% timed_metrics
  if (!is.null(times) && !any(is_timed)) {
    abort(
      "{.arg times} is only for a survival model's {.val {timed_metrics}}. Name those in {.arg metrics}.",
      "argument"
    )
  }
  all_metrics <- metrics
  metrics <- lapply(metrics, `[`, !is_timed)
  by_query <- any(metrics$by_query)
  given <- rlang::enquos(
    y = y,
    query = query,
    weights = weights,
    offset = offset,
    position = position,
    propensity = propensity,
    strata = strata
  )
  set <- evaluation_rows(fit, newdata, given, !missing(weights), by_query)
  targets <- as_targets(set, fit$response, by_query, check_gain(gain, allow_function = TRUE))
  in_kept_rows(set$kept, check_metric_labels(metrics, targets$labels))
  rules <- in_kept_rows(set$kept, ranking_rules(gain, ties, empty, max_grade, targets$labels, persistence))
  clicks <- in_kept_rows(
    set$kept,
    as_click_evaluation(targets, rules, metrics, set, fit$position_bias, least_propensity, normalise)
  )
  where <- choose_device(device, threads, predict_cost(set$table, fit), set$table$home)
  margins <- score_rows(fit, set$source, targets$offset, where)
  values <- vector("list", length(is_timed))
  if (!all(is_timed)) {
    found <- metric_values(fit, metrics, clicks$targets, margins, where, clicks$rules)
    values[!is_timed] <- Map(stats::setNames, found, metrics$name)
  }
  if (any(is_timed)) {
    values[is_timed] <- timed_values(
      fit,
      all_metrics$measure[is_timed],
      check_times(times),
      set,
      targets,
      margins,
      where
    )
  }
  unlist(values)
}

metric_values <- function(fit, metrics, targets, margins, where, rules = plain_rules()) {
  bound <- engine_metric_list(metrics, targets, fit$settings$objective, fit$response)
  targets <- evaluated_targets(targets, metrics, fit$response)
  nan_to_na(engine(engine_evaluate(targets, margins, model_objective(fit), bound, rules, where)))
}
