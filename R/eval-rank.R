#' The top rows of each query
#'
#' Scores the rows and sorts each query on the device. Rows of equal score keep their order.
#' @param fit A model from [histboost()] that gives one number for each row.
#' @param newdata The rows, in any form that [predict.histboost()] takes.
#' @param query,doc Each row's query and document id. In a data frame, or an Arrow table or dataset, they are looked up
#'   as in a formula fit: a bare name or a single string names a column. By default they come from the result of
#'   [hb_read_svmlight()], and `query` from where a formula fit found it.
#' @param k The maximum number of rows to return for each query, or `Inf` for all.
#' @inheritParams predict.histboost
#' @returns A data frame of `query`, in order of first appearance; `row`, in `newdata`; `doc`, or `NA` without ids;
#'   `rank`, from 1; and `score`. [hb_write_run()] and [hb_trec_eval()] accept it, and use the row numbers if there
#'   are no ids.
#' @examples
#' cars <- cbind(mtcars, model = rownames(mtcars))
#' fit <- histboost(gear ~ wt + drat, cars, query = cyl, trees = 20, min_leaf_weight = 0)
#' hb_rank(fit, cars, k = 2, doc = model)
#' @export
hb_rank <- function(
  fit,
  newdata,
  query = NULL,
  k = 10,
  doc = NULL,
  ...,
  offset = NULL,
  unseen = "warn",
  device = getOption("histboost.device", "auto"),
  threads = NULL
) {
  check_dots_empty(...)
  require_argument(missing(fit), "fit")
  require_argument(missing(newdata), "newdata")
  newdata <- inner_rows(fit, newdata)
  fit <- check_model(fit, "fit")
  if (fit$response$outputs > 1 && !has_spread(fit$response)) {
    abort("{.arg fit} gives several numbers for each row, and ranking needs one score.", "argument")
  }
  k <- check_count_or_inf(k, "k")
  named <- quoted_columns(list(rlang::enquo(query), rlang::enquo(doc)))
  newdata <- collected(newdata, c(model_columns(fit, newdata), named), "newdata")
  query <- found_row_values(fit, newdata, rlang::enquo(query), "query")
  doc <- found_row_values(fit, newdata, rlang::enquo(doc), "doc")
  require_argument(is.null(query), "query")
  score <- stats::predict(
    fit,
    newdata,
    type = if (family_of(fit$response)$response_width(fit$response) == 1) "response" else "link",
    offset = offset,
    unseen = unseen,
    device = device,
    threads = threads
  )
  check_row_count(query, "query", length(score))
  check_row_count(doc %||% score, "doc", length(score))
  codes <- query_codes(query)
  ranked <- engine(engine_rank(
    match(unclass(codes), unclass(codes)),
    score,
    choose_device(device, threads, sort_cost(length(score)))
  ))
  counts <- as.integer(pmin(diff(ranked$offsets), k))
  rows <- ranked$rows[sequence(counts, utils::head(ranked$offsets, -1) + 1L)] + 1L
  list2DF(list(
    query = unname(query[rows]),
    row = rows,
    doc = unname(doc[rows]) %||% rep(NA_character_, length(rows)),
    rank = sequence(counts),
    score = score[rows]
  ))
}
