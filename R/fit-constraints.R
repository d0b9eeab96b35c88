# `monotone`, `interactions` and `linear`: checked first for their form, and then against the data.

check_monotone <- function(value, name) {
  if (length(value) == 0) {
    return(NULL)
  }
  directions <- if (is.list(value) && all(lengths(value) == 1)) unlist(value) else value
  if (!is.numeric(directions) || !all(directions %in% -1:1) || anyDuplicated(names(directions))) {
    abort(
      c(
        "{.arg {name}} must give each column that it names -1, 0 or 1, as in {.code c(price = -1)}.",
        x = "It is {describe(value)}."
      ),
      "argument"
    )
  }
  stats::setNames(as.integer(directions), as_utf8(names(directions)))
}

check_interactions <- function(value, name) {
  if (is.null(value) || isFALSE(value)) {
    return(if (isFALSE(value)) FALSE)
  }
  if (!is.list(value) || length(value) == 0 || !all(vapply(value, is.character, NA))) {
    abort(
      c(
        "{.arg {name}} must be FALSE, or a list of groups of names, as in {.code list(c(\"a\", \"b\"), \"c\")}.",
        x = "It is {describe(value)}."
      ),
      "argument"
    )
  }
  lapply(unname(value), function(group) as_utf8(unname(group)))
}

find_features <- function(names, features, name) {
  found <- match_stored(names, features$name)
  if (anyNA(found)) {
    abort(
      c(
        "{.arg {name}} names {.val {names[is.na(found)][1]}}, which is not a predictor.",
        i = "Use the predictors' names, without backticks: {.val {utils::head(features$name, 8)}}."
      ),
      "column_missing"
    )
  }
  found
}

# In the engine's terms: a direction for each feature, or none; and groups of features counted from 0.
engine_constraints <- function(settings, features) {
  monotone <- settings$monotone
  directions <- integer(length(features$name))
  if (is.null(names(monotone)) && !is.null(monotone)) {
    if (features$named || length(monotone) != length(directions)) {
      abort("{.arg monotone} must have names, or a value for each column of a matrix that has none.", "argument")
    }
    names(monotone) <- features$name
  }
  directions[find_features(as.character(names(monotone)), features, "monotone")] <- as.integer(monotone)
  unordered <- features$name[directions != 0 & features$kind == "factor"]
  if (length(unordered) > 0) {
    abort(
      c("{.arg monotone} names {.field {unordered[1]}}, whose levels have no order.", i = "Make it an ordered factor."),
      "argument"
    )
  }
  # A feature in no group interacts with no other.
  groups <- if (isFALSE(settings$interactions)) list(character()) else settings$interactions
  list(
    monotone = if (any(directions != 0)) directions else integer(),
    interactions = lapply(groups, function(group) find_features(group, features, "interactions") - 1L)
  )
}

check_linear <- function(value, name) {
  if (length(value) == 0) {
    return(NULL)
  }
  if (!is.character(value) || anyNA(value) || anyDuplicated(value)) {
    abort(c("{.arg {name}} must be the distinct names of columns.", x = "It is {describe(value)}."), "argument")
  }
  as_utf8(as.vector(value))
}

# The columns that `linear` names, counted from 1.
linear_columns <- function(problem) {
  names <- problem$settings[["linear"]]
  if (is.null(names)) {
    return(integer())
  }
  features <- problem$binned$features
  columns <- find_features(names, features, "linear")
  with_levels <- names[features$kind[columns] %in% c("factor", "ordered")]
  if (length(with_levels) > 0) {
    abort("{.arg linear} takes numbers and dates, and {.field {with_levels[1]}} has levels.", "argument")
  }
  if (family_of(problem$response)$ranks) {
    abort(c("{.arg linear} is not for ranking objectives.", i = "Leave it out."), "argument")
  }
  if (is.null(problem$binned$source)) {
    abort(
      c(
        "{.arg linear} cannot use {.fn hb_data} or an Arrow dataset, which keep only bins.",
        i = "Pass the data as a data frame or a matrix."
      ),
      "argument"
    )
  }
  columns
}
