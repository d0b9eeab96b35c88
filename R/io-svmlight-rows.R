# The result of hb_read_svmlight() as a table of rows. With one index, `$` and length() it is a list.

svmlight_fields <- c("y", "query", "doc", "comment")

#' @export
dim.hb_svmlight <- function(x) dim(x$x)

#' @export
dimnames.hb_svmlight <- function(x) dimnames(x$x)

#' @export
`dimnames<-.hb_svmlight` <- function(x, value) {
  names <- value[[2]]
  if (!is.character(names) || length(names) != ncol(x) || anyNA(names) || anyDuplicated(names)) {
    abort("The features need {ncol(x)} distinct name{?s}.", "column_names")
  }
  colnames(x$x) <- names
  x
}

#' @export
`[.hb_svmlight` <- function(x, i, j, ..., drop = FALSE) {
  if (nargs() - (!missing(drop)) < 3) {
    return(if (missing(i)) x else unclass(x)[i])
  }
  rows <- if (missing(i)) seq_len(nrow(x)) else picked(i, nrow(x), NULL, "row")
  columns <- if (missing(j)) seq_len(ncol(x)) else picked(j, ncol(x), colnames(x), "column")
  x$x <- x$x[rows, columns, drop = FALSE]
  x[svmlight_fields] <- lapply(unclass(x)[svmlight_fields], function(values) values[rows])
  x
}

picked <- function(index, count, names, what) {
  places <- attempt(stats::setNames(seq_len(count), names)[index], paste("Taking each", what), "argument")
  if (anyNA(places)) abort("An index is missing, or names a {what} that is not there.", "argument") else unname(places)
}

# nolint start: object_name_linter. The generic names the argument.
#' @export
rbind.hb_svmlight <- function(..., deparse.level = 1) {
  # nolint end
  parts <- unname(drop_nulls(list(...)))
  if (!all(vapply(parts, inherits, NA, "hb_svmlight"))) {
    abort("Only results of {.fn hb_read_svmlight} can be joined to one.", "type")
  }
  has_query <- vapply(parts, function(part) !is.null(part$query), NA)
  if (any(has_query) && !all(has_query)) {
    abort("Only some of the files have queries, so they cannot be joined.", "query")
  }
  joined <- lapply(rlang::set_names(svmlight_fields), function(field) {
    values <- lapply(parts, `[[`, field)
    if (any(lengths(values) > 0)) unlist(Map(function(own, part) own %||% rep(NA, nrow(part)), values, parts))
  })
  owner <- rep(seq_along(parts), vapply(parts, nrow, 0L))
  shared <- unique(joined$query[owner != owner[match(joined$query, joined$query)]])
  if (length(shared) > 0) {
    warn(
      c(
        "Several parts have the query {.val {shared[[1]]}}. Rows with the same id are now one query.",
        i = "If they are different queries, change each part's {.code $query} first."
      ),
      "shared_query"
    )
  }
  names <- joined_feature_names(lapply(parts, colnames))
  matrices <- lapply(parts, function(part) with_columns_named(part$x, names))
  structure(c(list(x = do.call(rbind, matrices)), joined), class = "hb_svmlight")
}

# A file leaves out the columns that are all zero, so files that are named by index may differ in width.
joined_feature_names <- function(names) {
  all <- unique(unlist(names))
  if (all(grepl("^f[0-9]+$", all))) {
    return(all[order(as.double(substring(all, 2)))])
  }
  if (any(lengths(names) != length(all))) {
    abort("The parts' features have different names. Name them after joining.", "column_names")
  }
  all
}

with_columns_named <- function(x, names) {
  entries <- Matrix::mat2triplet(x)
  columns <- match(colnames(x), names)[entries$j]
  Matrix::sparseMatrix(
    entries$i,
    columns,
    x = entries$x,
    dims = c(nrow(x), length(names)),
    dimnames = list(NULL, names)
  )
}

#' @export
as.data.frame.hb_svmlight <- function(x, ...) {
  fields <- drop_nulls(unclass(x)[c("y", "query", "doc")])
  features <- as.data.frame(as.matrix(x$x))
  list2DF(stats::setNames(c(fields, features), make.unique(c(names(fields), names(features)))), nrow(x))
}

#' @export
print.hb_svmlight <- function(x, ...) {
  queries <- if (!is.null(x$query)) cli::pluralize(" in {length(unique(x$query))} quer{?y/ies}")
  labels <- table(x$y)
  stored <- percent(length(x$x@x) / max(prod(dim(x)), 1))
  writeLines(c(
    paste0(cli::pluralize("SVMlight data: {nrow(x)} row{?s}"), queries),
    paste0(cli::pluralize("{ncol(x)} feature{?s}: "), toString(colnames(x), width = 50)),
    paste("Cells stored:", stored),
    paste(
      "Labels:",
      if (length(labels) > 8) {
        paste(signif(range(x$y, na.rm = TRUE), 4), collapse = " to ")
      } else {
        toString(paste0(names(labels), " (", labels, ")"))
      }
    ),
    paste("Fields:", toString(names(drop_nulls(unclass(x)))))
  ))
  invisible(x)
}
