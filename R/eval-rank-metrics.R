#' Ranking metrics for each query
#'
#' Each metric may have a cut-off, as in `"ndcg@10"`, and then only that many top ranks count. A row is relevant if its
#' grade is above 0.
#'
#' | Metric | Value |
#' | --- | --- |
#' | `"ndcg"` | The sum of each row's gain times `1 / log2(rank + 1)`, over that sum for the best order. |
#' | `"map"` | The sum of the precision at each relevant row, over the lesser of the cut-off and the relevant rows. |
#' | `"mrr"` | One over the rank of the first relevant row, or 0 if that is past the cut-off. |
#' | `"precision"` | The relevant rows among the top ranks, over the cut-off even if the query is shorter. |
#' | `"recall"` | The same, over all the relevant rows. |
#' | `"err"` | The expected reciprocal of the rank at which a reader stops. |
#' | `"dcg"` | The sum of each row's gain times `1 / log2(rank + 1)`. |
#' | `"success"` | 1 if any of the top ranks is relevant, and otherwise 0. |
#' | `"rbp"` | Rank-biased precision: the sum of each gain times `(1 - persistence) * persistence^(rank - 1)`. |
#'
#' For `"err"`, the reader stops at a row with probability `gain / (1 + gain of max_grade)`. For `"rbp"`, gains are
#' divided by the query's greatest if that is above 1, as in trec_eval.
#'
#' @section Clicks:
#' With `position` or `propensity`, the labels are clicks, and each one's gain is divided by its chance of being looked
#' at. The means of `"dcg"`, `"precision"` and `"rbp"` are then unbiased estimates of what they would be if every row
#' had been looked at, provided that every row had some chance. A query with no click counts as 0. `"ndcg"` is a ratio,
#' and stays biased. Other metrics are refused.
#'
#' `least_propensity` raises small propensities, which trades variance for bias. `normalise = TRUE` gives
#' self-normalised estimates: the total over all queries, divided by the total of the weighted clicks. These are the
#' metric for each relevant row. They vary less, their bias vanishes as queries grow many, and they do not depend on the
#' scale of the propensities. A model's `position_bias` has the scale of its first position.
#' @param relevance,score,query One value for each row: its grade from 0 to 1,000, its prediction, and its query's id,
#'   of any atomic type. The rows may be in any order.
#' @param metrics Names such as `"ndcg@10"` or `"map"`.
#' @param gain `"exponential"` for `2^relevance - 1`, `"linear"`, a vector of the gains of the grades 0, 1, 2, ..., or a
#'   vectorised function of the grade.
#' @param ties `"average"` gives the expected value over all orders of tied scores; `"first"` keeps them in row order.
#' @param empty The value of a query with no relevant row. `NA` is left out of means. `ties = "first", empty = 1` gives
#'   XGBoost's NDCG.
#' @inheritParams histboost
#' @param ... Must be empty.
#' @param weights Each row's weight, the same throughout its query, for the means of `summary()` and [hb_compare()].
#' @param max_grade The grade of a perfect row, for `"err"`. By default it is the highest in the data.
#' @param persistence For `"rbp"`, the chance that a reader goes on to the next row.
#' @param position,position_bias,propensity For clicks: where each row was shown, with a model's `position_bias` or a
#'   number for each of the positions 1, 2, ...; or each row's known chance of being looked at.
#' @param least_propensity,normalise How clicks are weighted: see below.
#' @returns A data frame of `query`, in order of first appearance, a column for each metric, and `weight` if there are
#'   weights. Its `summary()` is a data frame of each `metric`, its `mean` and the number of `queries` counted.
#' @examples
#' by_query <- hb_rank_metrics(
#'   relevance = c(0, 2, 1, 1, 0), score = c(0.9, 0.5, 0.1, 0.7, 0.2),
#'   query = c("a", "a", "a", "b", "b"), metrics = c("ndcg@10", "map")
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
  ...,
  weights = NULL,
  max_grade = NULL,
  persistence = 0.9,
  position = NULL,
  position_bias = NULL,
  propensity = NULL,
  least_propensity = 0,
  normalise = FALSE
) {
  check_dots_empty(...)
  require_argument(missing(relevance), "relevance")
  require_argument(missing(score), "score")
  require_argument(missing(query), "query")
  metrics <- parse_metrics(metrics, ranking_metrics(), "rankings")
  threads <- check_threads(threads)
  relevance <- check_relevance(as_numbers(relevance, "relevance"), "relevance", threads)
  score <- as_r_vector(score)
  query <- as_r_vector(query)
  check_row_count(score, "score", length(relevance))
  check_row_count(query, "query", length(relevance))
  score <- check_range(as_numbers(score, "score"), "score", "free of missing values", -Inf, Inf, threads)
  rules <- ranking_rules(gain, ties, empty, max_grade, relevance, persistence)
  where <- choose_device(device, threads, sort_cost(length(score)))
  targets <- list(labels = relevance, query = query_codes(query), gains = row_gains(relevance, rules$gain))
  if (!is.null(weights)) {
    weights <- check_weights(as_r_vector(weights), length(relevance))
    check_query_weights(weights, targets$query)
  }
  shown <- check_row_extras(list(position = position, propensity = propensity), length(relevance), NULL)
  targets$weights <- weights
  clicks <- as_click_evaluation(
    targets,
    rules,
    metrics,
    shown,
    as_position_bias(position_bias),
    least_propensity,
    normalise
  )
  weights <- clicks$targets$weights
  found <- engine(engine_rank_metrics(clicks$targets, score, metrics, clicks$rules, where))
  appearance <- order(found$first_rows)
  values <- lapply(found$values, function(by_query) nan_to_na(by_query[appearance]))
  columns <- c(list(query = unname(query[found$first_rows[appearance] + 1])), stats::setNames(values, metrics$name))
  columns$weight <- weights[found$first_rows[appearance] + 1]
  structure(list2DF(columns), class = c("hb_rank_metrics", "data.frame"))
}

as_position_bias <- function(bias) {
  if (is.null(bias)) {
    return(NULL)
  }
  if (is.numeric(bias)) {
    bias <- list2DF(list(position = seq_along(bias), bias = bias))
  }
  if (!is.data.frame(bias) || !all(c("position", "bias") %in% names(bias))) {
    abort("{.arg position_bias} must be a model's, or a number for each of the positions 1, 2, ....", "argument")
  }
  check_range(as_numbers(bias$bias, "position_bias"), "position_bias", "finite and not negative", from = 0)
  bias
}

#' @export
summary.hb_rank_metrics <- function(object, ...) {
  values <- Filter(is.numeric, as.list(object)[!names(object) %in% c("query", "weight")])
  weights <- object[["weight"]]
  mean_of <- function(x) if (is.null(weights)) mean(x, na.rm = TRUE) else stats::weighted.mean(x, weights, na.rm = TRUE)
  data.frame(
    metric = names(values),
    mean = nan_to_na(vapply(values, mean_of, 0)),
    queries = vapply(values, function(by_query) sum(!is.na(by_query) & (weights %||% 1) > 0), 0L),
    row.names = NULL
  )
}
