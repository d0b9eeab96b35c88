# The gain of each grade of relevance, and the other rules of ranking metrics.

# `max_grade` is checked against `relevance`.
ranking_rules <- function(gain, ties, empty, max_grade = NULL, relevance = NULL, persistence = 0.9) {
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
    retrieved = NULL,
    persistence = check_number(persistence, "persistence", "between 0 and 1", function(x) x > 0 && x < 1),
    weighs_clicks = FALSE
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

# NULL for exponential gains, which the engine computes.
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

# For metrics whose caller has no say in the rules.
plain_rules <- function() ranking_rules("exponential", "average", NA)
