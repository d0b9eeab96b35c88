test_that("the intervals of the bias cover the truth, and are drawn", {
  set.seed(1)
  fits <- replicate(8, simplify = FALSE, {
    histboost(click ~ ., simulate_clicks(1500), query = search, position = shown, trees = 2, validation = 0.2)
  })
  bias <- do.call(rbind, lapply(fits, function(fit) fit$position_bias[-1, ]))
  expect_gt(mean(bias$lower < 1 / bias$position & 1 / bias$position < bias$upper), 0.85)
  expect_lt(median(bias$upper / bias$lower), 1.8)
  expect_output(print(fits[[1]]), "bias added to the scores")
  skip_if_not_installed("ggplot2")
  expect_equal(ggplot2::layer_data(plot(fits[[1]], "position"))$ymax, fits[[1]]$position_bias$upper)
  expect_match(plot(fits[[1]])$labels$subtitle, "bias added to the scores")
  expect_refusal(plot(histboost(mpg ~ wt, mtcars, trees = 1), "position"), "no bias to plot")
})

test_that("a log whose order follows from the predictors gets a warning", {
  set.seed(2)
  grow <- function(noise) {
    histboost(click ~ ., simulate_clicks(1000, noise), query = search, position = shown, trees = 2)
  }
  expect_warning(grow(0), class = "histboost_warning_position_bias")
  expect_no_warning(grow(0.25))
})
