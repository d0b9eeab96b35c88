#' How much each feature matters
#'
#' `"gain"` adds up the splits on each feature, over all trees and outputs. That describes the fit to the training rows,
#' and favours features with many distinct values.
#'
#' `"permutation"` shuffles a column of `newdata`, and measures how much worse a metric gets. For a metric of queries it
#' shuffles within each query, so a column that is constant there has no importance. Columns that say the same thing
#' hide each other, so shuffle them together as one of the `groups`. The shuffles follow [set.seed()].
#' @param fit A model from [histboost()].
#' @param newdata,y,query,weights,offset,strata For `"permutation"`: held-out rows, as in [hb_evaluate()].
#' @param type `"gain"` or `"permutation"`.
#' @param groups A named list of columns to shuffle together. By default, each column alone.
#' @param metric One metric, as in [hb_evaluate()].
#' @param repeats The number of shuffles.
#' @inheritParams hb_evaluate
#' @returns A data frame, with the most important first, which [plot()][plot.hb_importance] draws. For `"gain"` it has a
#'   row for every column and derived predictor:
#'   * `feature`: its name;
#'   * `gain`, `cover`: the totals of those columns of [hb_trees()]. They are not rescaled;
#'   * `splits`: the number of splits on it.
#'
#'   For `"permutation"` it has each `feature` or group; the mean `change` in the metric, signed so that a worse one is
#'   positive; and its standard error `se` over the shuffles, which leaves out the luck of the rows.
#' @examples
#' fit <- histboost(stations ~ ., quakes[1:700, ], trees = 50)
#' hb_importance(fit)
#' hb_importance(fit, quakes[701:1000, ], "permutation", groups = list(place = c("lat", "long"), size = "mag"))
#' @export
hb_importance <- function(
  fit,
  newdata = NULL,
  type = "gain",
  ...,
  y = NULL,
  query = NULL,
  weights = NULL,
  offset = NULL,
  groups = NULL,
  metric = NULL,
  repeats = 5,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  strata = NULL
) {
  check_dots_empty(...)
  require_argument(missing(fit), "fit")
  newdata <- inner_rows(fit, newdata)
  fit <- check_model(fit, "fit")
  if (check_choice(type, "type", c("gain", "permutation")) == "gain") {
    unused <- setdiff(names(match.call())[-1], c("fit", "type", if (is.null(newdata)) "newdata"))
    if (length(unused) > 0) {
      abort("{.arg {unused}} {?is/are} only for {.code type = \"permutation\"}.", "argument")
    }
    return(gain_importance(fit))
  }
  require_argument(is.null(newdata), "newdata")
  metrics <- model_metrics(metric, fit$response)
  if (length(metrics$name) != 1) {
    abort("{.arg metric} must be one metric.", "metric")
  }
  given <- rlang::enquos(y = y, query = query, weights = weights, offset = offset, strata = strata)
  set <- evaluation_rows(fit, newdata, given, !missing(weights), metrics$by_query)
  where <- choose_device(device, threads, predict_cost(set$table, fit), set$table$home)
  permutation_importance(
    fit,
    set,
    metrics,
    read_groups(groups, fit$features),
    check_count(repeats, "repeats", from = 2L),
    where
  )
}

read_groups <- function(groups, features) {
  if (is.null(groups)) {
    return(as.list(stats::setNames(seq_along(features$name), features$name)))
  }
  if (
    !is.list(groups) ||
      !rlang::is_dictionaryish(groups) ||
      length(groups) == 0 ||
      !all(vapply(groups, is.character, NA))
  ) {
    abort("{.arg groups} must be a list of columns' names, with a distinct name for each group.", "argument")
  }
  lapply(groups, find_features, features, "groups")
}

permutation_importance <- function(fit, set, metrics, groups, repeats, where) {
  features <- fit$features
  targets <- as_targets(set, fit$response, metrics$by_query)
  in_kept_rows(set$kept, check_metric_labels(metrics, targets$labels))
  # Only the columns that the model reads are copied. The others all stand for a column of zeros.
  read <- used_columns(fit)
  values <- cbind(engine(engine_read_columns(set$source, read - 1L, where)), 0)
  picks <- match(seq_along(features$name), read, nomatch = ncol(values))
  loss <- function(values) {
    source <- c(matrix_source(values, level_counts(features), picks), list(derived = features$derived))
    value <- metric_values(fit, metrics, targets, score_rows(fit, source, targets$offset, where), where)
    if (metrics$maximise) -value else value
  }
  unshuffled <- loss(values)
  within <- targets$query %||% integer(nrow(values))
  changes <- vapply(seq_len(repeats), FUN.VALUE = numeric(length(groups)), function(shuffle) {
    rows <- replace(seq_along(within), order(within), order(within, stats::runif(length(within))))
    vapply(groups, FUN.VALUE = 0, function(group) {
      columns <- picks[intersect(group, read)]
      values[, columns] <- values[rows, columns]
      if (length(columns) == 0) 0 else loss(values) - unshuffled
    })
  })
  changes <- matrix(nan_to_na(changes), length(groups))
  columns <- list(feature = names(groups), change = rowMeans(changes), se = apply(changes, 1, standard_error))
  as_importance(columns, order(-columns$change), metric = metrics$name)
}
