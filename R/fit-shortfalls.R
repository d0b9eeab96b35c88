# Telling the user when a fit did less than was asked, or is probably not what was meant.

# `run` has the `rounds` kept, their `forest`, and whether it `timed_out`.
warn_of_shortfalls <- function(problem, plan, run) {
  added <- run$rounds - problem$start$rounds
  if (run$timed_out) {
    warn(
      c(
        "{.arg time_limit} stopped the fit after {added} round{?s}.",
        i = "Allow more time, or raise {.arg learning_rate}."
      ),
      "time_limit"
    )
  } else if (plan$timed_out) {
    warn(
      c("{.arg time_limit} cut short the search for settings.", i = "More time may give a better model."),
      "time_limit"
    )
  }
  if (added == 0) {
    return(inform("No new round improved on {.arg init}, so none was kept."))
  }
  forest <- run$forest
  roots <- forest$root[forest$round >= problem$start$rounds] + 1L
  if (all(forest$feature[roots] < 0)) {
    reason <- why_no_split(problem, plan$settings, max(forest$cover[roots]))
    warn(c("The fit grew no split, so it learnt nothing from the predictors.", reason), "no_splits")
  }
}

# `cover` is the largest sum of hessians at a root.
why_no_split <- function(problem, settings, cover) {
  labels <- problem$targets$labels
  if (!engine_features_vary(problem$binned$pointer)) {
    return(c(x = "Every predictor is constant."))
  }
  if (NROW(unique(representative_rows(problem$cluster, labels))) == 1) {
    return(c(x = "The response is constant."))
  }
  query <- problem$targets$query
  if (!is.null(query) && total_count(problem$cluster, any(labels != labels[match(query, query)])) == 0) {
    return(c(x = "No query has rows of different relevance."))
  }
  if (cover < 2 * settings$min_leaf_weight) {
    return(c(
      x = sprintf(
        "The rows' hessians add up to %s, which is too little for two leaves with {.code min_leaf_weight = %s}.",
        signif(cover, 3),
        signif(settings$min_leaf_weight, 3)
      ),
      i = paste0(
        "Lower {.arg min_leaf_weight}",
        if (!is.null(problem$targets$weights)) ", or scale {.arg weights} up",
        "."
      )
    ))
  }
  limits <- c(
    names(Filter(function(value) value > 0, settings[c("min_gain", "l1", "min_leaf_weight", "l2")])),
    names(drop_nulls(settings["monotone"])),
    names(Filter(function(value) value < 1, settings[c("row_sample", "column_sample", "node_sample")]))
  )
  c(
    x = "No split that the settings allow lowers the loss.",
    i = if (length(limits) > 0) paste0("These settings limit the splits: ", toString(sprintf("{.arg %s}", limits)), ".")
  )
}

warn_of_no_holdout <- function(problem, had_rows) {
  binned <- problem$binned
  reason <- if (had_rows) {
    "The metric {.val {problem$metrics$name[[1]]}} is undefined on every set of rows that could be held out."
  } else if (is.null(binned$time)) {
    "There are too few {c(row = 'rows', query = 'queries', group = 'groups')[[holdout_unit(binned)]]}."
  } else if (has_larger_units(binned)) {
    "Groups and queries are held out whole, by their latest {.arg time}, and too many of them end at the same time."
  } else {
    "There are too few distinct values of {.arg time}."
  }
  warn(
    c(
      "Automatic mode could hold no rows out, so its settings and number of rounds are untested.",
      x = reason,
      i = "Give {.arg validation} data or {.arg trees}, or change how rows are held out."
    ),
    "no_holdout"
  )
}

# Rows that are held out at random lie between training rows, so they say little about the future.
hint_at_time <- function(problem, watches) {
  features <- problem$binned$features
  dates <- features$name[features$kind %in% c("Date", "POSIXt")]
  if (length(dates) > 0 && identical(describe_holdout(problem, watches)$by, "row") && is_first(problem$cluster)) {
    inform(c(
      "Rows are held out at random, though {.field {dates[1]}} is a date.",
      i = "To forecast, give it as {.arg time} too, so that the latest rows are held out."
    ))
  }
}

# Exposure enters a model of counts as a log offset, which an identity link just adds to the prediction.
hint_at_counts <- function(set, response) {
  if (is.null(set$offset) || family_of(response)$predicts != "mean" || has_rates(response)) {
    return(invisible())
  }
  y <- set$y
  if (is.numeric(y) && length(y) > 0 && min(y) >= 0 && all(y == trunc(y)) && is_log_offset(set)) {
    inform(c(
      "The response looks like counts with a log offset, but {.val {response$objective}} loss has no log link.",
      i = "For rates, use {.code objective = \"poisson\"}."
    ))
  }
}

# Without a formula to show it, an offset is taken for a logarithm unless it could be a prediction of the response.
is_log_offset <- function(set) {
  terms <- c(set$recipe$offsets, list(set$recipe$row_arguments$offset))
  functions <- unlist(lapply(terms, function(kept) all.names(kept$expression)))
  any(c("log", "log1p") %in% functions) || min(set$offset) < 0 || abs(mean(set$offset) - mean(set$y)) > mean(set$y) / 2
}
