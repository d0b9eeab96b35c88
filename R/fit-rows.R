# The first steps of a fit: reading the training rows, and choosing the objective and metrics.

read_rows <- function(request) {
  if (is.null(request$inputs$formula)) {
    read_source_rows(request$inputs$x, request)
  } else {
    keep_usable_rows(request, read_formula_rows(request), "data")
  }
}

read_source_rows <- function(x, request) UseMethod("read_source_rows")

#' @export
read_source_rows.default <- function(x, request) {
  if (!is_batched(x)) {
    return(keep_usable_rows(request, read_xy(x, request$inputs$row_values), "x"))
  }
  set <- sketch_rows(x, request)
  note_suspect_text(set$features, set$table$rows, "x")
  set
}

read_formula_rows <- function(request) UseMethod("read_formula_rows")

#' @export
read_formula_rows.default <- function(request) {
  read_formula(request$inputs$formula, request$inputs$data, request$inputs$row_arguments)
}

# `fit` is a request or a problem.
keep_usable_rows <- function(fit, set, name) UseMethod("keep_usable_rows")

#' @export
keep_usable_rows.default <- function(fit, set, name) usable_rows(set, name)

# The `objective`, the `response` as the model will describe it, and the `metrics`.
read_task <- function(request, set) {
  response <- in_kept_rows(set$kept, read_response(request, set))
  objective <- request$settings$objective %||% response$objective
  metrics <- model_metrics(request$metrics, response, in_fit = TRUE)
  # This metric calls the objective.
  metrics$by_query[metrics$measure == "loss_change"] <- needs_query(objective)
  list(objective = objective, response = response, metrics = metrics)
}

read_response <- function(request, set) UseMethod("read_response")

#' @export
read_response.default <- function(request, set) {
  objective <- request$settings$objective
  are_classes <- !is.numeric(set$y) || !is.null(objective) && "classes" %in% objective_family(objective)$takes
  y <- representative_rows(request$cluster, set$y, are_classes)
  response <- learn_response(y, objective, request$positive, !is.null(set$query))
  response$units <- set$units
  response$strata <- learn_strata(set[["strata"]], response)
  response
}
