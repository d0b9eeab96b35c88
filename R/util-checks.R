# Checks of single arguments. Each returns the value in the form that the rest of the package uses.

describe <- function(value) {
  if (is.atomic(value) && length(value) == 1 && !is.object(value)) {
    return(deparse(value))
  }
  if (is.null(value)) "NULL" else paste0("a <", class_name(value)[[1]], "> of length ", length(value))
}

# The class to show in messages. For a view, that is the class of the user's column.
class_name <- function(value) UseMethod("class_name")

#' @export
class_name.default <- function(value) class(value)

is_string <- function(value) is.character(value) && length(value) == 1 && !is.na(value)

is_number <- function(value) is.numeric(value) && length(value) == 1 && !is.na(value)

require_argument <- function(is_missing, name) {
  if (is_missing) abort("{.arg {name}} must be given.", "argument")
}

check_number <- function(value, name, wanted, is_valid) {
  if (!is_number(value) || !is_valid(as.double(value))) {
    abort(c("{.arg {name}} must be {wanted}.", x = "It is {describe(value)}."), "argument")
  }
  as.double(value)
}

check_count <- function(value, name, from = 1L, to = .Machine$integer.max) {
  wanted <- function() paste("a whole number from", from, if (to < .Machine$integer.max) paste("to", to) else "up")
  as.integer(check_number(value, name, wanted(), function(x) x == trunc(x) && x >= from && x <= to))
}

check_count_or_inf <- function(value, name) {
  check_number(value, name, "a whole number from 1 up, or Inf", function(x) x >= 1 && x == trunc(x))
}

check_flag <- function(value, name) {
  if (!isTRUE(value) && !isFALSE(value)) {
    abort(c("{.arg {name}} must be TRUE or FALSE.", x = "It is {describe(value)}."), "argument")
  }
  isTRUE(value)
}

check_choice <- function(value, name, choices) {
  if (!is_string(value) || !value %in% choices) {
    abort(c("{.arg {name}} must be one of {.val {choices}}.", x = "It is {describe(value)}."), "argument")
  }
  as.vector(value)
}

check_row_count <- function(values, name, rows) {
  if (!is.atomic(values) || is.null(values) || length(values) != rows) {
    abort(
      c(
        "{.arg {name}} must be a vector with one value for each of the {rows} row{?s}.",
        x = "It is {describe(values)}."
      ),
      "length"
    )
  }
}

check_range <- function(values, name, wanted, from = -.Machine$double.xmax, to = .Machine$double.xmax, threads = 1L) {
  ends <- engine_range(values, threads)
  any_bad <- ends[[1]] < from || ends[[2]] > to
  check_rows(any_bad, is.na(values) | values < from | values > to, values, name, wanted)
  values
}

as_numbers <- function(values, name) {
  values <- as_values(values, argument_label(name))
  if (!is.numeric(values) && !is.logical(values)) {
    abort(c("{.arg {name}} must be numeric.", x = "It is {describe(values)}."), "type")
  }
  as.double(values)
}

# Our name for each argument that other packages call something else. fit-synonyms.R fills it when the package is built.
argument_synonyms <- new.env(parent = emptyenv())

# How ours differs, for each of those that is not an exact equivalent; or what to do if we have none.
synonym_differences <- new.env(parent = emptyenv())

check_dots_empty <- function(...) {
  if (...length() == 0) {
    return(invisible())
  }
  name <- c(...names(), "")[[1]]
  if (is.na(name) || name == "") {
    abort(c("There are too many unnamed arguments.", i = "Name every argument after the data."), "argument")
  }
  ours <- argument_synonyms[[name]]
  difference <- synonym_differences[[name]]
  advice <- if (is.null(ours)) {
    if (is.null(difference)) "The help page lists the arguments."
  } else if (is.null(difference)) {
    "histboost calls it {.arg {ours}}."
  } else {
    "The nearest is {.arg {ours}}, which is not the same."
  }
  abort(c("There is no argument {.arg {name}}.", i = advice, i = difference), "argument")
}

check_user_function <- function(value, name, wanted) {
  arguments <- if (is.function(value)) names(formals(args(value)))
  if (length(arguments) < 2 && !"..." %in% arguments) {
    abort("{.arg {name}} must be a {.code {wanted}}, of two arguments.", "argument")
  }
  value
}
