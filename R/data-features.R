# What a model remembers of its columns, and how later data are matched to them.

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
    name = table$names %||% paste0("V", seq_len(table$width)),
    named = !is.null(table$names),
    kind = rep("number", table$width),
    detail = vector("list", table$width)
  )
  learn_kinds(table, features, name)
}

# The index of each feature's column. It is NA for an all-zero column that the table omits; the engine reads zeros.
match_columns <- function(table, features, name) {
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
  if (anyNA(picks)) {
    picks[is.na(picks)] <- match(wanted[is.na(picks)], spell_bytes(table$names))
  }
  lacking <- wanted[is.na(picks)]
  if (isTRUE(table$omits_zero_columns)) {
    lacking <- grep("^f[0-9]+$", lacking, value = TRUE, invert = TRUE)
  }
  if (length(lacking) > 0) {
    abort_lacking(lacking, name)
  }
  repeated <- if (anyDuplicated(table$names)) intersect(wanted, table$names[duplicated(table$names)])
  if (length(repeated) > 0) {
    abort("{.arg {name}} has more than one column named {.field {repeated[1]}}. Keep one.", "column_names")
  }
  picks
}

abort_lacking <- function(lacking, name) {
  abort(
    c(
      "{.arg {name}} lacks {cli::qty(length(lacking))}the column{?s} {.field {utils::head(lacking, 10)}}.",
      i = "Add every column that the model was fitted with. If its values are unknown, fill it with NA."
    ),
    "column_missing",
    column = lacking
  )
}

# The table as the engine reads it, with the features' columns in their order. No column is copied unless its values
# must change.
as_source <- function(table, features, name, unseen = "warn") {
  source <- c(
    list(form = table$form, rows = table$all_rows %||% table$rows, kept = table$kept, derived = features$derived),
    encode_table(table, features, match_columns(table, features, name), name, unseen)
  )
  if (isTRUE(features$zero_is_missing)) with_missing_zeros(source, features, table$home) else source
}

# LightGBM takes any number up to this size for zero. It is 1e-35 in single precision.
largest_zero <- 13937966 * 2^-140

# For a model from LightGBM that was trained with `zero_as_missing`. The result is a dense copy.
with_missing_zeros <- function(source, features, home) {
  where <- choose_device(if (is.null(home)) "cpu" else "auto", 1L, NULL, home)
  values <- engine(engine_read_columns(source, seq_along(features$name) - 1L, where))
  is_numeric <- features$kind == "number"
  values[, is_numeric][which(abs(values[, is_numeric]) <= largest_zero)] <- NA
  matrix_source(values, level_counts(features))
}

# A table of numbers can supply only numeric features, and the `coded` ones, which are factors given as integer codes.
require_numeric_features <- function(table, features, name, coded = features$coded) {
  other <- setdiff(which(features$kind != "number"), coded)
  if (length(other) > 0) abort_changed_type(features, other[[1]], class(table$values), name)
}

# The number of levels of each feature, or -1 for one that is split at a threshold, as in `forest$levels`.
level_counts <- function(features) {
  levels <- rep(-1L, length(features$kind))
  is_factor <- features$kind == "factor"
  levels[is_factor] <- pmax.int(lengths(features$detail[is_factor]), 1L)
  levels
}

# Adds the levels in `more`, which describes the same columns in another batch or shard.
with_more_labels <- function(features, more) {
  for (j in which(features$kind %in% c("factor", "ordered") & more$kind == features$kind)) {
    labels <- union(features$detail[[j]], more$detail[[j]])
    check_limit(length(labels), "levels", features$name[[j]])
    features$detail[[j]] <- if (features$kind[[j]] == "factor") sort(labels, method = "radix") else labels
  }
  features
}


# The indices of the `wanted` columns in a named list.
find_columns <- function(data, wanted, name) {
  match_columns(list(names = names(data) %||% character()), list(name = wanted, named = TRUE), name)
}


# The engine needs the numbers of levels only if a table of numbers holds category codes.
coded_levels <- function(features) if (length(features$coded) > 0) list(levels = level_counts(features))

# A source from values that are already encoded, as engine_read_columns() gives them.
matrix_source <- function(values, levels, picks = seq_along(levels)) {
  list(form = "matrix", rows = nrow(values), kept = NULL, values = values, picks = picks, levels = levels)
}

# The source with only the rows at which the logical vector `rows` is TRUE.
source_rows <- function(source, rows) {
  if (all(rows)) source else replace(source, "kept", list((source$kept %||% (seq_along(rows) - 1L))[rows]))
}
