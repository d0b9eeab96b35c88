# The forms of a response: a vector, a numeric matrix of several responses, or censored times.

as_response <- function(y, rows) {
  if (is.data.frame(y) && length(y) > 0) {
    y <- if (length(y) == 1) y[[1]] else response_matrix(y)
  }
  if (inherits(y, "Surv")) {
    y <- surv_bounds(y)
  }
  if (is_censored(y) && nrow(y) == rows) {
    return(y)
  }
  if (NCOL(y) > 1 && is_numeric_matrix(y) && nrow(y) == rows) {
    return(matrix(as.double(y), rows, ncol(y), dimnames = list(NULL, colnames(y))))
  }
  check_row_count(y, "y", rows)
  if (is.matrix(y)) {
    dim(y) <- NULL
  }
  y
}

response_matrix <- function(frame) {
  frame[] <- Map(function(column, name) as_values(column, column_label(name, "y")), frame, names(frame))
  as.matrix(frame)
}

is_labels <- function(y) is.factor(y) || is.character(y) || is.logical(y)
