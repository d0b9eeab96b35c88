#' Evaluate a model on labelled rows
#'
#' Predicts, and computes the metrics on the device.
#'
#' | Metric | Objectives | Meaning |
#' | --- | --- | --- |
#' | `"rmse"` | squared, logistic | Root mean squared error of the response. |
#' | `"logloss"` | logistic, softmax | Mean negative log probability of the true class. |
#' | `"error"` | logistic, softmax | Share of rows whose likeliest class is wrong. |
#' | `"auc"` | logistic | Area under the ROC curve; ties count half. `NA` unless both classes occur. |
#' | `"ndcg"`, `"map"`, `"mrr"`, `"precision"`, `"recall"`, `"err"` | all but softmax | Means over queries of
#' [hb_rank_metrics()], with an optional `@k`. |
#'
#' @param fit A model from [histboost()].
#' @param newdata The rows, in any form that [predict.histboost()] takes.
#' @param y,query,weights,offset One value for each row. A formula fit finds them in `newdata` as it did in its training
#'   data, and looks there first for any that are given; `weights = NULL` evaluates without weights.
#' @param metrics Names from the table. The default is `"ndcg@10"`, `"logloss"` or `"rmse"`, by the objective.
#' @inheritParams hb_rank_metrics
#' @returns A named numeric vector.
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
  max_grade = NULL
) {
  check_dots_empty(...)
  require_argument(missing(fit), "fit")
  require_argument(missing(newdata), "newdata")
  check_model(fit, "fit")
  metrics <- model_metrics(metrics, fit$response)
  given <- if (!uses_recipe(fit, newdata)) {
    list(y = y, query = query, weights = weights, offset = offset)
  } else {
    quosures <- rlang::enquos(y = y, query = query, weights = weights, offset = offset)
    data <- as_formula_data(newdata, "newdata")
    Map(function(quosure, name) read_row_argument(quosure, name, data)$values, quosures, names(quosures))
  }
  given <- given[lengths(given) > 0 | (names(given) == "weights" & !missing(weights))]
  by_query <- any(metrics$by_query)
  set <- labelled_rows(fit, newdata, given, by_query, "newdata")
  targets <- as_targets(set, fit$response, by_query, check_gain(gain, allow_function = TRUE))
  rules <- ranking_rules(gain, ties, empty, max_grade, targets$labels)
  where <- choose_device(device, threads, predict_cost(set$table, fit), set$table$home)
  margins <- engine(engine_predict(fit$forest, set$source, fit$settings$trees, targets$offset, NULL, where))
  values <- engine(engine_evaluate(
    targets,
    margins,
    fit$response$outputs,
    fit$response$objective,
    metrics,
    rules,
    where
  ))
  stats::setNames(nan_to_na(values), metrics$name)
}
