# The rows that are evaluated after each round. A watch has their `targets` and the name of their `set`, and either a
# `source` of their own, or the numbers of training `rows` that are held out, or neither for all the training rows.

watch_training <- function(job) {
  list(set = "train", targets = as_targets(job$binned, job$response, any(job$metrics$by_query)))
}

watch_held_out <- function(job, rows) {
  held_out <- lapply(unclass(job$binned)[c("y", "query", "weights", "offset")], pick_rows, rows)
  list(set = "validation", rows = rows, targets = as_targets(held_out, job$response, any(job$metrics$by_query)))
}

read_validation <- function(validation, model, job) {
  if (is.null(validation)) {
    return(NULL)
  }
  if (!is.list(validation) && !is_arrow_table(validation)) {
    return(watch_fraction(validation, job))
  }
  by_query <- any(job$metrics$by_query)
  given <- list()
  if (!is.data.frame(validation) && !is_arrow_table(validation) && !is_svmlight(validation)) {
    if (
      !all(c("x", "y") %in% names(validation)) || !all(names(validation) %in% c("x", "y", "query", "weights", "offset"))
    ) {
      abort(
        "A {.arg validation} list must have {.field x} and {.field y}, and may have query, weights and offset.",
        "argument"
      )
    }
    given <- Filter(Negate(is.null), validation[names(validation) != "x"])
    validation <- validation$x
  }
  set <- labelled_rows(model, validation, given, by_query, "validation")
  targets <- as_targets(set, model$response, by_query)
  targets$starts <- starting_margins(job, set$source, targets)
  list(set = "validation", source = set$source, targets = targets)
}

watch_fraction <- function(fraction, job) {
  wanted <- "a fraction between 0 and 1, a data frame or a list"
  fraction <- check_number(fraction, "validation", wanted, function(x) x > 0 && x < 1)
  units <- shuffled_units(job)
  taken <- pmin(pmax(round(fraction * units$peers), 1), units$peers - 1)
  rows <- which((units$place <= taken)[units$of_row])
  if (length(rows) == 0) {
    abort(c("There are too few rows or queries to hold any out.", i = "Leave out {.arg validation}."), "no_rows")
  }
  watch_held_out(job, rows)
}

automatic_watches <- function(job) {
  units <- shuffled_units(job)
  # The only unit of its kind always stays in training.
  fold <- ifelse(units$peers > 1, (units$place - 1L) %% automatic$folds, NA)
  folds <- seq_len(if (job$binned$rows < automatic$rows_for_one_fold) automatic$folds else 1L) - 1L
  rows <- Filter(length, lapply(folds, function(k) which(fold[units$of_row] == k)))
  Filter(function(watch) can_judge(job$metrics, watch$targets$labels), lapply(rows, watch_held_out, job = job))
}

can_judge <- function(metrics, labels) {
  if (metrics$by_query[[1]]) any(labels > 0) else metrics$family[[1]] != "auc" || any(labels > 0) && any(labels < 1)
}

# Units are held out whole: queries if there are any, else rows. Their strata are the classes, or whether a query has
# a relevant row. Gives each row's unit, and each unit's random place among the `peers` of its stratum.
shuffled_units <- function(job) {
  query <- job$binned$query
  labels <- job$targets$labels
  if (is.null(query)) {
    of_row <- seq_along(labels)
    stratum <- if (is.null(job$response$classes)) rep(1L, length(labels)) else as.integer(round(labels)) + 1L
  } else {
    of_row <- match(unclass(query), unique(unclass(query)))
    stratum <- (tabulate(of_row[labels > 0], max(of_row)) > 0) + 1L
  }
  sizes <- tabulate(stratum)
  place <- integer(length(stratum))
  place[order(stratum, engine_hold_out_draws(job$settings$seed, length(stratum)))] <- sequence(sizes)
  list(of_row = of_row, place = place, peers = sizes[stratum])
}
