# The values that the engine computes for these predictors.
derived_values <- function(columns, predictors, device) {
  source <- list(form = "matrix", rows = nrow(columns), kept = NULL, values = columns, picks = seq_len(ncol(columns)))
  source$derived <- predictors
  where <- where_is(device) # nolint: object_usage_linter.
  histboost:::engine_read_columns(source, ncol(columns) + seq_along(predictors) - 1L, where)
}

test_on_devices("parts of dates and times are those of R's calendar in UTC", function(device) {
  set.seed(1)
  seconds <- c(round(runif(3000, -1e10, 1e10)), 86400 * c(-25509:-25507, 11015:11017, 47540:47542), NA)
  parts <- c("weekday", "day_of_year", "month", "day_of_month", "hour")
  predictors <- lapply(parts, function(part) histboost:::new_derived(part, "calendar", part, 0, 86400))
  expected <- with(
    unclass(as.POSIXlt(.POSIXct(seconds, "UTC"))),
    cbind((wday + 6) %% 7 + 1, yday + 1, mon + 1, mday, hour + min / 60 + sec / 3600)
  )
  expect_equal(derived_values(matrix(seconds), predictors, device), unname(expected))
})

test_on_devices("arithmetic is R's, with missing for what is undefined", function(device) {
  columns <- as.matrix(expand.grid(c(-2, 0, 3, NA, Inf), c(0, 0.5, NA, -Inf)))
  signs <- c(sum = "+", difference = "-", product = "*", ratio = "/")
  predictors <- lapply(names(signs), function(name) histboost:::new_derived(name, "arithmetic", name, 0:1))
  expected <- vapply(unname(signs), function(sign) match.fun(sign)(columns[, 1], columns[, 2]), numeric(20))
  expect_equal(derived_values(columns, predictors, device), expected, ignore_attr = TRUE)
})

test_that("a model whose derived predictors are damaged is refused", {
  set.seed(2)
  x <- data.frame(a = runif(400, 1, 2), b = runif(400, 1, 2))
  fit <- histboost(x, x$a / x$b, trees = 3, derive = "arithmetic")
  fit$checksum <- NULL
  for (change in list(list(inputs = c(0L, 2L)), list(operation = "power"), list(constants = 1), list(hidden = TRUE))) {
    damaged <- fit
    damaged$features$derived[[1]][names(change)] <- change
    expect_refusal(predict(damaged, x), "damaged")
  }
})
