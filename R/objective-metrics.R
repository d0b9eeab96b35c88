# One record for each metric. The engine computes it, and says whether higher is better and whether it works by query.
# Each objective's record lists the metrics that suit it.

metric_records <- new.env(parent = emptyenv())

# * `is_defined(labels, response)`: whether the metric can be computed for these labels.
# * `check_labels(labels)`: raises an error for labels that are out of its range.
# * `default_cutoff`: the cut-off to use when it is an objective's default metric.
# * `bind(options, targets, response, last_value)`: for a metric computed in R, returns function(margins, parameters).
# * `only_in_fit`: whether it compares rounds, in which case hb_evaluate() cannot compute it.
# * `takes_propensities`: whether it adds up gains, so that clicks can be weighted in it.
new_metric_record <- function(
  is_defined = function(labels, response) TRUE,
  check_labels = function(labels) NULL,
  default_cutoff = NULL,
  bind = NULL,
  only_in_fit = FALSE,
  takes_propensities = FALSE
) {
  as.list(environment())
}

define_metric <- function(name, ...) metric_records[[name]] <- new_metric_record(...)

labels_vary <- function(labels, response) min(labels) < max(labels)

has_relevant_row <- function(labels, response) any(labels > 0)

has_ordered_pair <- function(labels, response) {
  if (isTRUE(response$is_times)) any(has_ended(labels)) && min(labels[, 2]) < max(labels[, 1]) else labels_vary(labels)
}

# A custom objective accepts any response, so AUC must check that it is binary.
check_binary_labels <- function(labels) check_range(labels, "y", "from 0 to 1 for AUC", 0, 1)

define_metric("rmse")
define_metric("mae")
define_metric("pinball")
define_metric("deviance")
define_metric("dispersion")
define_metric("crps")
define_metric("logloss")
define_metric("error")
define_metric("brier")
define_metric("auc", is_defined = labels_vary, check_labels = check_binary_labels)
define_metric("aucpr", is_defined = labels_vary, check_labels = check_binary_labels)
define_metric("gini", is_defined = labels_vary)
define_metric("concordance", is_defined = has_ordered_pair)
define_metric("ndcg", is_defined = has_relevant_row, takes_propensities = TRUE, default_cutoff = 10)
define_metric("map", is_defined = has_relevant_row)
define_metric("mrr", is_defined = has_relevant_row)
define_metric("precision", is_defined = has_relevant_row, takes_propensities = TRUE)
define_metric("recall", is_defined = has_relevant_row)
define_metric("err", is_defined = has_relevant_row)
define_metric("dcg", is_defined = has_relevant_row, takes_propensities = TRUE)
define_metric("success", is_defined = has_relevant_row)
define_metric("rbp", is_defined = has_relevant_row, takes_propensities = TRUE)

# A user's function has no record of its own.
metric_record <- function(measure) if (nzchar(measure)) metric_records[[measure]] else new_metric_record()

ranking_metrics <- function() {
  known <- engine_metrics()
  known$name[known$by_query]
}

# For survival models these need `times`, and are computed from the curves.
timed_metrics <- c("brier", "auc")

# The metrics that depend only on the order of the scores. They need one score for each row.
ordering_metrics <- function(response) if (response$outputs == 1) c("gini", "concordance", ranking_metrics())
