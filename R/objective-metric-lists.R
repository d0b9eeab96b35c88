# Reading a `metrics` argument. The result has a vector or list for each of these fields:
#
# * `name`, as in "ndcg@10"; its `measure`, "ndcg", which is "" for a user's function; and its `cutoff`, 10 or Inf.
# * `by_query` and `maximise`.
# * `fun`: the user's function, or NULL.

# Parses metric names. `measures` are those allowed, and `purpose` names the task in the error message.
# `also_by_query` names any that the engine does not compute.
parse_metrics <- function(metrics, measures, purpose, also_by_query = NULL) {
  if (!is.character(metrics) || length(metrics) == 0 || anyNA(metrics) || anyDuplicated(metrics)) {
    abort(
      c("{.arg metrics} must be distinct names, such as {.val {measures[1]}}.", x = "It is {describe(metrics)}."),
      "metric"
    )
  }
  metrics <- as.vector(metrics)
  measure <- sub("@[1-9][0-9]*$", "", metrics)
  known <- engine_metrics()
  by_query <- measure %in% c(known$name[known$by_query], also_by_query)
  unknown <- metrics[!measure %in% measures | (measure != metrics & !by_query)]
  if (length(unknown) > 0) {
    abort(
      c(
        "{.arg metrics} has {.val {unknown[1]}}, which is not a metric for {purpose}.",
        i = "Choose from {.val {measures}}.",
        i = if (any(measures %in% ranking_metrics())) "Ranking metrics take a cut-off from 1 up, as in {.val ndcg@10}."
      ),
      "metric"
    )
  }
  list(
    name = metrics,
    measure = measure,
    cutoff = as.double(ifelse(measure == metrics, "Inf", sub(".*@", "", metrics))),
    by_query = by_query,
    fun = vector("list", length(metrics)),
    maximise = measure %in% known$name[known$maximise]
  )
}

# Parses names, functions and results of hb_metric(). NULL selects the objective's default metric.
model_metrics <- function(metrics, response, in_fit = FALSE, has_times = FALSE) {
  measures <- Filter(function(one) in_fit || !metric_records[[one]]$only_in_fit, family_of(response)$metrics(response))
  if (family_of(response)$predicts == "survival") {
    check_timed_metrics(metrics, has_times)
    measures <- c(measures, timed_metrics)
  }
  metrics <- metrics %||% paste(c(measures[[1]], metric_records[[measures[[1]]]]$default_cutoff), collapse = "@")
  if (is.function(metrics) || inherits(metrics, "hb_metric")) {
    metrics <- list(metrics)
  }
  purpose <- paste("the", response$objective, "objective")
  if (!is.list(metrics) || length(metrics) == 0) {
    return(parse_metrics(metrics, measures, purpose))
  }
  parse_one <- function(metric, name) {
    if (is.function(metric)) {
      metric <- hb_metric(metric)
    }
    if (!inherits(metric, "hb_metric")) {
      return(parse_metrics(metric, measures, purpose))
    }
    list(
      name = if (nzchar(name)) name else "custom",
      measure = "",
      cutoff = Inf,
      by_query = takes_query(metric$fun),
      fun = list(metric$fun),
      maximise = metric$maximise
    )
  }
  parsed <- do.call(Map, c(list(c), Map(parse_one, unname(metrics), rlang::names2(metrics))))
  if (anyDuplicated(parsed$name)) {
    abort("{.arg metrics} must have distinct names. Name each function, as in {.code list(cost = f)}.", "metric")
  }
  parsed
}

check_timed_metrics <- function(metrics, has_times) {
  timed <- if (is.vector(metrics)) intersect(unlist(Filter(is.character, metrics)), timed_metrics)
  if (length(timed) > 0 && !has_times) {
    abort(
      c(
        "For survival, {.val {timed}} need{?s/} the times to judge at.",
        i = "Give {.arg times} to {.fn hb_evaluate}. Elsewhere, use {.val deviance} or {.val concordance}."
      ),
      "metric"
    )
  }
}

check_metric_labels <- function(metrics, labels) {
  for (measure in metrics$measure) {
    metric_record(measure)$check_labels(labels)
  }
}
