# Metric names, and which objectives each can judge.

metric_objectives <- list(
  rmse = c("squared", "logistic"),
  logloss = c("logistic", "softmax"),
  error = c("logistic", "softmax"),
  auc = "logistic",
  ndcg = c("lambdarank", "squared", "logistic"),
  map = c("lambdarank", "squared", "logistic")
)

ranking_families <- c("ndcg", "map")

default_metrics <- c(squared = "rmse", logistic = "logloss", softmax = "logloss", lambdarank = "ndcg@10")

parse_metrics <- function(metrics, families, purpose) {
  if (!is.character(metrics) || length(metrics) == 0 || anyNA(metrics) || anyDuplicated(metrics)) {
    abort(
      c("{.arg metrics} must be distinct names, such as {.val {families[1]}}.", x = "It is {describe(metrics)}."),
      "metric"
    )
  }
  metrics <- as.vector(metrics)
  family <- sub("@[1-9][0-9]*$", "", metrics)
  by_query <- family %in% ranking_families
  unknown <- metrics[!family %in% families | (family != metrics & !by_query)]
  if (length(unknown) > 0) {
    abort(
      c(
        "{.arg metrics} has {.val {unknown[1]}}, which is not a metric for {purpose}.",
        i = "Choose from {.val {families}}.",
        i = if (any(families %in% ranking_families)) "Ranking metrics take a cut-off from 1 up, as in {.val ndcg@10}."
      ),
      "metric"
    )
  }
  cutoff <- as.double(ifelse(family == metrics, "Inf", sub(".*@", "", metrics)))
  list(name = metrics, family = family, cutoff = cutoff, by_query = by_query)
}

model_metrics <- function(metrics, response) {
  objective <- response$objective
  families <- names(Filter(function(judged) objective %in% judged, metric_objectives))
  parse_metrics(metrics %||% default_metrics[[objective]], families, paste("the", objective, "objective"))
}

ranking_rules <- function(gain, ties, empty) {
  if (!(is.atomic(empty) && length(empty) == 1 && is.na(empty))) {
    empty <- check_number(empty, "empty", "a finite number or NA", is.finite)
  }
  list(
    gain = check_choice(gain, "gain", c("exponential", "linear")),
    ties = check_choice(ties, "ties", c("average", "first")),
    empty = as.double(empty)
  )
}

# Devices need not agree on a NaN's bits, by which R tells NA from NaN.
nan_to_na <- function(values) replace(values, is.na(values), NA_real_)
