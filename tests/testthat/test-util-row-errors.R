# The first five rows are dropped, so row 37 is the 32nd that is used.
rows_with <- function(...) {
  data <- data.frame(x = 1:60, y = rep(0:1, 30), z = 1, w = rep(0:1, c(5, 55)), q = rep(1:12, each = 5))
  data[37, names(list(...))] <- list(...)
  data
}

test_that("errors in training count the rows that were dropped", {
  fit <- function(data, ...) histboost(y ~ x, data, weights = w, trees = 1, ...)
  expect_refusal(fit(rows_with(y = -1), objective = "poisson"), "number 37 is -1")
  expect_refusal(fit(rows_with(y = 0.5), objective = "softmax"), "number 37 is 0.5")
  expect_refusal(fit(rows_with(z = Inf), offset = z), "number 37 is Inf")
  expect_refusal(fit(rows_with(q = NA), query = q), "number 37 is NA")
  expect_refusal(fit(rows_with(z = NA), time = z), "number 37 is NA")
  expect_refusal(fit(rows_with(z = 2), query = q, propensity = z), "number 37 is 2")
  expect_refusal(fit(rows_with(y = 2), query = q, position = x %% 5), "number 37 is 2")
  data <- rows_with(y = -1)
  expect_refusal(histboost(hb_data(data["x"], data$y, weights = data$w), objective = "poisson"), "number 37 is -1")
})

test_that("errors in held-out rows and folds give the row of the whole data", {
  # Only the metric needs a relevance, so only the held-out rows are checked.
  data <- rows_with(y = -1)
  arguments <- list(y ~ x, data, weights = "w", query = "q", objective = "squared", metrics = "ndcg", trees = 1)
  expect_refusal(do.call(hb_cv, c(arguments, folds = 3)), "number 37 is -1")
  expect_refusal(do.call(histboost, c(arguments, validation = 0.5, time = "x")), "number 37 is -1")
})

test_that("errors in validation and evaluation data count those data's rows", {
  fit <- function(...) histboost(y ~ x, rows_with(z = 1), weights = w, objective = "poisson", trees = 1, ...)
  expect_refusal(fit(validation = rows_with(y = -1)), "number 37 in `validation` is -1")
  # These have as many rows as training kept.
  expect_refusal(fit(validation = rows_with(y = -1)[6:60, ]), "number 32 in `validation` is -1")
  expect_refusal(hb_evaluate(fit(), rows_with(y = -1)), "number 37 is -1")
  expect_refusal(hb_calibrate(fit(), rows_with(y = -1)), "number 37 is -1")
})

test_that("errors in a matrix give the row and the column", {
  expect_refusal(histboost(cbind(y, z) ~ x, rows_with(z = Inf), weights = w), "in row 37, column z is Inf")
  data <- rows_with(z = Inf)
  expect_refusal(histboost(data["x"], cbind(data$y, data$z)), "in row 37, column 2 is Inf")
})
