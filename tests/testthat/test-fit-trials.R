# Tells automatic mode that the time left allows so many rounds in all, which keeps the clock out of the tests.
with_pace <- function(rounds_left, code) {
  local_internals(rounds_in_time = function(problem, trial, passes) rounds_left / passes) # nolint: object_usage_linter.
  code
}

test_that("under a time limit, automatic mode chooses a rate whose rounds fit in it", {
  fit <- function(...) histboost(stations ~ ., quakes, seed = 1, ...)
  unhurried <- fit()
  expect_identical(fit(time_limit = 1e6)$forest, unhurried$forest)
  budget <- unhurried$settings$trees / 3
  hurried <- with_pace(budget, fit(time_limit = 1e6))
  expect_lte(hurried$settings$trees, budget)
  expect_gt(hurried$settings$learning_rate, 2 * unhurried$settings$learning_rate)
})

test_that("a ranker under a time limit takes fewer rounds at a higher rate", {
  set.seed(1)
  problem <- example_problem("lambdarank", "dense", 450)
  # Five folds and the final fit share the time, which leaves each a fifth of the usual 300 rounds.
  fit <- with_pace(6 * 60, histboost(problem$x, problem$y, query = problem$query, time_limit = 1e6))
  expect_identical(fit$settings$learning_rate, 0.2)
  expect_lt(fit$settings$trees, 300)
})

test_that("with no time to refit, the model is trained without the held-out rows", {
  expect_warning(fit <- histboost(stations ~ ., quakes, time_limit = 1e-9), class = "histboost_warning_time_limit")
  expect_identical(fit$rows, 800L)
  expect_gte(fit$settings$learning_rate, 0.2)
})

test_on_devices("trials that run abreast choose the model that they choose in turn", function(device) {
  fit <- function() histboost(stations ~ ., quakes, seed = 1, device = device)
  with_trials <- function(abreast) {
    local_internals(can_run_abreast = function(...) abreast)
    fit()
  }
  expect_identical(with_trials(abreast = TRUE), with_trials(abreast = FALSE))
})
