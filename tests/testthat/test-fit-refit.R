test_on_devices("on its own rows, a refit finds the leaves that every objective was fitted with", function(device) {
  set.seed(1)
  problem <- example_predictors("dense", 400)
  check <- function(y, ..., query = NULL) {
    fit <- histboost(problem$x, y, query = query, ..., trees = 5, depth = 3, seed = 1, device = device)
    forest <- fit$forest
    forest$value[] <- 0
    forest$baseline[] <- 0
    blank <- histboost:::revise_model(fit, forest = forest)
    renewed <- hb_refit(blank, problem$x, y, query = query, device = device)
    expect_equal(predict(renewed, problem$x), predict(fit, problem$x), tolerance = 1e-5)
    expect_equal(renewed$response, fit$response, tolerance = 1e-5)
  }
  # A fit holds back AFT's scale for the luck in its splits, which a refit does not.
  objectives <- Filter(function(objective) histboost:::objective_name(objective) != "aft", varied_objectives())
  for (objective in c(objectives, "squared", "logistic", "softmax")) {
    check(response_for(objective, problem$signal), objective = objective)
  }
  for (objective in c("lambdarank", "pairwise", "xendcg", "yetirank")) {
    check(findInterval(problem$signal, 0:2), objective = objective, query = rep(1:20, 20))
  }
  check(response_for("softmax", problem$signal), vector_leaves = TRUE)
  check(problem$signal, smoothing = 10)
})

test_that("a refit finds the scale of new survival times, at any learning rate", {
  skip_if_not_installed("survival")
  set.seed(1)
  x <- data.frame(a = rep(0:3, 250))
  times <- function(scale) survival::Surv(exp(3 * x$a + rnorm(1000, sd = scale)))
  later <- times(0.3)
  expected <- survival::survreg(later ~ factor(x$a), dist = "lognormal")
  for (rate in c(0.3, 1)) {
    fit <- hb_refit(histboost(x, times(1), objective = "aft", trees = 60, learning_rate = rate), x, later)
    expect_equal(fit$response$parameters[[61]], expected$scale, tolerance = 0.01)
    expect_equal(predict(fit, x, type = "link"), expected$linear.predictors, tolerance = 0.01)
  }
})

test_that("leaves follow the new rows, `keep` blends them, and constraints hold", {
  old <- data.frame(x = rep(1:2, 20), y = c(0, 10))
  new <- transform(old, y = c(7, 3))
  stump <- function(...) histboost(y ~ x, old, trees = 1, depth = 1, learning_rate = 1, l2 = 0, ...)
  at <- function(fit, rows = new, ...) predict(hb_refit(fit, rows, ...), data.frame(x = 1:2))
  expect_equal(at(stump()), c(7, 3))
  expect_equal(at(stump(), keep = 1), c(0, 10))
  expect_equal(at(stump(), keep = 0.25), c(5.25, 4.75))
  expect_equal(at(stump(), new[new$x == 1, ]), c(7, 7))
  expect_equal(at(stump(monotone = c(x = 1))), c(5, 5))
  expect_equal(at(stump(), settings = list(learning_rate = 0.5)), c(6, 4))
  expect_refusal(at(stump(), keep = 2), "from 0 to 1")
  expect_refusal(at(stump(), settings = list(depth = 2)), "cannot change while the splits stay")
})

test_that("rankers of clicks and ensembles are refitted", {
  set.seed(2)
  log <- simulate_clicks(300)
  grow <- function(...) histboost(click ~ worth + fame, log, query = search, trees = 4, seed = 1, ...)
  for (fit in list(grow(position = shown), grow(propensity = 1 / shown, least_propensity = 0.2))) {
    expect_equal(predict(hb_refit(fit, log), log), predict(fit, log), tolerance = 1e-5)
  }
  fit <- histboost(mpg ~ ., mtcars, trees = 10, bags = 3, seed = 1)
  shifted <- predict(hb_refit(fit, transform(mtcars, mpg = mpg + 100)), mtcars)
  expect_equal(shifted - 100, predict(hb_refit(fit, mtcars), mtcars), tolerance = 1e-5)
  expect_gt(cor(shifted, mtcars$mpg), 0.8)
})
