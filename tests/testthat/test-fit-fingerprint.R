expectile <- function(tau) {
  hb_objective(function(y, link) {
    weight <- ifelse(y > link, tau, 1 - tau)
    list(gradient = weight * (link - y), hessian = weight)
  })
}

pinball <- function(tau) function(y, prediction) mean((y - prediction) * (tau - (y < prediction)))

# Removes what version 0.1.0 did not save.
as_released <- function(path) {
  saved <- readRDS(path)
  saved$checkpoint$functions <- NULL
  saveRDS(saved, path)
}

test_that("a checkpoint is refused if only labels, formula constants or captured values differ", {
  fit <- function(..., trees = 3) {
    function(path, limit = Inf) histboost(..., trees = trees, seed = 1, checkpoint = path, time_limit = limit)
  }
  renamed <- transform(iris, Species = factor(Species, labels = c("a", "b", "c")))
  pairs <- list(
    labels = list(fit(Species ~ ., iris), fit(Species ~ ., renamed)),
    `other data` = list(fit(mtcars[-1], mtcars$mpg > 20), fit(mtcars[-1], factor(mtcars$mpg > 20))),
    labels = list(fit(cbind(a = mpg, b = hp) ~ wt, mtcars), fit(cbind(c = mpg, d = hp) ~ wt, mtcars)),
    constants = list(fit(mpg ~ scale(wt), mtcars), fit(mpg ~ scale(wt), transform(mtcars, wt = wt * 4))),
    constants = lapply(c(3.01, 3.02), function(k) fit(mpg ~ I(wt > k), mtcars)),
    `\`objective\` differs` = lapply(c(0.1, 0.9), function(tau) fit(mpg ~ ., mtcars, objective = expectile(tau))),
    `\`metrics\` differs` = lapply(c(0.1, 0.9), function(tau) fit(mpg ~ ., mtcars, metrics = pinball(tau))),
    `\`metrics\` differs` = lapply(c(0.1, 0.9), function(tau) {
      fit(mpg ~ ., mtcars, metrics = pinball(tau), validation = 0.3, patience = 2)
    })
  )
  for (k in seq_along(pairs)) {
    for (is_released in c(FALSE, TRUE)) {
      path <- tempfile()
      # The first round is always grown.
      suppressWarnings(pairs[[k]][[1]](path, 1e-9))
      if (is_released) {
        as_released(path)
      }
      expect_refusal(pairs[[k]][[2]](path), names(pairs)[[k]])
      expect_identical(hb_trees(pairs[[k]][[1]](path)), hb_trees(pairs[[k]][[1]](NULL)))
      expect_refusal(pairs[[k]][[2]](path), names(pairs)[[k]])
    }
  }
})

test_that("a metric that only reports may use a variable that does not change its value", {
  noting <- function(note) function(y, prediction) mean(prediction^2) + 0 * nchar(note)
  held_out <- list(x = iris[1:99, 2:4], y = iris[1:99, 1], offset = 1:99)
  calls <- list(
    list(iris[1:4], iris$Species, validation = 0.3),
    list(iris[2:4], iris[[1]], offset = 1:150, validation = held_out),
    list(iris[1:4], as.integer(iris$Species), objective = "ordinal"),
    list(iris[2:4], iris[[1]] > 6, query = 1:150 %% 30, position = 0:149 %/% 30 %% 2, validation = 0.3)
  )
  for (call in calls) {
    path <- tempfile()
    fit <- function(note) do.call(histboost, c(call, trees = 3, metrics = noting(note), checkpoint = path))
    expect_identical(fit("first run")$history, fit("second run")$history)
  }
})

test_that("an automatic checkpoint from another search predicts, and starts again with a message", {
  path <- tempfile()
  fit <- function(path) {
    histboost(mpg ~ ., mtcars, depth = 2, learning_rate = 0.5, patience = 3, seed = 1, checkpoint = path)
  }
  count_saves(fit, path, last = 2)
  saved <- readRDS(path)
  saved$checkpoint$stages[[1]]$key <- 0
  saveRDS(saved, path)
  expect_length(predict(readRDS(path), mtcars), 32)
  expect_message(resumed <- fit(path), "starts again", class = "histboost_message")
  expect_identical(resumed, fit(NULL))
})

test_that("a read-only checkpoint gives its finished model, but is not written to", {
  fit <- function(path, ...) histboost(mpg ~ ., mtcars, trees = 3, seed = 1, checkpoint = path, ...)
  paths <- c(tempfile(), tempfile())
  finished <- fit(paths[[1]])
  suppressWarnings(fit(paths[[2]], time_limit = 1e-9))
  Sys.chmod(paths, "444")
  expect_identical(fit(paths[[1]]), finished)
  expect_refusal(fit(paths[[2]]), "Give another `checkpoint`, or make it writable")
})

test_that("a predictor's unit must match, unless the checkpoint is too old to have one", {
  skip_if_not_installed("units")
  path <- tempfile()
  fit <- function(x, ...) histboost(data.frame(x), cars$speed, trees = 6, seed = 1, ...)
  metres <- units::as_units(cars$dist, "m")
  expect_warning(fit(cars$dist, checkpoint = path, time_limit = 1e-9), "time_limit")
  expect_refusal(fit(metres, checkpoint = path), "unit of a predictor")
  saved <- readRDS(path)
  saved$checkpoint$functions <- NULL
  saveRDS(saved, path)
  expect_identical(fit(metres, checkpoint = path), fit(metres))
})
