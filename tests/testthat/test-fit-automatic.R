friedman_frame <- function(rows) {
  d <- data.frame(matrix(runif(rows * 7), rows))
  d$y <- 10 * sin(pi * d$X1 * d$X2) + 20 * (d$X3 - 0.5)^2 + 10 * d$X4 + 5 * d$X5 + rnorm(rows)
  d
}

test_that("automatic mode beats the fixed defaults on new rows, and its settings fit the same model again", {
  set.seed(1)
  train <- friedman_frame(300)
  test <- friedman_frame(3000)
  fit <- histboost(y ~ ., train)
  expect_lt(hb_evaluate(fit, test), 0.85 * hb_evaluate(histboost(y ~ ., train, trees = 200), test))
  expect_identical(hb_trees(histboost(y ~ ., train, settings = fit$settings)), hb_trees(fit))
  expect_identical(fit$history$round[which.min(fit$history$value)], fit$settings$trees)
  given <- list(learning_rate = 0.3, depth = 2L, l2 = 7, row_sample = 1, split_points = Inf)
  expect_identical(histboost(y ~ ., train, settings = given)$settings[names(given)], given)
})

test_that("it learns from 20 rows, and stays near a constant on noise", {
  set.seed(2)
  line <- function(rows) within(data.frame(x = runif(rows), other = runif(rows)), y <- 10 * x + rnorm(rows))
  test <- line(2000)
  expect_lt(mean(replicate(5, hb_evaluate(histboost(y ~ ., line(20)), test))), 0.6 * sd(test$y))
  expect_lt(hb_evaluate(histboost(other ~ x, line(200)), test), 1.03 * sd(test$other))
})

test_that("its choices do not depend on the units of weights or amounts", {
  set.seed(3)
  d <- friedman_frame(150)
  d$y <- pmax(d$y - 10, 0)
  predicted <- function(scale, weight) {
    fit <- histboost(d[1:7], scale * d$y, weights = rep(weight, 150), objective = "tweedie", seed = 1)
    predict(fit, d) / scale
  }
  expect_equal(predicted(1e4, 1e-3), predicted(1, 1), tolerance = 0.05)
})

test_that("a metric that should be high chooses as its opposite does", {
  set.seed(4)
  d <- friedman_frame(100)
  high <- hb_metric(function(y, prediction) -sqrt(mean((y - prediction)^2)), maximise = TRUE)
  settings <- function(metrics) histboost(y ~ ., d, metrics = metrics, seed = 1)$settings
  expect_identical(settings(high), settings("rmse"))
  d$y <- as.double(d$y > median(d$y))
  low <- function(y, prediction) -mean(sign(outer(prediction[y == 1], prediction[y == 0], "-")) + 1) / 2
  settings <- function(metrics) histboost(y ~ ., d, objective = "logistic", metrics = metrics, seed = 1)$settings
  expect_identical(settings("auc"), settings(low))
})

test_that("it gives the CPU's model [gpu]", {
  skip_without_gpu()
  set.seed(5)
  problem <- example_problem("softmax", "factor", 600)
  fit <- function(device) histboost(problem$x, problem$y, seed = 1, device = device)[c("forest", "settings", "history")]
  expect_identical(fit("cuda"), fit("cpu"))
})

test_that("a model of format 1 that stopped early is continued alike with or without its later history", {
  set.seed(6)
  train <- friedman_frame(100)
  test <- friedman_frame(100)
  old <- histboost(y ~ ., train, validation = test, trees = 500, patience = 100, learning_rate = 0.5)
  old$settings[c("node_sample", "smoothing", "split_points")] <- NULL
  trimmed <- old
  trimmed$history <- old$history[old$history$round <= old$settings$trees, ]
  continued <- function(init) hb_trees(histboost(y ~ ., train, validation = test, init = init))
  expect_identical(continued(old), continued(trimmed))
})

test_that("only the highest effort goes beyond a plain forest, and each one's settings repeat its fit", {
  set.seed(7)
  draw <- function(rows) {
    d <- data.frame(a = runif(rows, 1, 3), b = runif(rows, 1, 3), id = factor(sample(20, rows, replace = TRUE)))
    within(d, y <- (a > b) + as.integer(id) %% 2 + rnorm(rows, sd = 0.1))
  }
  train <- draw(400)
  test <- draw(2000)
  fits <- lapply(c(low = "low", medium = "medium", high = "high"), function(effort) {
    histboost(y ~ ., train, effort = effort, seed = 1)
  })
  for (fit in fits) {
    expect_identical(histboost(y ~ ., train, settings = fit$settings)$forest, fit$forest)
  }
  expect_identical(histboost(y ~ ., train, seed = 1)$forest, fits$medium$forest)
  expect_subset(c(hb_trees(fits$low)$feature, hb_trees(fits$medium)$feature), c("a", "b", "id", NA))
  expect_subset("arithmetic", fits$high$settings$derive)
  expect_lt(hb_evaluate(fits$high, test), 0.9 * hb_evaluate(fits$medium, test))
  expect_refusal(histboost(y ~ ., train, effort = "most"), "`effort`")
})

test_that("an effort beside trees keeps their number, and chooses a rate to suit it", {
  fit <- function(trees) histboost(stations ~ ., quakes, trees = trees, effort = "medium", seed = 1)$settings
  expect_identical(fit(20)$trees, 20L)
  expect_gt(fit(20)$learning_rate, 5 * fit(400)$learning_rate)
})

test_that("a heavy-tailed response gets more folds than its rows alone would", {
  set.seed(8)
  x <- data.frame(a = runif(6000))
  folds <- function(y) histboost(x, y, effort = "low")$training$holdout$folds
  expect_identical(folds(x$a + rnorm(6000)), 1L)
  expect_identical(folds(rlnorm(6000, x$a, 1.5)), 5L)
})
