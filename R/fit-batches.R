# Binning data that are read a batch at a time, in two passes.

# The first pass reads `y`, `query` and the like, which the request gives as column names, and sketches the predictors.
sketch_rows <- function(x, request) {
  given <- dataset_row_columns(x, request$inputs$row_values)
  predictors <- names(x)[!names(x) %in% unlist(given)]
  # The processes' sketches are merged by position, so all must take the columns in one order.
  predictors <- predictors[order(match(predictors, gather(request$cluster, predictors)[[1]]))]
  where <- choose_place(request, job_cost(0, 0))
  first <- warning_once(sketch_dataset(x, predictors, given, request$settings$bins, where, request$cluster))
  check_limit(first$rows, "rows", "x")
  table <- new_table("batches", NULL, as.integer(first$rows), length(predictors), NULL)
  set <- keep_usable_rows(request, c(list(table = table), lapply(given, joined_columns, first$pieces)), "x")
  set$features <- continued_features(request, agree_on_features(request$cluster, first$features, first$blank, "x"))
  set$row_columns <- given
  set$first_pass <- c(first[c("sketch", "pieces", "checksums")], list(predictors = predictors, given = given))
  structure(set, class = "hb_sketched")
}

# The features to fit with, given those that the data have.
continued_features <- function(request, found) UseMethod("continued_features")

#' @export
continued_features.default <- function(request, found) found

# The second pass bins the predictors.
#' @export
bin_rows.hb_sketched <- function(set, request, work) {
  first <- set$first_pass
  bins <- request$settings$bins
  where <- choose_place(request, training_cost(set$table, bins, work$trees, work$depth))
  pointer <- engine(engine_room_for_rows(first$sketch, level_counts(set$features), set$table$rows, where))
  on.exit(if (is.null(returnValue())) engine_release(pointer))
  suppressWarnings(fill_bins(request$inputs$x, set$features, first, pointer, where), "histboost_warning_rounded")
  new_binned(pointer, set, set$features, bins, where)
}

dataset_row_columns <- function(x, given) {
  given <- drop_nulls(given)
  for (name in union("y", names(given))) {
    columns <- given[[name]]
    if (!is.character(columns) || length(columns) == 0 || length(columns) > 1 && !name %in% c("y", "offset")) {
      abort(
        c("With an Arrow dataset, {.arg {name}} must be the name of a column.", x = "It is {describe(columns)}."),
        "argument"
      )
    }
    picks <- match(as_utf8(columns), as_utf8(names(x)))
    if (anyNA(picks)) {
      abort(
        "{.arg {name}} names the column {.field {columns[is.na(picks)][1]}}, which {.arg x} lacks.",
        "column_missing"
      )
    }
    given[[name]] <- names(x)[picks]
  }
  given
}

# Returns the `sketch`, the `features`, which of them are `blank`, and the number of `rows`. `pieces` has an element for
# each batch, with the Arrow arrays of the columns that `given` names. So has `checksums`, for the predictors.
sketch_dataset <- function(x, predictors, given, bins, where, cluster) {
  sketch <- engine(engine_new_sketch(length(predictors), bins, where))
  row_columns <- unique(unlist(given))
  first_row <- rows_before(cluster, count_usable(x, given))
  found <- list(sketch = sketch, rows = 0, pieces = list(), checksums = list(), blank = rep(TRUE, length(predictors)))
  for_each_batch(x, c(predictors, row_columns), "x", function(batch) {
    table <- batch_table(batch, predictors, given)
    features <- learn_features(table, "x")
    found$features <<- if (is.null(found$features)) features else with_more_labels(found$features, features)
    source <- as_source(table, found$features, "x")
    engine(engine_sketch_batch(sketch, source, first_row))
    found$checksums[[length(found$checksums) + 1]] <<- batch_checksums(source, found$features, where)
    first_row <<- first_row + table$rows
    found$rows <<- found$rows + batch$num_rows
    found$blank <<- found$blank & blank_columns(table)
    found$pieces[[length(found$pieces) + 1]] <<- sapply(
      row_columns,
      function(one) copied(batch[[one]]),
      simplify = FALSE
    )
  })
  found
}

batch_checksums <- function(source, features, where) {
  stats::setNames(engine(engine_batch_checksums(source, features$detail, where$threads)), features$name)
}

# A slice of a batch would keep all of it in memory.
copied <- function(column) {
  if (column$length() == 0) {
    list(arrow::concat_arrays(type = column$type))
  } else {
    lapply(column$chunks, arrow::concat_arrays)
  }
}

chunked <- function(arrays) do.call(arrow::chunked_array, arrays)

joined_columns <- function(columns, pieces) {
  values <- lapply(columns, function(column) as_r_vector(chunked(unlist(lapply(pieces, `[[`, column)))))
  if (length(values) == 1) values[[1]] else do.call(cbind, stats::setNames(values, as_utf8(columns)))
}

usable_in_batch <- function(batch, given) {
  column <- function(name) as_r_vector(batch[[name]])
  weights <- if (!is.null(given$weights)) as_numbers(column(given$weights), "weights")
  labelled <- Reduce(`&`, lapply(given$y, function(name) !is.na(as.vector(as_values(column(name), "The response")))))
  labelled & (weights %||% 1) > 0 & !is.na(weights %||% 1)
}

count_usable <- function(x, given) {
  rows <- 0
  for_each_batch(x, unique(c(given$y, given$weights)), "x", function(batch) {
    rows <<- rows + sum(usable_in_batch(batch, given))
  })
  rows
}

batch_table <- function(batch, predictors, given) {
  if (length(predictors) == 0) {
    abort("{.arg x} has no columns to predict from.", "no_columns")
  }
  table <- as_table(viewed_frame(batch[predictors]), "x")
  usable <- usable_in_batch(batch, given)
  if (all(usable)) table else table_rows(table, usable)
}

# Each batch is compared with what the `first` pass read, since its cuts and responses would not suit any other rows.
fill_bins <- function(x, features, first, pointer, where) {
  first_row <- 0L
  done <- 0
  pieces <- first$pieces
  checked <- unique(c(first$given$y, first$given$weights))
  for_each_batch(x, c(first$predictors, checked), "x", function(batch) {
    done <<- done + 1
    is_same <- function(column) identical(as_r_vector(batch[[column]]), as_r_vector(chunked(pieces[[done]][[column]])))
    if (done > length(pieces) || !all(vapply(checked, is_same, NA))) {
      abort_changed_dataset()
    }
    table <- batch_table(batch, first$predictors, first$given)
    source <- withCallingHandlers(
      as_source(table, features, "x", "error"),
      histboost_error_unseen_level = function(e) abort_changed_dataset()
    )
    changed <- batch_checksums(source, features, where) != first$checksums[[done]][features$name]
    if (any(changed)) {
      abort_changed_dataset(features$name[changed][[1]])
    }
    engine(engine_bin_batch(pointer, source, first_row))
    first_row <<- first_row + table$rows
  })
  if (done < length(pieces)) abort_changed_dataset()
}

abort_changed_dataset <- function(column = NULL) {
  abort(
    c(
      "The rows of {.arg x} changed between its two readings.",
      x = if (!is.null(column)) "Column {.field {column}} has other values.",
      i = "Leave its files alone while they are read, and compute no column from random numbers or the clock."
    ),
    "dataset"
  )
}
