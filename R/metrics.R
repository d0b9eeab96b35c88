# Metric names, and which objectives each can judge.

ranking_families <- c("ndcg", "map", "mrr", "precision", "recall", "err")

# The first is the default.
metric_families <- function(objective) {
  switch(
    objective,
    squared = c("rmse", ranking_families),
    logistic = c("logloss", "rmse", "error", "auc", ranking_families),
    softmax = c("logloss", "error"),
    ranking_families
  )
}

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
  families <- metric_families(response$objective)
  default <- if (response$objective %in% ranking_objectives) "ndcg@10" else families[[1]]
  parse_metrics(metrics %||% default, families, paste("the", response$objective, "objective"))
}

# `max_grade` is checked against `relevance`.
ranking_rules <- function(gain, ties, empty, max_grade = NULL, relevance = NULL) {
  if (!(is.atomic(empty) && length(empty) == 1 && is.na(empty))) {
    empty <- check_number(empty, "empty", "a finite number or NA", is.finite)
  }
  gain <- check_gain(gain, allow_function = TRUE)
  greatest_gain <- NA_real_
  if (!is.null(max_grade)) {
    max_grade <- check_number(max_grade, "max_grade", "from the highest grade to 1,000", function(x) {
      x >= max(relevance, 0) && x <= 1000
    })
    greatest_gain <- max(explicit_gains(c(max_grade, unique(relevance)), gain))
  }
  list(
    gain = gain,
    ties = check_choice(ties, "ties", c("average", "first")),
    empty = as.double(empty),
    greatest_gain = greatest_gain,
    retrieved = NULL
  )
}

check_gain <- function(gain, allow_function) {
  if (is.numeric(gain) && length(gain) > 0) {
    return(check_gain_values(gain))
  }
  if (!(allow_function && is.function(gain)) && !(is_string(gain) && gain %in% c("exponential", "linear"))) {
    abort(
      c(
        paste0(
          "{.arg gain} must be one of {.val exponential}, {.val linear}, ",
          if (allow_function) "a function of the grade, ",
          "or the gains of the grades 0, 1, 2, ..."
        ),
        x = "It is {describe(gain)}."
      ),
      "argument"
    )
  }
  if (is.function(gain)) gain else as.character(gain)
}

check_gain_values <- function(gains) check_range(as_numbers(gains, "gain"), "gain", "from 0 to 1e301", 0, 1.1e301)

explicit_gains <- function(grades, gain) row_gains(grades, gain) %||% (2^grades - 1)

# NULL for exponential gains, which the engine works out.
row_gains <- function(grades, gain) {
  if (is.function(gain)) {
    distinct <- unique(grades)
    gains <- attempt(gain(distinct), "Calling `gain`", "argument")
    check_row_count(gains, "gain(relevance)", length(distinct))
    return(check_gain_values(gains)[match(grades, distinct)])
  }
  if (is.numeric(gain)) {
    at <- match(grades, seq_along(gain) - 1)
    check_rows(
      anyNA(at),
      is.na(at),
      grades,
      "relevance",
      paste("a whole grade from 0 to", length(gain) - 1, "for which `gain` has a value")
    )
    return(gain[at])
  }
  if (gain == "linear") grades
}

# Devices need not agree on a NaN's bits, by which R tells NA from NaN.
nan_to_na <- function(values) replace(values, is.na(values), NA_real_)
