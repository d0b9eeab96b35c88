#' How much the trees use each feature
#'
#' Adds up the splits on each feature, over all trees and outputs. This describes the fit to the training rows, and
#' favours features with many distinct values. For the effect on other rows, see [hb_shap()].
#' @param fit A model from [histboost()].
#' @returns A data frame with a row for every column and derived predictor, by falling gain, which
#'   [plot()][plot.hb_importance] draws:
#'   * `feature`: its name;
#'   * `gain`, `cover`: the totals of those columns of [hb_trees()]. They are not rescaled;
#'   * `splits`: the number of splits on it.
#' @examples
#' hb_importance(histboost(mpg ~ ., mtcars, trees = 50))
#' @export
hb_importance <- function(fit) {
  require_argument(missing(fit), "fit")
  fit <- check_model(fit, "fit")
  forest <- fit$forest
  features <- shown_features(fit$features)$name
  is_split <- forest$feature >= 0
  feature <- shown_places(fit$features)[forest$feature[is_split] + 1L]
  total <- function(values) replace(numeric(length(features)), sort(unique(feature)), rowsum(values[is_split], feature))
  columns <- list(
    feature = features,
    gain = total(forest$gain),
    cover = total(forest$cover),
    splits = tabulate(feature, length(features))
  )
  ranking <- order(columns$splits == 0, -columns$gain, -columns$splits)
  structure(list2DF(lapply(columns, `[`, ranking)), class = c("hb_importance", "data.frame"))
}
