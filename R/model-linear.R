# Linear terms, which a model keeps in `features$linear`: their `columns`, counted from 0; the `centres`; and a matrix
# of `slopes` with a column for each output. They enter a prediction as part of its offset.

is_whole_linear <- function(features, outputs) {
  linear <- features[["linear"]]
  is.null(linear) ||
    is.list(linear) &&
      all(linear$columns %in% (seq_along(features$name) - 1), is.finite(c(linear$centres, linear$slopes))) &&
      identical(dim(linear$slopes), c(length(linear$columns), outputs)) &&
      length(linear$centres) == length(linear$columns)
}

# Each linear column less its centre. A value that is missing or infinite counts as the centre.
centred_columns <- function(linear, source, where) {
  values <- engine(engine_read_columns(source, linear$columns, where))
  values <- values - rep(linear$centres, each = nrow(values))
  replace(values, !is.finite(values), 0)
}

# The sum of the terms for each output. The `centred` columns are a list of vectors, or of an export's steps.
linear_sums <- function(linear, centred) {
  lapply(seq_len(ncol(linear$slopes)), function(k) Reduce(`+`, Map(`*`, centred, linear$slopes[, k])))
}

# A matrix of rows by outputs, or NULL without linear terms.
linear_offset <- function(linear, source, where) {
  if (!is.null(linear)) {
    values <- centred_columns(linear, source, where)
    do.call(cbind, linear_sums(linear, lapply(seq_len(ncol(values)), function(j) values[, j])))
  }
}

add_offsets <- function(offset, more) if (is.null(offset) || is.null(more)) offset %||% more else offset + more

# Adds each row's terms to `values`, an array of rows by features by outputs whose features are those `used`.
with_linear_effects <- function(values, used, linear, centred) {
  for (j in seq_along(linear$columns)) {
    at <- match(linear$columns[[j]], used)
    values[, at, ] <- values[, at, ] + c(outer(centred[, j], rep_len(linear$slopes[j, ], dim(values)[[3]])))
  }
  values
}

# The features that the trees of so many rounds split on, or that have a linear term. They count from 0.
used_features <- function(forest, features, rounds = .Machine$integer.max) {
  sort(union(engine_used_features(forest, rounds), features[["linear"]]$columns))
}

# The columns that a prediction reads, counted from 1.
used_columns <- function(model) columns_behind(model$features, used_features(model$forest, model$features) + 1L)
