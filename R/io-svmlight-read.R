#' Read a LIBSVM, SVMlight or LETOR file
#'
#' Each line is `label qid:id index:value ... # comment`, where `qid` and the comment are optional. A column that a line
#' omits has the value 0, and the values `NULL`, `NA` and `nan` are missing. The file may be compressed with gzip, bzip2
#' or xz. If it has no `qid`, the number of rows in each query is read from the file `<file>.query`, if that exists. A
#' malformed line is an error, which gives the line number.
#' @param file A path.
#' @param columns A number of columns to pad `x` to with zeros. [predict()] does not need this.
#' @inheritParams histboost
#' @seealso [hb_write_svmlight()], [histboost-limits]
#' @returns A list of class `hb_svmlight`, usable as `x`, `validation` or `newdata`:
#'   * `x`: a `dgCMatrix` whose columns are named `f1`, `f2`, ... by the file's indices, from `f0` if it uses 0. It
#'     stores the zeros that the file writes out, which a model from [hb_read_xgboost()] tells from absent entries;
#'   * `y`: the labels;
#'   * `query`: the queries' ids, or `NULL`. They are integers if every id would print back unchanged, and
#'     otherwise text, so `007` stays `"007"`;
#'   * `doc`: what follows `docid =` in each comment, or else its first word if that tells each query's rows
#'     apart, as in RankLib's files; or `NULL`;
#'   * `comment`: the comments; or `NULL`.
#'
#'   It also acts as a table of its rows: `rows[i, ]` and `rows[i, j]` take some, [rbind()] joins files,
#'   `colnames(rows) <-` names the features, and [as.data.frame()] gives a dense copy.
#' @examples
#' file <- tempfile()
#' writeLines(c("2 qid:1 1:0.9 3:4 # docid = a", "0 qid:1 1:0.2 2:NULL # docid = b"), file)
#' hb_read_svmlight(file)
#' @export
hb_read_svmlight <- function(file, columns = NULL, threads = NULL) {
  require_argument(missing(file), "file")
  check_file(file)
  if (!is.null(columns)) {
    columns <- check_count(columns, "columns", from = 0L, to = limits[["columns"]])
  }
  rows <- parse_svmlight(file, columns %||% 0L, check_threads(threads))
  if (length(rows$labels) == 0) {
    abort("{.file {file}} has no rows.", "file")
  }
  found <- length(rows$offsets) - 1L
  width <- check_count(columns %||% found, "columns", from = found)
  # The slots are valid as built, and new() would read them all again to check.
  x <- methods::new("dgCMatrix")
  x@Dim <- c(length(rows$labels), width)
  x@Dimnames <- list(NULL, if (width > 0) sprintf("f%d", seq_len(width) + rows$first_index - 1L))
  x@p <- c(rows$offsets, rep(length(rows$rows), width - found))
  x@i <- rows$rows
  x@x <- rows$values
  comment <- if (length(rows$comments) > 0) bytes_as_utf8(rows$comments)
  query <- if (length(rows$query_ids) > 0) {
    rep(simplify_ids(bytes_as_utf8(rows$query_ids)), rows$query_rows)
  } else {
    read_query_sizes(file, nrow(x))
  }
  structure(
    list(x = x, y = rows$labels, query = query, doc = find_docs(comment, query), comment = comment),
    class = "hb_svmlight"
  )
}

parse_svmlight <- function(file, least_columns, threads) {
  parse <- function(input) {
    withCallingHandlers(
      engine_read_svmlight(input, least_columns, threads),
      `C++Error` = function(e) {
        abort(c("{.file {file}} cannot be read as SVMlight text.", x = "{conditionMessage(e)}"), "file")
      }
    )
  }
  if (is_plain_file(file)) parse(path.expand(file)) else read_pieces(file, parse)
}

# An id such as 007 must stay text, or it would no longer match the same id in other files.
simplify_ids <- function(ids) if (all(grepl("^(0|-?[1-9][0-9]{0,8})$", unique(ids)))) as.integer(ids) else ids

# RankLib's comments start with the id. A first word that repeats within a query must be something else.
find_docs <- function(comment, query) {
  pattern <- "^.*?\\bdocid\\s*=\\s*(\\S+).*$"
  has_doc <- grepl(pattern, comment, perl = TRUE)
  if (any(has_doc)) {
    return(replace(sub(pattern, "\\1", comment, perl = TRUE), !has_doc, NA))
  }
  words <- sub("^\\s*(\\S*).*$", "\\1", comment, perl = TRUE)
  if (
    length(query) > 0 &&
      length(words) > 0 &&
      all(nzchar(words) & !is.na(words)) &&
      !anyDuplicated(pair_keys(query, words))
  ) {
    words
  }
}

read_query_sizes <- function(file, rows) {
  names <- paste0(
    c(file, sub("[.](gz|bz2|xz)$", "", file)),
    rep(c(".query", ".query.gz", ".query.bz2", ".query.xz"), each = 2)
  )
  beside <- names[file.exists(names)][1]
  if (is.na(beside)) {
    return(NULL)
  }
  lines <- trimws(read_lines(beside))
  malformed <- which(!grepl("^[0-9]{0,9}$", lines))
  if (length(malformed) > 0) {
    abort("Line {malformed[1]} of {.file {beside}} must be the size of a query.", "file")
  }
  sizes <- as.double(lines[lines != ""])
  if (sum(sizes) != rows) {
    abort("The sizes in {.file {beside}} add up to {sum(sizes)}, but {.file {file}} has {rows} row{?s}.", "file")
  }
  rep(seq_along(sizes), sizes)
}
