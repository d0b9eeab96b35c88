# Single columns: which kinds can be predictors, and how each becomes numbers for the engine.

# Converts a column to what a table holds: an R vector, or a view (see data-views.R).
as_column <- function(column) UseMethod("as_column")

#' @export
as_column.default <- function(column) column

# "other" is a type that cannot be a predictor.
column_kind <- function(column) {
  if (!is.object(column)) {
    return(type_kind(column))
  }
  if (is_view(column)) {
    return(column$kind)
  }
  if (is.factor(column)) {
    return(if (is.ordered(column)) "ordered" else "factor")
  }
  times <- c("Date", "POSIXt", "difftime")
  time <- times[inherits(column, times, which = TRUE) > 0]
  if (length(time) > 0) time[[1]] else type_kind(column)
}

type_kind <- function(column) {
  switch(typeof(column), double = , integer = , logical = "number", character = "factor", "other")
}

kind_names <- c(
  number = "numeric",
  factor = "a factor or character",
  ordered = "a factor or character",
  Date = "a Date",
  POSIXt = "a date-time",
  difftime = "a difftime"
)

# A factor's levels, or the unit of a difftime or of a measurement.
column_detail <- function(column, kind, kept, column_name, name) {
  switch(
    kind,
    number = unit_of(column),
    factor = used_labels(as_values(column, column_label(column_name, name)), kept),
    ordered = ordered_labels(column),
    difftime = if (is_view(column)) "secs" else units(column),
    other = abort(
      c(
        "Column {.field {column_name}} of {.arg {name}} cannot be a predictor.",
        x = "It is {describe(column)}.",
        i = "Convert it to numbers or a factor, or leave it out."
      ),
      "column_type",
      column = column_name
    )
  )
}

abort_changed_type <- function(features, j, found, name) {
  abort(
    c(
      "Column {.field {features$name[[j]]}} of {.arg {name}} must be {kind_names[[features$kind[[j]]]]}.",
      x = "It had that type in training, but now has class {.cls {found}}.",
      i = "Convert it, or refit the model with the new type."
    ),
    "column_type",
    column = features$name[[j]]
  )
}

encode_column <- function(column, features, j, kept, name) {
  kind <- features$kind[[j]]
  if (is.object(column) && is.atomic(column) && !is.factor(column)) {
    is_span <- kind == "difftime" && inherits(column, time_span_classes)
    unit <- if (kind == "number") features$detail[[j]]
    column <- as_values(column, column_label(features$name[[j]], name), unit)
    column <- if (is_span) .difftime(column, "secs") else column
  }
  if (j %in% features$coded) {
    return(list(values = column_codes(column, features, j, name)))
  }
  found <- column_kind(column)
  if (found == "other" || kind_names[[found]] != kind_names[[kind]]) {
    if (!(if (is_view(column)) column$all_missing else is.atomic(column) && all(is.na(column)))) {
      abort_changed_type(features, j, class_name(column), name)
    }
    return(list(values = rep(NA_real_, length(column))))
  }
  if (kind %in% c("factor", "ordered")) {
    return(encode_labels(column, features$detail[[j]], kept, features$label_index[[j]]))
  }
  if (is_view(column) && kind == "difftime" && features$detail[[j]] != "secs") {
    column <- column$in_r()
  }
  values <- if (is_view(column)) {
    column$chunks
  } else {
    switch(kind, POSIXt = as.POSIXct(column), difftime = as.double(column, units = features$detail[[j]]), column)
  }
  if ((is_view(column) || inherits(column, "integer64")) && engine_is_rounded(values)) {
    warn("Column {.field {features$name[[j]]}} has integers beyond 2^53, which are rounded.", "rounded")
  }
  list(values = values)
}

# Converts the numbers from engine_read_columns() back to the type that the feature had in training.
decode_feature <- function(values, kind, detail) {
  switch(
    kind,
    factor = ,
    ordered = factor(detail[values + 1], detail, ordered = kind == "ordered"),
    Date = .Date(values),
    POSIXt = .POSIXct(values, "UTC"),
    difftime = .difftime(values, detail),
    values
  )
}

column_codes <- function(column, features, j, name) {
  # The order of an Arrow dictionary is arbitrary, so only numeric Arrow columns can serve as codes.
  if (is_view(column) && column$kind == "number" && !is.null(column$in_r)) {
    column <- column$in_r()
  }
  takes_factor <- !j %in% features$needs_codes
  is_codes <- is.atomic(column) &&
    (takes_factor && is.factor(column) || column_kind(column) == "number" || all(is.na(column)))
  if (!is_codes) {
    abort(
      c(
        paste0(
          "Column {.field {features$name[[j]]}} of {.arg {name}} must be ",
          if (takes_factor) "a factor or numeric codes." else "numeric codes."
        ),
        x = "It is {describe(column)}, and the imported model has no labels to match.",
        i = "Give the labels as the {.arg levels} of {.fn hb_read_xgboost} or {.fn hb_read_lightgbm}."
      ),
      "column_type",
      column = features$name[[j]]
    )
  }
  as_codes(if (is.factor(column)) as.integer(column) - 1 else as.double(column), features$detail[[j]])
}
