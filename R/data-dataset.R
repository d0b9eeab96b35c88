# Arrow's datasets, and dplyr queries on them. Only one batch is in memory at a time.

#' @export
is_batched.Dataset <- function(x) TRUE

#' @export
is_batched.arrow_dplyr_query <- function(x) TRUE

#' @export
can_hold_response.Dataset <- function(x) TRUE

#' @export
can_hold_response.arrow_dplyr_query <- can_hold_response.Dataset

#' @export
as_table.Dataset <- function(x, name, wanted = NULL) refuse_dataset(name)

#' @export
as_table.arrow_dplyr_query <- as_table.Dataset

#' @export
as_columns.Dataset <- function(x, name) refuse_dataset(name)

#' @export
as_columns.arrow_dplyr_query <- as_columns.Dataset

refuse_dataset <- function(name) {
  abort(
    c(
      "{.arg {name}} cannot be an Arrow dataset here.",
      i = "To fit one, use {.code histboost(x, y = \"column\")} or {.fn hb_data}.",
      i = "Otherwise bring it into memory, with {.fn dplyr::compute}."
    ),
    "type"
  )
}

#' @export
for_each_batch.Dataset <- function(x, columns, name, visit) {
  query <- plain_query(x, name)
  reading <- function(code) attempt(code, paste0("Reading the Arrow dataset `", name, "`"), "dataset")
  scan <- function(data) reading(scan_table(data, query$columns[columns] %||% columns, query$filter %||% TRUE))
  stored <- reading(stored_columns(query, columns))
  next_batch <- reading(dataset_reader(query$dataset, stored))
  pool <- arrow::default_memory_pool()
  settled <- pool$bytes_allocated
  holds_too_much <- function() pool$bytes_allocated > settled + 4 * batch_cells
  visited <- FALSE
  while (!is.null(batch <- reading(next_batch()))) {
    visit(if (is.null(query$columns)) batch else scan(batch))
    visited <- TRUE
    batch <- NULL
    # R cannot tell how much memory Arrow's objects hold, so it would be slow to collect them.
    if (holds_too_much()) {
      gc(FALSE, full = FALSE)
    }
    if (holds_too_much()) {
      gc(FALSE)
      settled <- pool$bytes_allocated
    }
  }
  if (!visited) visit(scan(arrow::Table$create(schema = query$dataset$schema)))
}

#' @export
for_each_batch.arrow_dplyr_query <- for_each_batch.Dataset

# An Arrow table of those of these `columns` that a dataset has. Other data stay as they are.
collected <- function(x, columns, name) {
  if (!is_batched(x)) {
    return(x)
  }
  is_wanted <- as_utf8(names(x)) %in% as_utf8(columns)
  batches <- list()
  for_each_batch(x, names(x)[if (any(is_wanted)) is_wanted else 1], name, function(batch) {
    batches[[length(batches) + 1]] <<- arrow::as_arrow_table(batch)
  })
  do.call(arrow::concat_tables, batches)
}

# One column as a vector, or several as a matrix.
table_columns <- function(columns, table) {
  values <- lapply(rlang::set_names(columns), function(column) as_r_vector(table[[column]]))
  if (length(values) == 1) values[[1]] else do.call(cbind, values)
}

# The `dataset` under a query, and the query's `columns` and `filter` as expressions.
plain_query <- function(x, name) {
  if (!inherits(x, "arrow_dplyr_query")) {
    return(list(dataset = x))
  }
  steps <- names(Filter(length, unclass(x)))
  row_wise <- c(".data", "selected_columns", "filtered_rows", "group_by_vars", "drop_empty_groups")
  if (!all(steps %in% row_wise) || !inherits(x$.data, c("Dataset", "ArrowTabular"))) {
    abort(
      c(
        "{.arg {name}} can be read in batches only if it just selects, filters and mutates a dataset.",
        i = "Write it out with {.fn arrow::write_dataset}, or bring it into memory with {.fn dplyr::compute}."
      ),
      "type"
    )
  }
  list(dataset = x$.data, columns = x$selected_columns, filter = x$filtered_rows)
}

stored_columns <- function(query, columns) {
  if (is.null(query$columns)) {
    return(columns)
  }
  expressions <- c(query$columns[columns], if (!is.logical(query$filter)) list(query$filter))
  used <- unlist(lapply(expressions, function(expression) expression$field_names_in_expression()))
  if (length(used) > 0) unique(used) else names(query$dataset)[[1]]
}
