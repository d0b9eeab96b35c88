plain_ndcg <- function(grades, k, gain = function(grade) 2^grade - 1) {
  dcg <- function(order) sum(utils::head(gain(order) / log2(seq_along(order) + 1), k))
  dcg(grades) / dcg(sort(grades, decreasing = TRUE))
}

plain_map <- function(grades, k) {
  hits <- grades > 0
  sum(utils::head(hits * cumsum(hits) / seq_along(hits), k)) / min(k, sum(hits))
}

plain_metrics <- function(grades) {
  c(plain_ndcg(grades, 3), plain_ndcg(grades, Inf), plain_map(grades, 2), plain_map(grades, Inf))
}

metric_names <- c("ndcg@3", "ndcg", "map@2", "map")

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
  expected <- sapply(found$query, function(id) plain_metrics(grades[query == id][order(-score[query == id])]))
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
