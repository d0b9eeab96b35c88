plain_ndcg <- function(grades, k, gain = function(grade) 2^grade - 1) {
  dcg <- function(order) sum(utils::head(gain(order) / log2(seq_along(order) + 1), k))
  dcg(grades) / dcg(sort(grades, decreasing = TRUE))
}

plain_map <- function(grades, k) {
  hits <- grades > 0
  sum(utils::head(hits * cumsum(hits) / seq_along(hits), k)) / min(k, sum(hits))
}

plain_others <- function(grades, k, top_grade) {
  shown <- utils::head(grades, k)
  stops <- (2^shown - 1) / 2^top_grade
  c(
    c(1 / which(shown > 0), 0)[[1]],
    sum(shown > 0) / if (k == Inf) length(grades) else k,
    sum(shown > 0) / sum(grades > 0),
    sum(stops * cumprod(c(1, 1 - stops))[seq_along(stops)] / seq_along(stops))
  )
}

plain_metrics <- function(grades, top_grade = max(grades)) {
  c(
    plain_ndcg(grades, 3),
    plain_ndcg(grades, Inf),
    plain_map(grades, 2),
    plain_map(grades, Inf),
    plain_others(grades, 2, top_grade),
    plain_others(grades, Inf, top_grade)
  )
}

other_names <- c("mrr", "precision", "recall", "err")
metric_names <- c("ndcg@3", "ndcg", "map@2", "map", paste0(other_names, "@2"), other_names)

test_on_devices("tied scores get the mean over every order", function(device) {
  set.seed(1)
  orders <- as.matrix(expand.grid(rep(list(1:5), 5)))
  orders <- orders[apply(orders, 1, anyDuplicated) == 0, ]
  for (trial in 1:15) {
    grades <- sample(c(1, sample(c(0, 0, 1, 2.5), 4, replace = TRUE)))
    score <- sample(1 + trial %% 3, 5, replace = TRUE)
    expected <- rowMeans(apply(orders, 1, function(tiebreak) plain_metrics(grades[order(-score, tiebreak)])))
    expect_equal(
      unlist(hb_rank_metrics(grades, score, rep(1, 5), metric_names, device = device)[-1], use.names = FALSE),
      expected
    )
  }
})

test_on_devices("scattered queries of any size come in order of first appearance", function(device) {
  set.seed(2)
  query <- sample(rep(paste0("q", 1:6), c(1, 2, 40, 300, 3000, 12000)))
  grades <- sample(1:4, length(query), replace = TRUE) * (runif(length(query)) < 0.4 | !duplicated(query))
  score <- round(rnorm(length(query)), 1)
  found <- hb_rank_metrics(grades, score, query, metric_names, ties = "first", device = device)
  expect_identical(found$query, unique(query))
  expected <- sapply(found$query, function(id) plain_metrics(grades[query == id][order(-score[query == id])], 4))
  expect_equal(unname(as.matrix(found[-1])), unname(t(expected)))
  expect_identical(
    hb_rank_metrics(grades, score, query, metric_names, device = device),
    hb_rank_metrics(grades, score, query, metric_names, device = "cpu", threads = 1)
  )
})

test_on_devices("gains, empty queries and no rows follow the arguments", function(device) {
  ndcg <- function(...) hb_rank_metrics(c(1, 3, 0, 0), c(2, 1, 2, 1), c(7, 7, 5, 5), "ndcg", device = device, ...)
  expect_equal(ndcg(gain = "linear")$ndcg, c(plain_ndcg(c(1, 3), Inf, identity), NA))
  expect_identical(ndcg(empty = 1)$ndcg[2], 1)
  expect_equal(summary(ndcg()), data.frame(metric = "ndcg", mean = plain_ndcg(c(1, 3), Inf), queries = 1L))
  expect_equal(hb_rank_metrics(c(999, 1000), 2:1, c(1, 1), "ndcg@1", device = device)[[2]], 0.5)
  expect_identical(nrow(hb_rank_metrics(numeric(), numeric(), integer(), device = device)), 0L)
})

test_that("bad rankings are refused", {
  expect_refusal(hb_rank_metrics(1:2, c(1, NA), 1:2), "`score` must be free of missing")
  expect_refusal(hb_rank_metrics(c(1, -1), 1:2, 1:2), "`relevance`")
  expect_refusal(hb_rank_metrics(factor(1:2), 1:2, 1:2), "must be numeric")
  expect_refusal(hb_rank_metrics(1:2, 1:2, 1), "`query`")
  expect_refusal(hb_rank_metrics(1:2, 1:2), "`query` must be given")
  for (metric in c("ndcg@0", "ndcg@x", "rmse")) {
    expect_refusal(hb_rank_metrics(1:2, 1:2, 1:2, metric), metric)
  }
})

test_on_devices(
  "constant scores on rows sorted by label look no better than chance, in a query of a million rows",
  function(device) {
    grades <- rep(1:0, c(2000, 998000))
    found <- hb_rank_metrics(
      grades,
      numeric(1e6),
      rep(1, 1e6),
      c("ndcg@10", "precision@10", "recall@10", "mrr", "err@50"),
      device = device
    )
    first_at <- seq_len(20000)
    none_before <- stats::dhyper(0, 2000, 998000, first_at - 1)
    # A reader stops at half of the relevant rows.
    passes <- vapply(0:50, function(t) sum(stats::dhyper(0:t, 2000, 998000, t) / 2^(0:t)), 0)
    expected <- c(
      0.002,
      0.002,
      1e-5,
      sum(none_before * 2000 / (1e6 - first_at + 1) / first_at),
      sum(-diff(passes) / 1:50)
    )
    expect_equal(unlist(found[-1], use.names = FALSE), expected)
  }
)

test_on_devices("ERR of a long tie without a cut-off is its mean over orders", function(device) {
  passes <- vapply(0:900, function(t) sum(stats::dhyper(0:t, 600, 300, t) / 4^(0:t)), 0)
  expect_equal(
    hb_rank_metrics(rep(c(0, 2), c(300, 600)), numeric(900), rep(1, 900), "err", device = device)$err,
    sum(-diff(passes) / 1:900)
  )
  expect_equal(hb_rank_metrics(2, 1, 1, "err", max_grade = 4, device = device)$err, 3 / 16)
})

test_on_devices("gains can be given, and queries weighted", function(device) {
  grades <- c(1, 2, 0, 1, 0)
  ndcg <- function(...) hb_rank_metrics(grades, 5:1, c(1, 1, 1, 2, 2), "ndcg", device = device, ...)
  expect_equal(ndcg(gain = c(0, 9, 2))$ndcg, c(1, 1))
  squared <- plain_ndcg(c(1, 2, 0), Inf, function(grade) grade^2)
  expect_equal(ndcg(gain = function(grade) grade^2)$ndcg, c(squared, 1))
  expect_equal(summary(ndcg(gain = c(0, 1, 4), weights = c(3, 3, 3, 1, 1)))$mean, (3 * squared + 1) / 4)
  expect_refusal(ndcg(gain = 0:1), "for which `gain` has a value")
  expect_refusal(ndcg(gain = function(grade) -grade), "`gain` must be from 0")
  expect_refusal(ndcg(weights = 1:5), "the same for all rows of a query")
  expect_refusal(ndcg(max_grade = 1), "`max_grade` must be")
})

test_that("with ties first and empty queries at 1, NDCG is XGBoost's and LightGBM's", {
  set.seed(3)
  query <- rep(1:60, sample(25, 60, TRUE))
  x <- matrix(as.double(sample(3, 2 * length(query), TRUE)), ncol = 2)
  y <- rbinom(length(query), 3, x[, 1] / 12)
  ours <- function(score) summary(hb_rank_metrics(y, score, query, "ndcg@5", ties = "first", empty = 1))$mean
  skip_if_not_installed("xgboost")
  data <- xgboost::xgb.DMatrix(x, label = y, qid = query, nthread = 1)
  model <- xgboost::xgb.train(
    list(objective = "rank:ndcg", eval_metric = "ndcg@5", nthread = 1),
    data,
    1,
    list(own = data),
    verbose = 0
  )
  expect_equal(ours(predict(model, x)), attributes(model)$evaluation_log[[2]], tolerance = 1e-6)
  skip_if_not_installed("lightgbm")
  data <- lightgbm::lgb.Dataset(x, label = y, group = tabulate(query))
  model <- lightgbm::lgb.train(
    list(objective = "lambdarank", eval_at = 5, num_threads = 1),
    data,
    1,
    list(own = data),
    verbose = -1
  )
  expect_equal(ours(predict(model, x)), lightgbm::lgb.get.eval.result(model, "own", "ndcg@5"), tolerance = 1e-6)
})

test_on_devices("dcg, success and rbp follow their definitions, on average over ties", function(device) {
  metrics <- c("dcg@3", "success@1", "success@2", "rbp")
  found <- hb_rank_metrics(c(0, 2, 0, 1), c(3, 2, 2, 1), rep(1, 4), metrics, persistence = 0.5, device = device)
  expected <- c(1.5 / log2(3) + 1.5 / 2, 0, 0.5, 0.5 * (1.5 / 2 + 1.5 / 4 + 1 / 8) / 3)
  expect_equal(unlist(found[metrics], use.names = FALSE), expected)
})
