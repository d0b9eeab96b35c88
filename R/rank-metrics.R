#' Ranking metrics for each query
#'
#' `"ndcg"` sums each row's gain times `1 / log2(rank + 1)`, and divides by that sum for the best order. `"map"`
#' averages the precision at each relevant row, which is one whose grade is above 0. With a cut-off, as in `"ndcg@10"`,
#' only the top ranks count, and `"map@k"` divides by the lesser of `k` and the number of relevant rows.
#' @param relevance,score,query One value for each row: its grade from 0 to 1,000, its prediction, and its query's id,
#'   of any atomic type. The rows may be in any order.
#' @param metrics Names such as `"ndcg@10"` or `"map"`.
#' @param gain `"exponential"` for `2^relevance - 1`, or `"linear"`.
#' @param ties `"average"` gives the expected value over all orders of tied scores; `"first"` keeps them in row order.
#' @param empty The value of a query with no relevant row. `NA` is left out of means. `ties = "first", empty = 1` gives
#'   XGBoost's NDCG.
#' @inheritParams histboost
#' @param ... Must be empty.
#' @returns A data frame of `query`, in order of first appearance, and a column for each metric. Its `summary()` is a
#'   data frame of each `metric`, its `mean` and the number of `queries` counted.
#' @examples
#' by_query <- hb_rank_metrics(
#'   relevance = c(0, 2, 1, 1, 0), score = c(0.9, 0.5, 0.1, 0.7, 0.2), query = c("a", "a", "a", "b", "b"),
#'   metrics = c("ndcg@10", "map")
#' )
#' by_query
#' summary(by_query)
#' @export
hb_rank_metrics <- function(
  relevance,
  score,
  query,
  metrics = "ndcg@10",
  gain = "exponential",
  ties = "average",
  empty = NA,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  ...
) {
  check_dots_empty(...)
  require_argument(missing(relevance), "relevance")
  require_argument(missing(score), "score")
  require_argument(missing(query), "query")
  metrics <- parse_metrics(metrics, ranking_families, "rankings")
  rules <- ranking_rules(gain, ties, empty)
  threads <- check_threads(threads)
  relevance <- check_relevance(as_numbers(relevance, "relevance"), "relevance", threads)
  score <- as_r_vector(score)
  query <- as_r_vector(query)
  check_row_count(score, "score", length(relevance))
  check_row_count(query, "query", length(relevance))
  score <- check_range(as_numbers(score, "score"), "score", "free of missing values", -Inf, Inf, threads)
  where <- choose_device(device, threads, sort_cost(length(score)))
  targets <- list(labels = relevance, weights = NULL, offset = NULL, query = query_codes(query))
  found <- engine(engine_rank_metrics(targets, score, metrics, rules, where))
  appearance <- order(found$first_rows)
  values <- lapply(found$values, function(by_query) nan_to_na(by_query[appearance]))
  columns <- c(list(query = unname(query[found$first_rows[appearance] + 1])), stats::setNames(values, metrics$name))
  structure(list2DF(columns), class = c("hb_rank_metrics", "data.frame"))
}

#' @export
summary.hb_rank_metrics <- function(object, ...) {
  values <- Filter(is.numeric, as.list(object)[names(object) != "query"])
  data.frame(
    metric = names(values),
    mean = nan_to_na(vapply(values, mean, 0, na.rm = TRUE)),
    queries = vapply(values, function(by_query) sum(!is.na(by_query)), 0L),
    row.names = NULL
  )
}
