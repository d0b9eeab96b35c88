# Targets are what the engine fits to or evaluates against: the encoded response, with weights, offsets and queries.

# Queries are passed only if the objective or a metric works `by_query`.
as_targets <- function(set, response, by_query, gain = "exponential", threads = 1L) {
  in_kept_rows(set$kept, encode_targets(as_model_rows(set, response), response, by_query, gain, threads))
}

# The set with its response in the form that the model predicts: in the model's unit, and with counts of successes and
# failures as a proportion that is weighted by the number of trials.
as_model_rows <- function(set, response) {
  for (field in intersect(c("y", if (!is.null(set$offset)) "offset"), names(set$units))) {
    set[[field]] <- convert_unit(set[[field]], set$units[[field]], response$units[[field]], argument_label(field))
  }
  set$units <- NULL
  if (is_binomial(set$y, family_of(response))) {
    trials <- rowSums(check_range(set$y, "y", "counts of successes and failures, finite and not negative", from = 0))
    if (total_count(set$shard$cluster, any(trials > 0)) == 0) {
      abort(c("The response has no successes and no failures.", i = "Give some rows with trials."), "response")
    }
    set$y <- replace(set$y[, 1] / trials, trials == 0, 0)
    set$weights <- (set$weights %||% 1) * trials
  }
  set
}

encode_targets <- function(set, response, by_query, gain, threads) {
  labels <- encode_response(set$y, response, threads)
  strata <- stratum_codes(set[["strata"]], response)
  if (!is.null(strata)) {
    labels <- with_strata(labels, strata)
  }
  if (by_query) {
    if (is.null(set$query)) {
      abort(c("Ranking needs {.arg query}.", i = "Pass the query that each row belongs to."), "query")
    }
    check_relevance(labels, "y")
  }
  list(
    y = set$y,
    labels = labels,
    weights = set$weights,
    offset = check_offset_outputs(set$offset, response),
    query = if (by_query) set$query,
    gains = if (by_query) row_gains(labels, gain)
  )
}

check_relevance <- function(values, name, threads = 1L) {
  check_range(values, name, "a relevance from 0 to 1,000", 0, 1000, threads)
}

# A single column of offsets is repeated for every output, unless the outputs are classes or one is a spread.
check_offset_outputs <- function(offset, response) {
  outputs <- response$outputs
  if (!is.null(offset) && has_spread(response)) {
    if (NCOL(offset) > 1 && !isTRUE(all(offset[, -1] == 0))) {
      abort("{.arg offset} must have one column, since it applies only to the mean.", "length")
    }
    return(cbind(as.matrix(offset)[, 1], numeric(NROW(offset))))
  }
  if (is.null(offset) || NCOL(offset) == outputs) {
    return(offset)
  }
  per_class <- family_of(response)$offset_per_class
  if (NCOL(offset) > 1 || per_class) {
    abort(
      c(
        "{.arg offset} must have {outputs} column{?s}, one for each of the model's outputs.",
        x = "It has {NCOL(offset)}.",
        i = if (per_class) "The same offset for every class would change no probability."
      ),
      "length"
    )
  }
  matrix(offset, length(offset), outputs)
}

# Each row's log exposure, or NULL if the targets have none.
log_exposures <- function(targets, response) {
  if (!is.null(targets$offset) && has_rates(response)) as.matrix(targets$offset)[, 1]
}

# The targets with what these metrics need besides.
evaluated_targets <- function(targets, metrics, response) {
  targets$log_exposure <- if ("gini" %in% metrics$measure) log_exposures(targets, response)
  targets
}

# Gradients are single-precision numbers. Within these bounds they neither overflow nor vanish.
check_gradient_range <- function(targets, objective, cluster = NULL) {
  weight <- max(gather_numbers(cluster, max(targets$weights %||% 1, 0)))
  labels <- representative_rows(cluster, targets$labels)
  spread <- objective_family(objective)$gradient_size(labels, objective_options(objective))
  sizes <- c(weight, if (spread > 0) spread * weight)
  if (any(sizes < 1e-30 | sizes > 1e30)) {
    abort(
      c(
        "The largest weight, alone and times the range of the response, must be from 1e-30 to 1e30.",
        x = "The range is {spread} and the largest weight {weight}.",
        i = "Rescale the response or {.arg weights}."
      ),
      "value"
    )
  }
}
