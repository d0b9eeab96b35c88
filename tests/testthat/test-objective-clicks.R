test_on_devices("inverse-propensity estimates are unbiased over every pattern of looks", function(device) {
  relevant <- c(1, 0, 1, 1)
  score <- c(1, 4, 3, 2)
  chance <- c(0.9, 0.5, 0.3, 0.2)
  looks <- t(expand.grid(rep(list(0:1), 4)))
  estimates <- hb_rank_metrics(
    c(looks * relevant),
    rep(score, 16),
    c(col(looks)),
    c("dcg@3", "precision@2", "rbp"),
    propensity = rep(chance, 16),
    device = device
  )
  probability <- apply(looks, 2, function(look) prod(ifelse(look == 1, chance, 1 - chance)))
  expected <- c(1 / log2(3) + 1 / 2, 1 / 2, 0.1 * sum(0.9^(1:3)))
  expect_equal(unname(colSums(estimates[-1] * probability)), expected)
})

test_that("the bias of a self-normalised estimate vanishes with more queries", {
  set.seed(1)
  estimate <- function(queries) {
    chance <- rep(c(0.9, 0.05), queries)
    clicks <- rbinom(2 * queries, 1, chance)
    query <- rep(seq_len(queries), each = 2)
    summary(hb_rank_metrics(clicks, chance, query, "dcg@1", propensity = chance, normalise = TRUE))$mean
  }
  # Both rows are relevant, and one of them is in the top rank.
  expect_gt(mean(replicate(100, estimate(5))) - 0.5, 0.2)
  expect_lt(abs(estimate(1e5) - 0.5), 0.015)
})

test_that("a position stands for its bias, and small chances can be clipped", {
  set.seed(2)
  log <- simulate_clicks(300)
  fit <- histboost(click ~ ., log, query = search, position = shown, trees = 3)
  dcg <- function(...) summary(hb_rank_metrics(log$click, predict(fit, log), log$search, "dcg", ...))$mean
  by_position <- dcg(position = log$shown, position_bias = fit$position_bias)
  expect_equal(hb_evaluate(fit, log, metrics = "dcg", position = shown)[[1]], by_position)
  expect_equal(dcg(position = log$shown, position_bias = 1 / 1:8), dcg(propensity = 1 / log$shown))
  expect_equal(dcg(propensity = 1 / log$shown, least_propensity = 0.3), dcg(propensity = pmax(1 / log$shown, 0.3)))
  expect_refusal(dcg(position = log$shown), "needs the position_bias")
  expect_refusal(dcg(normalise = TRUE), "needs `position` or `propensity`")
})
