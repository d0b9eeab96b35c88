test_on_devices("position bias is recovered, and the ranker beats one of the raw clicks", function(device) {
  set.seed(1)
  train <- simulate_clicks(8000)
  test <- simulate_clicks(1000)
  for (objective in c("lambdarank", "xendcg")) {
    grow <- function(...) histboost(..., query = search, objective = objective, trees = 40, depth = 3, seed = 1)
    fit <- grow(click ~ ., train, position = shown, device = device)
    expect_identical(fit$position_bias$position, as.double(1:8))
    expect_lt(max(abs(fit$position_bias$bias * 1:8 - 1)), 0.15)
    raw <- true_ndcg(grow(click ~ . - shown, train, device = device), test)
    expect_gt(true_ndcg(fit, test), raw + 0.05)
  }
  expect_identical(
    fit[c("forest", "position_bias")],
    grow(click ~ ., train, position = shown, device = "cpu", threads = 1)[c("forest", "position_bias")]
  )
})

test_that("positions are found in validation data, kept by `init`, and checked", {
  set.seed(2)
  train <- simulate_clicks(300)
  grow <- function(...) histboost(click ~ ., train, query = search, position = shown, seed = 1, ...)
  fit <- grow(trees = 6, validation = train)
  biased <- predict(fit, train) + fit$position_bias$log_bias[train$shown]
  expect_equal(fit$history$value[[6]], summary(hb_rank_metrics(train$click, biased, train$search))$mean)
  judged <- train[names(train) != "shown"]
  expect_identical(grow(trees = 6, validation = judged)$history$value[[6]], hb_evaluate(fit, judged)[[1]])
  expect_identical(hb_trees(grow(trees = 3, init = grow(trees = 3))), hb_trees(fit))
  expect_refusal(grow(trees = 1, objective = "logistic"), "only for ranking")
  expect_refusal(grow(trees = 1, validation = transform(train, shown = 9)), "positions seen in training")
  expect_refusal(histboost(2 * click ~ ., train, query = search, position = shown), "a click from 0 to 1")
  expect_refusal(
    histboost(click ~ worth, train, query = search, position = NA * shown),
    "`position` must be free of missing"
  )
  expect_refusal(histboost(click ~ worth + fame, train, query = search, init = fit), "It has a `position`")
})

test_that("a continued fit estimates the bias from its own clicks, at new positions too", {
  set.seed(3)
  clicks <- function(bias) {
    rows <- data.frame(search = rep(1:2000, each = length(bias)), shown = seq_along(bias))
    rows$worth <- runif(nrow(rows))
    transform(rows, click = rbinom(nrow(rows), 1, worth * bias[shown]))
  }
  grow <- function(rows, ...) histboost(click ~ worth, rows, query = search, position = shown, trees = 3, ...)
  later <- grow(clicks(c(1, 1, 0.8, 0.8)), init = grow(clicks(1 / 1:3)))
  expect_equal(later$position_bias$bias, c(1, 1, 0.8, 0.8), tolerance = 0.08)
})
