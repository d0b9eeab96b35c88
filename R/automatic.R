# Automatic mode: what is chosen when `trees` is not given.

# Judged queries are few and noisy, so many small steps on varied samples do best. Their metric wanders for long before
# it peaks, and an early peak is more often luck than overfitting.
ranking_settings <- function(rows, columns) {
  list(
    learning_rate = 0.04,
    depth = as.integer(min(max(round(log2(rows) / 2) - 2, 4), 8)),
    row_sample = 0.5,
    column_sample = min(max(12 / columns, 0.3), 1)
  )
}

automatic <- list(
  ranking_patience = 150L,
  least_ranking_rounds = 300L,
  most_rounds = 5000L,
  patience = 50L,
  fallback_rounds = 100L,
  folds = 5L,
  rows_for_one_fold = 20000
)

# Sets those of `chosen` that the caller has not.
with_settings <- function(job, chosen) {
  free <- setdiff(names(chosen), job$fixed)
  job$settings[free] <- chosen[free]
  job
}

with_automatic_settings <- function(job) {
  job$patience <- automatic$patience
  if (is.null(job$settings$trees) && job$response$objective %in% ranking_objectives) {
    job <- with_settings(job, ranking_settings(job$binned$rows, length(job$binned$features$name)))
    job$patience <- automatic$ranking_patience
    job$least_rounds <- if (!"learning_rate" %in% job$fixed) automatic$least_ranking_rounds
  }
  job
}

boost_automatically <- function(job, watch, patience) {
  least_rounds <- if (is.null(patience)) job$least_rounds
  patience <- patience %||% job$patience
  if (!is.null(watch$source)) {
    return(boost(job, automatic$most_rounds, watch, patience))
  }
  watches <- if (is.null(watch)) automatic_watches(job) else list(watch)
  if (length(watches) == 0) {
    return(boost(job, least_rounds %||% automatic$fallback_rounds))
  }
  # The folds and the final fit share the time equally.
  trial <- replace(job, "deadline", seconds_now() + seconds_left(job) * length(watches) / (length(watches) + 1))
  trial <- boost_folds(trial, automatic$most_rounds, watches, patience)
  model <- boost(job, max(trial$rounds - earlier_rounds(job), least_rounds))
  model$history <- whole_history(job, trial$history, "validation")
  model
}

automatic_watches <- function(job) {
  splits <- if (job$binned$rows < automatic$rows_for_one_fold) {
    split_folds(job, automatic$folds)
  } else {
    list(split_fraction(job, 1 / automatic$folds))
  }
  watches <- lapply(Filter(function(split) length(split$test) > 0, splits), watch_split, job)
  Filter(function(watch) can_judge(job$metrics, watch$targets$labels), watches)
}

can_judge <- function(metrics, labels) {
  if (is_times(labels)) {
    ended <- has_ended(labels)
    return(metrics$family[[1]] != "concordance" || any(ended) && min(labels[, 2]) < max(labels[, 1]))
  }
  needs_two <- metrics$family[[1]] %in% c("auc", "aucpr", "gini", "concordance")
  if (metrics$by_query[[1]]) any(labels > 0) else !needs_two || min(labels) < max(labels)
}
