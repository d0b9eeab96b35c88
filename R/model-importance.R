# The totals of each feature's splits. hb_importance() and summary() show them.

as_importance <- function(columns, ranking, ...) {
  structure(list2DF(lapply(columns, `[`, ranking)), ..., class = c("hb_importance", "data.frame"))
}

gain_importance <- function(fit) {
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
  as_importance(columns, ranking)
}
