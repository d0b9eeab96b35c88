# Binning a set of rows on a device.

# `work` has the number of `trees` and their `depth`, from which `device = "auto"` estimates the time.
bin_rows <- function(set, request, work) UseMethod("bin_rows")

#' @export
bin_rows.default <- function(set, request, work) {
  bins <- request$settings$bins
  where <- choose_place(request, training_cost(set$table, bins, work$trees, work$depth), set$table$home)
  features <- choose_features(request, set$table)
  source <- as_source(set$table, features, request$inputs$name)
  on.exit(if (is.null(returnValue())) engine_trim(where))
  new_binned(engine(engine_bin(source, bins, where)), set, features, bins, where, source)
}

choose_features <- function(request, table) UseMethod("choose_features")

#' @export
choose_features.default <- function(request, table) {
  features <- learn_features(table, request$inputs$name)
  note_suspect_text(features, table$rows, request$inputs$name, table$values)
  features
}

# The bins, with all that the set had besides its table. `source` is the unbinned predictors, if they are in memory.
new_binned <- function(pointer, set, features, bins, where, source = NULL) {
  own <- list(pointer = pointer, features = features, bins = bins, where = where, source = source, is_borrowed = FALSE)
  from_set <- rlang::set_names(c(
    "y",
    row_argument_names,
    "units",
    "recipe",
    "kept",
    "shard",
    "row_columns"
  ))
  rows <- as.integer(set$shard$all %||% set$table$rows)
  structure(c(own, list(rows = rows), lapply(from_set, function(field) set[[field]])), class = "hb_data")
}

# `result` is NULL if the fit failed. One that ends well leaves some memory with the process, for the next.
release_bins <- function(binned, result) {
  if (!binned$is_borrowed) {
    engine_release(binned$pointer)
    if (is.null(result)) engine_trim(binned$where)
  }
}

expected_work <- function(request, task) {
  list(
    trees = (request$settings$trees %||% 500) *
      as.double(task$response$outputs) *
      with_needed_bags(request$settings, task$response)$bags,
    depth = typical_depth(request$settings)
  )
}

training_cost <- function(table, bins, trees, depth) {
  entries <- table_entries(table)
  searched <- min(2^depth * table$width * bins, depth * entries)
  job_cost(
    cpu = entries * 15e-9 + trees * (depth * (entries * 0.5e-9 + table$rows * 15e-9) + searched * 8e-9),
    serial = trees * depth * min(entries * 5e-9, 150e-6),
    gpu = 2e-3 + entries * 1e-9 + trees * (depth * (35e-6 + entries * 1e-12) + searched * 2e-11)
  )
}
