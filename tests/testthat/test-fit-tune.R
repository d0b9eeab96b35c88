test_on_devices("each candidate's result is that of hb_cv() with its settings", function(device) {
  grid <- data.frame(depth = c(1, 4, 2), l2 = c(30, NA, 3), sampling = "uniform")
  shared <- list(stations ~ ., quakes, trees = 15, learning_rate = 0.3, folds = 4, seed = 1)
  tuned <- do.call(hb_tune, c(shared, list(grid = grid, device = device)))
  results <- tuned$results
  expect_named(results, c("depth", "l2", "sampling", "trees", "mean", "se", "stopped"))
  expect_false(is.unsorted(results$mean))
  expect_setequal(results$l2, c(30, 1, 3))
  for (k in 1:3) {
    alone <- do.call(hb_cv, c(shared, results[k, c("depth", "l2")], device = "cpu"))
    expect_equal(results$mean[[k]], mean(alone$fold_values$value))
    expect_equal(results$se[[k]], sd(alone$fold_values$value) / 2)
    if (k == 1) expect_identical(tuned$settings, alone$settings)
  }
})

test_on_devices("drawn candidates follow the seed, and leave the given arguments alone", function(device) {
  tune <- function(...) hb_tune(Species ~ ., iris, trials = 9, depth = 2, patience = 5, folds = 3, ...)
  tuned <- tune(seed = 1, device = device)
  expect_identical(nrow(unique(tuned$results)), 9L)
  expect_false("depth" %in% names(tuned$results))
  expect_identical(tuned$settings$depth, 2L)
  expect_identical(tuned$results, tune(seed = 1, device = "cpu", threads = 1)$results)
  expect_false(setequal(tuned$results$smoothing * tuned$results$l2, with(tune(seed = 2)$results, smoothing * l2)))
})

test_that("a poor candidate stops early, and the best is unharmed", {
  tuned <- hb_tune(
    stations ~ .,
    quakes,
    grid = data.frame(learning_rate = c(0.1, 1e-4)),
    trees = 150,
    depth = 2,
    seed = 1
  )
  expect_identical(tuned$results$learning_rate, c(0.1, 1e-4))
  expect_identical(tuned$results$stopped, c(FALSE, TRUE))
  expect_identical(tuned$results$trees[[1]], 150L)
  expect_lt(tuned$results$trees[[2]], 50)
})

test_that("it tunes rankers and every other objective", {
  set.seed(1)
  problem <- example_problem("lambdarank", "dense", 450)
  tuned <- hb_tune(problem$x, problem$y, query = problem$query, trials = 4, trees = 10)
  expect_identical(tuned$metric, "ndcg@10")
  expect_false(is.unsorted(-tuned$results$mean))
  for (objective in varied_objectives()) {
    y <- response_for(objective, problem$signal)
    grid <- data.frame(learning_rate = c(0.001, 0.3))
    tuned <- hb_tune(problem$x, y, objective = objective, grid = grid, trees = 8, depth = 1, folds = 2)
    expect_identical(tuned$settings$learning_rate, 0.3)
  }
})

test_that("it judges on validation data, and a time limit gives the candidates so far", {
  tuned <- hb_tune(stations ~ ., quakes[1:700, ], validation = quakes[-(1:700), ], trials = 3, seed = 1)
  fit <- histboost(stations ~ ., quakes[1:700, ], settings = tuned$settings)
  expect_equal(tuned$results$mean[[1]], sqrt(mean((predict(fit, quakes) - quakes$stations)[-(1:700)]^2)))
  expect_warning(hurried <- hb_tune(stations ~ ., quakes, time_limit = 1e-9), class = "histboost_warning_time_limit")
  expect_identical(hurried$results$stopped, TRUE)
})

test_that("a grid that cannot be followed is refused", {
  tune <- function(...) hb_tune(mpg ~ ., mtcars, trees = 2, ...)
  expect_refusal(tune(grid = list(depth = 1)), "must be a data frame")
  expect_refusal(tune(grid = data.frame(eta = 0.1)), "Use `learning_rate`")
  expect_refusal(tune(grid = data.frame(bins = 8:9)), "must share it")
  expect_refusal(tune(grid = data.frame(depth = 1:2), depth = 3), "gives it too")
  expect_refusal(tune(grid = data.frame(depth = c(1, -2))), "`depth`")
  expect_refusal(tune(grid = data.frame(depth = 1), trials = 3), "Give one")
  expect_refusal(tune(effort = "high"), "takes no `effort`")
})

test_that("it prints and plots", {
  tuned <- hb_tune(mpg ~ ., mtcars, grid = expand.grid(depth = 1:3, l2 = c(1, 9)), trees = 9, seed = 1, device = "cpu")
  expect_snapshot(tuned)
  skip_if_not_installed("ggplot2")
  points <- ggplot2::layer_data(plot(tuned))
  expect_equal(sort(points$y), rep(tuned$results$mean, each = 2))
})
