# Small helpers for vectors and matrices.

# Converts an Arrow array to an R vector. Used for the response, weights and so on, and for the columns in a formula.
as_r_vector <- function(values) {
  if (inherits(values, "ArrowDatum")) {
    values <- as.vector(without_string_views(values))
  }
  # Without its package's methods, R would read the bits of these integers as doubles.
  if (inherits(values, "integer64") && !requireNamespace("bit64", quietly = TRUE)) {
    abort("Values of class {.cls integer64} need the package {.pkg bit64}. Install it.", "type")
  }
  values
}

# Arrow's R package can cast string_view columns, but cannot convert, filter or take from them.
without_string_views <- function(column) {
  type <- column$type
  if (inherits(type, "DictionaryType") && type$value_type$ToString() == "string_view") {
    column$cast(arrow::dictionary(type$index_type, arrow::utf8(), type$ordered))
  } else if (type$ToString() == "string_view") {
    column$cast(arrow::large_utf8())
  } else {
    column
  }
}

# anyNA() on a factor would first make a logical vector of the same length.
has_missing <- function(values) anyNA(if (is.factor(values)) unclass(values) else values)

pick_rows <- function(values, rows) if (is.matrix(values)) values[rows, , drop = FALSE] else values[rows]

# A factor keeps the order of its levels. Text is sorted the same way in every locale.
distinct_in_order <- function(values) {
  if (is.factor(values)) levels(droplevels(values)) else sort(unique(values), method = "radix")
}

is_numeric_matrix <- function(x) is.matrix(x) && (is.numeric(x) || is.logical(x))

# R tells NA from NaN by their bits, which can differ between the CPU and the GPU.
nan_to_na <- function(values) replace(values, is.na(values), NA_real_)

as_proportions <- function(amounts) if (isTRUE(sum(amounts) > 0)) amounts / sum(amounts) else amounts

drop_nulls <- function(values) values[!vapply(values, is.null, NA)]

# A form of `value` that is identical() between processes and sessions. Functions are compared by their code alone.
# Saved checkpoints depend on this form; deep_checksum() is stricter.
comparable <- function(value) {
  if (is.function(value) || is.language(value)) {
    with_plain_numbers(deparse(value))
  } else if (is.list(value)) {
    lapply(value, comparable)
  } else if (is.numeric(value)) {
    stats::setNames(as.double(value), names(value))
  } else {
    value
  }
}

# `values` are in column-major order.
as_named_columns <- function(values, names) {
  structure(values, dim = c(length(values) / length(names), length(names)), dimnames = list(NULL, names))
}

# The sum of `values` for each of the groups 1 to `count`. Other groups are ignored.
group_totals <- function(values, groups, count) {
  sums <- rowsum(values, as.integer(groups))
  c(sums, 0)[match(seq_len(count), as.integer(rownames(sums)), nomatch = length(sums) + 1)]
}

# Joins vectors, or arrays along their first dimension. The first one's other attributes are kept.
bind_rows <- function(...) {
  if (!is.array(..1)) {
    return(c(...))
  }
  joined <- do.call(rbind, lapply(list(...), matrix, ncol = prod(dim(..1)[-1])))
  `attributes<-`(joined, replace(attributes(..1), "dim", list(c(nrow(joined), dim(..1)[-1]))))
}

# The values numbered from 1, in the order in which they first appear.
numbered <- function(values) match(unclass(values), unique(unclass(values)))
