test_on_devices("known propensities correct a deterministic log", function(device) {
  set.seed(1)
  train <- simulate_clicks(4000, noise = 0)
  test <- simulate_clicks(1000)
  for (objective in c("lambdarank", "pairwise", "yetirank", "xendcg")) {
    grow <- function(...) {
      histboost(
        click ~ worth + fame,
        train,
        query = search,
        objective = objective,
        trees = 30,
        depth = 3,
        seed = 1,
        ...
      )
    }
    fit <- grow(propensity = 1 / shown, device = device)
    expect_gt(true_ndcg(fit, test), true_ndcg(grow(device = device), test) + 0.03)
    expect_identical(fit$forest, grow(propensity = 1 / shown, device = "cpu", threads = 1)$forest)
  }
})

test_that("a propensity is a clipped weight on the clicks, and is checked", {
  set.seed(2)
  train <- transform(simulate_clicks(200), chance = 1 / shown)
  grow <- function(...) histboost(click ~ worth + fame, train, query = search, trees = 4, seed = 1, ...)
  fit <- grow(propensity = chance, least_propensity = 0.25, validation = train)
  expect_identical(fit$forest, grow(weights = ifelse(click > 0, pmin(1 / chance, 4), 1))$forest)
  estimate <- hb_evaluate(fit, train, propensity = chance, least_propensity = 0.25, normalise = TRUE)
  expect_equal(fit$history$value[[4]], estimate[[1]])
  expect_output(print(fit), "inverse propensity")
  expect_identical(update(fit, data = train, validation = NULL)$forest, fit$forest)
  expect_refusal(grow(propensity = chance, position = shown), "Give one")
  expect_refusal(grow(propensity = shown), "a chance from 0 to 1")
  expect_refusal(grow(propensity = 0 * chance), "above 0 for a row that was clicked")
  expect_refusal(grow(least_propensity = 0.1), "needs `propensity`")
  expect_refusal(grow(propensity = chance, metrics = "mrr"), "cannot be corrected")
  expect_refusal(grow(propensity = chance, objective = "logistic"), "only for ranking")
})

test_on_devices("a pair has the weight of its more relevant row", function(device) {
  # In every query one row of each kind is clicked, so only the weights can tell the kinds apart.
  rows <- data.frame(search = rep(1:40, each = 2), kind = 0:1, click = c(1, 0, 0, 1))
  gap <- function(weights) {
    fit <- converged(
      rows["kind"],
      rows$click,
      query = rows$search,
      weights = weights,
      objective = "pairwise",
      device = device
    )
    diff(predict(fit, data.frame(kind = 0:1)))
  }
  expect_gt(gap(rep(c(1, 1, 1, 3), 20)), 0.1)
  expect_equal(gap(rep(c(3, 1, 1, 1), 20)), -gap(rep(c(1, 1, 1, 3), 20)), tolerance = 1e-3)
})
