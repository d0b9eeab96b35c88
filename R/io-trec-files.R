#' Read and write TREC judgments and runs
#'
#' A line of judgments is `query iteration doc relevance`, and a line of a run is `query Q0 doc rank score tag`. Fields
#' are separated by spaces or tabs. Blank lines and lines that start with `#` are skipped, as is anything after a run's
#' tag. Ids are text, so `7`, `007` and `7.0` differ. Double quotes around every value of a column, as from
#' [write.table()], are removed. A malformed line, or a document listed twice for a query, is refused with its line
#' number. Files may be compressed with gzip, bzip2 or xz, and the writers compress a file whose name ends in `.gz`,
#' `.bz2` or `.xz`.
#'
#' Files of three columns are read too, with or without a header: BEIR's judgments, `query doc relevance`, and MS
#' MARCO's runs, `query doc rank`. Such a run gets minus the rank as its `score`.
#' @param file A path.
#' @param x For judgments, a data frame of `query`, `doc` and `relevance`, or the result of [hb_read_svmlight()]. For a
#'   run, a data frame of `query`, `doc` and `score`, such as the result of [hb_rank()]; without `rank`, the ranks
#'   follow the scores.
#' @param tag The run's name. By default it is the `tag` column of `x`, or else `"histboost"`.
#' @returns `hb_read_qrels()` gives a data frame of `query`, `doc` and `relevance`, and `hb_read_run()` one of `query`,
#'   `doc`, `rank`, `score` and `tag`. Ids are character. The writers give `file`, invisibly.
#' @inheritSection hb_write_svmlight Existing files
#' @seealso [hb_trec_eval()]
#' @examples
#' file <- tempfile()
#' hb_write_run(data.frame(query = 1, doc = c("a", "b"), score = c(0.2, 0.7)), file, tag = "trial")
#' readLines(file)
#' hb_read_run(file)
#' @name trec-files
NULL

#' @rdname trec-files
#' @export
hb_read_qrels <- function(file) {
  require_argument(missing(file), "file")
  fields <- read_fields(file, c("query", "iteration", "doc", "relevance"), c("query", "doc", "relevance"), FALSE)
  list2DF(list(query = fields$query, doc = fields$doc, relevance = field_numbers(fields, "relevance", file, is.finite)))
}

#' @rdname trec-files
#' @export
hb_read_run <- function(file) {
  require_argument(missing(file), "file")
  fields <- read_fields(file, c("query", "Q0", "doc", "rank", "score", "tag"), c("query", "doc", "rank"), TRUE)
  is_rank <- function(x) x == trunc(x) & abs(x) < 2^31
  rank <- as.integer(field_numbers(fields, "rank", file, is_rank))
  list2DF(list(
    query = fields$query,
    doc = fields$doc,
    rank = rank,
    score = if (is.null(fields$score)) -as.double(rank) else field_numbers(fields, "score", file, Negate(is.na)),
    tag = fields$tag %||% rep("run", length(rank))
  ))
}

#' @rdname trec-files
#' @export
hb_write_qrels <- function(x, file) {
  require_argument(missing(x), "x")
  require_argument(missing(file), "file")
  x <- as_judgments(x, "x")
  check_rows(
    any(x$relevance != trunc(x$relevance)),
    x$relevance != trunc(x$relevance),
    x$relevance,
    "x$relevance",
    "whole numbers, which are all that trec_eval reads"
  )
  write_lines(
    sprintf("%s 0 %s %.0f", field_texts(x$query, "x$query"), field_texts(x$doc, "x$doc"), x$relevance + 0),
    file
  )
}

#' @rdname trec-files
#' @export
hb_write_run <- function(x, file, tag = NULL) {
  require_argument(missing(x), "x")
  require_argument(missing(file), "file")
  run <- as_run(x, "x")
  if (!is.null(tag) && !is_string(tag)) {
    abort(c("{.arg tag} must be a string.", x = "It is {describe(tag)}."), "argument")
  }
  rank <- x[["rank"]] %||% stats::ave(-run$score, run$query, FUN = function(score) rank(score, ties.method = "first"))
  rank <- check_range(as_numbers(rank, "x$rank"), "x$rank", "finite")
  tag <- field_texts(id_texts(tag %||% x[["tag"]] %||% "histboost"), "tag")
  write_lines(
    sprintf(
      "%s Q0 %s %.0f %.17g %s",
      field_texts(run$query, "x$query"),
      field_texts(run$doc, "x$doc"),
      rank,
      run$score,
      tag
    ),
    file
  )
}

# A file whose lines all have three fields has the `short_names`.
read_fields <- function(file, names, short_names, allows_more) {
  check_file(file)
  lines <- trimws(read_lines(file), whitespace = "[ \t\ufeff]")
  line <- which(nzchar(lines) & !startsWith(lines, "#"))
  # Spreadsheet errors such as #N/A would otherwise be skipped as comments.
  spoilt <- grep("^#(N/A|[A-Z/0]+[!?])[ \t]", lines, perl = TRUE)
  if (length(spoilt) > 0) {
    abort("Line {spoilt[1]} of {.file {file}} has a spreadsheet's error where its query should be.", "file")
  }
  parts <- strsplit(lines[line], "[ \t]+", perl = TRUE)
  if (length(parts) > 0 && all(lengths(parts) == length(short_names))) {
    names <- short_names
    is_header <- seq_along(line) == 1 &
      grepl("^\"?(query|qid)", parts[[1]][[1]], ignore.case = TRUE) &
      !grepl("[0-9]", parts[[1]][[3]])
    parts <- parts[!is_header]
    line <- line[!is_header]
  }
  counts <- lengths(parts)
  odd <- which(counts < length(names) | !allows_more & counts > length(names))
  if (length(line) == 0) {
    abort("{.file {file}} has no rows.", "file")
  }
  if (length(odd) > 0) {
    abort(
      c(
        "Line {line[odd[1]]} of {.file {file}} has {counts[odd[1]]} field{?s}, and needs {.field {names}}.",
        i = "Fields are parted by blanks or tabs, and cannot contain any. Start a title or header with {.code #}."
      ),
      "file"
    )
  }
  all <- unlist(parts)
  fields <- lapply(stats::setNames(seq_along(names), names), function(k) unquoted(all[cumsum(counts) - counts + k]))
  twice <- anyDuplicated(pair_keys(fields$query, fields$doc))
  if (twice > 0) {
    abort(
      "Line {line[twice]} of {.file {file}} lists {.val {fields$doc[twice]}} again for its query. Keep one.",
      "file"
    )
  }
  c(fields, list(line = line))
}

unquoted <- function(texts) {
  if (all(startsWith(texts, '"') & endsWith(texts, '"'))) substr(texts, 2, nchar(texts) - 1) else texts
}

field_numbers <- function(fields, name, file, is_valid) {
  text <- fields[[name]]
  numbers <- suppressWarnings(as.double(replace(text, !engine_are_ascii(text), NA)))
  odd <- which(is.na(numbers) | !is_valid(numbers))
  if (length(odd) > 0) {
    abort("Line {fields$line[odd[1]]} of {.file {file}} has {.val {text[odd[1]]}} where its {name} should be.", "file")
  }
  numbers
}

# A number that identifies each pair of a query and a document.
pair_keys <- function(query, doc) match(query, query) * (length(doc) + 1) + match(doc, doc)

# `query` and `doc` as text, and the numeric column `value`.
as_documents <- function(x, value, name) {
  if (!is.list(x) || !all(c("query", "doc", value) %in% names(x))) {
    abort(
      c("{.arg {name}} must have the columns {.field {c('query', 'doc', value)}}.", x = "It is {describe(x)}."),
      "type"
    )
  }
  label <- function(column) paste0(name, "$", column)
  documents <- list()
  documents[[value]] <- check_range(
    as_numbers(x[[value]], label(value)),
    label(value),
    "free of missing values",
    -Inf,
    Inf
  )
  for (column in c("query", "doc")) {
    ids <- x[[column]]
    check_row_count(ids, label(column), length(documents[[value]]))
    check_rows(anyNA(ids), is.na(ids), ids, label(column), "an id for every row")
    documents[[column]] <- id_texts(ids)
  }
  twice <- duplicated(pair_keys(documents$query, documents$doc))
  check_rows(any(twice), twice, documents$doc, label("doc"), "distinct within each query")
  documents
}

# If hb_rank() was given no document ids, `doc` is all missing, and the row numbers are used instead.
as_run <- function(x, name) {
  if (is.data.frame(x) && !is.null(x[["row"]]) && all(is.na(x[["doc"]]))) {
    x$doc <- x$row
  }
  as_documents(x, "score", name)
}

as_judgments <- function(x, name) {
  judgments <- as_documents(
    if (inherits(x, "hb_svmlight")) list(query = x$query, doc = x$doc, relevance = x$y) else x,
    "relevance",
    name
  )
  check_range(judgments$relevance, paste0(name, "$relevance"), "finite and at most 1,000", to = 1000)
  judgments
}
