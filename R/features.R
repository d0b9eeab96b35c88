# What a model remembers of its columns, and how later data are matched to them.

# "other" is a type that cannot be a predictor.
column_kind <- function(column) {
  if (!is.object(column)) {
    return(switch(typeof(column), double = , integer = , logical = "number", character = "factor", "other"))
  }
  if (is.factor(column)) {
    return(if (is.ordered(column)) "ordered" else "factor")
  }
  times <- c("Date", "POSIXt", "difftime")
  time <- times[inherits(column, times, which = TRUE) > 0]
  if (length(time) > 0) time[[1]] else column_kind(unclass(column))
}

kind_names <- c(
  number = "numeric",
  factor = "a factor or character",
  ordered = "a factor or character",
  Date = "a Date",
  POSIXt = "a date-time",
  difftime = "a difftime"
)

levels_used <- function(column) engine_levels_used(column, nlevels(column))

# The labels that occur, in the order of their UTF-8 bytes, so that neither locale nor level order changes a model.
used_labels <- function(column) {
  labels <- if (is.factor(column)) {
    levels(column)[levels_used(column)]
  } else {
    unique(as.character(column))
  }
  sort(unique(enc2utf8(labels)), method = "radix")
}

learn_features <- function(table, name) {
  if (table$width == 0) {
    abort("{.arg {name}} has no columns to predict from.", "no_columns")
  }
  unusable <- table$names[is.na(table$names) | table$names == "" | duplicated(table$names)]
  if (length(unusable) > 0) {
    abort(
      c(
        "The columns of {.arg {name}} must have distinct names, or none.",
        x = "The name {.val {unusable[1]}} is empty or repeated.",
        i = "Rename them, for example with {.fn make.unique}."
      ),
      "column_names"
    )
  }
  features <- list(
    name = enc2utf8(table$names %||% paste0("V", seq_len(table$width))),
    named = !is.null(table$names),
    kind = rep("number", table$width),
    detail = vector("list", table$width)
  )
  if (!is.list(table$values)) {
    return(features)
  }
  other <- !engine_are_bare_numbers(table$values)
  features$kind[other] <- vapply(table$values[other], column_kind, "")
  for (j in which(features$kind != "number")) {
    features$detail[j] <- list(column_detail(table$values[[j]], features$kind[[j]], features$name[[j]], name))
  }
  features
}

# A factor's levels, or a duration's units.
column_detail <- function(column, kind, column_name, name) {
  switch(
    kind,
    factor = used_labels(column),
    ordered = enc2utf8(levels(column)[!is.na(levels(column))]),
    difftime = units(column),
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

# Where each feature lies in the table. With `pad`, a lacking column is NA, which the engine reads as zeros.
match_columns <- function(table, features, name, pad) {
  wanted <- features$name
  if (!features$named || is.null(table$names)) {
    if (table$width != length(wanted)) {
      abort(
        c(
          "{.arg {name}} must have {length(wanted)} column{?s}, as the training data did.",
          x = "It has {table$width}, and without names they are matched by position."
        ),
        "column_missing"
      )
    }
    return(seq_along(wanted))
  }
  if (identical(table$names, wanted)) {
    return(seq_along(wanted))
  }
  picks <- match(wanted, table$names)
  if (anyNA(picks) && !pad) {
    abort_lacking(wanted[is.na(picks)], name)
  }
  repeated <- intersect(wanted, table$names[duplicated(table$names)])
  if (length(repeated) > 0) {
    abort("{.arg {name}} has more than one column named {.field {repeated[1]}}. Keep one.", "column_names")
  }
  picks
}

abort_lacking <- function(lacking, name) {
  abort(
    c(
      "{.arg {name}} lacks {cli::qty(length(lacking))}the column{?s} {.field {utils::head(lacking, 10)}}.",
      i = "Add every column that the model was fitted with. One that is unknown may be all NA."
    ),
    "column_missing",
    column = lacking
  )
}

abort_changed_type <- function(features, j, found, name) {
  abort(
    c(
      "Column {.field {features$name[[j]]}} of {.arg {name}} must be {kind_names[[features$kind[[j]]]]}.",
      x = "It was so in training, but has class {.cls {found}}.",
      i = "Convert it, or refit with it as it is now."
    ),
    "column_type",
    column = features$name[[j]]
  )
}

# A column of labels as integer codes, the level that each code stands for, and the labels that the model lacks.
encode_labels <- function(column, levels) {
  if (!is.factor(column)) {
    column <- enc2utf8(as.character(column))
    codes <- match(column, levels)
    unseen <- if (anyNA(codes)) unique(column[is.na(codes) & !is.na(column)])
    return(list(values = codes, recode = seq_along(levels) - 1L, unseen = unseen))
  }
  labels <- enc2utf8(levels(column))
  recode <- match(labels, levels, nomatch = 0L) - 1L
  unknown <- recode < 0 & !is.na(labels)
  list(
    values = column,
    recode = recode,
    unseen = if (any(unknown)) labels[unknown & levels_used(column)]
  )
}

encode_column <- function(column, features, j, name) {
  kind <- features$kind[[j]]
  found <- column_kind(column)
  if (found == "other" || kind_names[[found]] != kind_names[[kind]]) {
    if (!is.atomic(column) || !all(is.na(column))) {
      abort_changed_type(features, j, class(column), name)
    }
    return(list(values = rep(NA_real_, length(column))))
  }
  if (inherits(column, "integer64")) {
    warn_if_rounded(column, features$name[[j]])
  }
  switch(
    kind,
    factor = ,
    ordered = encode_labels(column, features$detail[[j]]),
    POSIXt = list(values = as.POSIXct(column)),
    difftime = list(values = as.double(column, units = features$detail[[j]])),
    list(values = column)
  )
}

warn_if_rounded <- function(column, column_name) {
  if (requireNamespace("bit64", quietly = TRUE) && any(abs(column) > bit64::as.integer64(2^53), na.rm = TRUE)) {
    warn("Column {.field {column_name}} has integers beyond 2^53, which are rounded.", "rounded")
  }
}

report_unseen <- function(labels, unseen, name) {
  labels <- labels[lengths(labels) > 0]
  if (length(labels) == 0 || unseen == "missing") {
    return(invisible())
  }
  found <- c(
    "{.arg {name}} has levels that training did not see, in {.field {names(labels)}}.",
    x = "In {.field {names(labels)[1]}}: {.val {utils::head(labels[[1]], 5)}}."
  )
  if (unseen == "error") {
    abort(c(found, i = "Recode them, or use {.code unseen = \"missing\"}."), "unseen_level")
  }
  warn(c(found, i = "They count as missing."), "unseen_level")
}

# The table as the engine reads it, with the features' columns in their order. No column is copied unless its
# values must change.
as_source <- function(table, features, name, unseen = "warn", pad = FALSE) {
  picks <- match_columns(table, features, name, pad)
  if (!is.list(table$values)) {
    other <- which(features$kind != "number")
    if (length(other) > 0) {
      abort_changed_type(features, other[[1]], class(table$values), name)
    }
    return(list(rows = table$rows, values = table$values, picks = picks))
  }
  columns <- table$values[picks]
  recodes <- unseen_labels <- vector("list", length(columns))
  plain <- features$kind == "number" & engine_are_bare_numbers(columns)
  for (j in which(!plain)) {
    encoded <- encode_column(columns[[j]], features, j, name)
    columns[[j]] <- encoded$values
    recodes[j] <- list(encoded$recode)
    unseen_labels[j] <- list(encoded$unseen)
  }
  check_column_lengths(columns, table$rows, name)
  if (!all(plain)) {
    report_unseen(stats::setNames(unseen_labels, features$name), unseen, name)
  }
  levels <- rep(-1L, length(columns))
  is_factor <- features$kind == "factor"
  levels[is_factor] <- pmax.int(lengths(features$detail[is_factor]), 1L)
  list(rows = table$rows, values = columns, recodes = recodes, levels = levels)
}
