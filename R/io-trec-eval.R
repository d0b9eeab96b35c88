#' Evaluate a run under trec_eval's rules
#'
#' * Documents are ordered by decreasing score, and ties by decreasing id, compared as bytes. Ranks are ignored.
#' * A document without a judgment, or with a negative grade, is not relevant and has no gain. Judged documents that the
#' run lacks count towards recall, average precision and the ideal order.
#' * A document is relevant if its grade is at least `level`. This does not affect NDCG, whose gains are the grades
#' themselves.
#' * `"map@k"` divides by the total number of relevant documents, and a query with none scores 0.
#' * Queries without judgments are left out, as are those that the run lacks unless `complete`.
#'
#' | Here | In trec_eval |
#' | --- | --- |
#' | `"map"`, `"map@10"` | `map`, `map_cut_10` |
#' | `"ndcg"`, `"ndcg@10"` | `ndcg`, `ndcg_cut_10` |
#' | `"precision"`, `"precision@10"` | `set_P`, `P_10` |
#' | `"recall"`, `"recall@10"` | `set_recall`, `recall_10` |
#' | `"mrr"` | `recip_rank` |
#' | `"success@10"` | `success_10` |
#' | `"rbp"` | `rbp` |
#' | `"bpref"` | `bpref`, which ignores unjudged documents |
#' | `"judged@10"` | 1 minus `unj_10`, the share of the top ranks that hold an unjudged document |
#'
#' trec_eval has no `"dcg"` or `"err"`. They are as in [hb_rank_metrics()], and `"err"` has exponential gains.
#' @param qrels,run Paths, or data frames as from [hb_read_qrels()] and [hb_read_run()] or [hb_rank()]. `qrels` may also
#'   be the result of [hb_read_svmlight()].
#' @param level The lowest grade that is relevant, as trec_eval's `-l`.
#' @param complete Whether judged queries that the run lacks score 0, as with `-c`.
#' @param most_retrieved The number of top documents to use for each query, as with `-M`.
#' @param gain NDCG's gains, as in [hb_rank_metrics()].
#' @inheritParams hb_rank_metrics
#' @returns As [hb_rank_metrics()], with the queries' ids as text, sorted by their bytes.
#' @examples
#' qrels <- data.frame(query = 1, doc = c("a", "b", "c"), relevance = c(2, 0, 1))
#' run <- data.frame(query = 1, doc = c("b", "a", "x"), score = 3:1)
#' hb_trec_eval(qrels, run, c("map", "ndcg@10", "recall"))
#' @export
hb_trec_eval <- function(
  qrels,
  run,
  metrics = c("map", "ndcg@10"),
  level = 1,
  complete = FALSE,
  ...,
  most_retrieved = Inf,
  gain = "linear",
  max_grade = NULL,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  persistence = 0.9
) {
  check_dots_empty(...)
  require_argument(missing(qrels), "qrels")
  require_argument(missing(run), "run")
  parsed <- parse_metrics(metrics, c(ranking_metrics(), names(judgment_metrics)), "rankings", names(judgment_metrics))
  level <- check_number(level, "level", "a number from 0 up", function(x) x >= 0)
  most_retrieved <- check_count_or_inf(most_retrieved, "most_retrieved")
  qrels <- as_judgments(if (is_string(qrels)) hb_read_qrels(qrels) else qrels, "qrels")
  run <- as_run(if (is_string(run)) hb_read_run(run) else run, "run")
  if (!any(run$query %in% qrels$query)) {
    abort("{.arg run} has no query that {.arg qrels} judges. Check that their ids are spelt alike.", "query")
  }
  if (!any(run$doc %in% qrels$doc)) {
    warn("{.arg run} has no document that {.arg qrels} judges. Check that their ids are spelt alike.", "unjudged")
  }
  queries <- sort(
    if (check_flag(complete, "complete")) unique(qrels$query) else intersect(qrels$query, run$query),
    method = "radix"
  )
  rows <- trec_rows(qrels, run, queries)
  where <- choose_device(device, threads, sort_cost(length(rows$query)))
  grade <- pmax(rows$grade, 0)

  columns <- list(query = queries)
  retrieved <- as.integer(pmin(rows$retrieved, most_retrieved))
  of_judgments <- parsed$measure %in% names(judgment_metrics)
  for (k in which(of_judgments)) {
    columns[[parsed$name[[k]]]] <- mapply(
      judgment_metrics[[parsed$measure[[k]]]],
      unname(split(rows$grade, factor(rows$query, seq_along(queries)))),
      retrieved,
      MoreArgs = list(cutoff = parsed$cutoff[[k]], level = level)
    )
  }
  for (is_err in unique(parsed$measure[!of_judgments] == "err")) {
    some <- lapply(parsed, `[`, !of_judgments & (parsed$measure == "err") == is_err)
    rules <- ranking_rules(
      if (is_err) "exponential" else gain,
      "first",
      0,
      max_grade %||% max(qrels$relevance, 0),
      grade,
      persistence
    )
    rules$retrieved <- retrieved
    gains <- explicit_gains(grade, rules$gain) * (rows$grade >= 0)
    targets <- list(labels = as.double(rows$grade >= level), query = rows$query, gains = gains)
    columns[some$name] <- engine(engine_rank_metrics(targets, numeric(length(grade)), some, rules, where))$values
  }
  structure(list2DF(columns[c("query", parsed$name)]), class = c("hb_rank_metrics", "data.frame"))
}

# The metrics that tell unjudged documents from irrelevant ones. `grades` are one query's, the `retrieved` ones first.
judgment_metrics <- list(
  judged = function(grades, retrieved, cutoff, level) {
    1 - sum(grades[seq_len(min(retrieved, cutoff))] < 0) / if (cutoff < Inf) cutoff else max(retrieved, 1)
  },
  bpref = function(grades, retrieved, cutoff, level) {
    is_relevant <- grades >= level
    is_irrelevant <- grades >= 0 & !is_relevant
    relevant <- sum(is_relevant)
    above <- cumsum(is_irrelevant)[is_relevant & seq_along(grades) <= min(retrieved, cutoff)]
    sum(1 - pmin(above, relevant) / max(min(sum(is_irrelevant), relevant), 1)) / max(relevant, 1)
  }
)

# Each query's retrieved documents in order, and then its other judged ones. An unjudged document has the grade -1.
trec_rows <- function(qrels, run, queries) {
  in_order <- order(run$score, run$doc, decreasing = TRUE, method = "radix")
  query <- match(c(run$query[in_order], qrels$query), queries)
  keys <- pair_keys(c(run$query[in_order], qrels$query), c(run$doc[in_order], qrels$doc))
  from_run <- seq_along(keys) <= length(in_order)
  grade <- qrels$relevance[match(keys, keys[!from_run])]
  used <- !duplicated(keys) & !is.na(query)
  list(
    query = query[used],
    grade = replace(grade, is.na(grade), -1)[used],
    retrieved = tabulate(query[from_run], length(queries))
  )
}
