set.seed(1)
d <- data.frame(x = runif(3000), years = runif(3000, 0.01, 1), region = sample(c("a", "b", "c"), 3000, TRUE))
d$claims <- rpois(3000, d$years * exp(2 * d$x - 1))
fit <- histboost(claims ~ x + offset(log(years)), d, objective = "poisson", trees = 20, depth = 2)
linear <- glm(claims ~ x + offset(log(years)), poisson, d)

test_on_devices("with an exposure, Gini is that of the rates, weighted by it", function(device) {
  rate <- predict(fit, d, offset = 0)
  # Twice the area between the diagonal and the Lorenz curve, by trapezoids.
  gini <- function(score) {
    totals <- rowsum(cbind(d$years, d$claims), score)
    below <- cumsum(totals[, 2]) - totals[, 2] / 2
    1 - 2 * sum(totals[, 1] * below) / sum(d$years) / sum(d$claims)
  }
  expect_equal(hb_evaluate(fit, d, metrics = "gini", device = device)[[1]], gini(rate) / gini(d$claims / d$years))
  flat <- without_splits(update(fit, data = d, min_gain = 1e9))
  expect_equal(hb_evaluate(flat, d, metrics = "gini", device = device)[[1]], 0)
})

test_that("actual against expected shows rates and their volume, by any column", {
  skip_if_not_installed("ggplot2")
  plot <- plot(fit, newdata = d, feature = "region")
  total <- function(values) unname(c(tapply(values, d$region, sum)))
  expect_equal(plot$data$volume, total(d$years))
  expect_equal(plot$data$actual, total(d$claims) / total(d$years))
  expect_equal(plot$data$expected, total(predict(fit, d)) / total(d$years))
  lift <- plot(fit, "lift", d, groups = 5)
  expect_equal(lift$data$volume / sum(d$years), rep(0.2, 5), tolerance = 0.2)
  expect_false(is.unsorted(lift$data$expected))
  expect_identical(c(plot$labels$y, lift$labels$y, plot(fit, newdata = d)$labels$y), c("Rate", "Rate", "Actual rate"))
  expect_no_warning(lapply(list(plot, lift), ggplot2::ggplot_build))
})

test_that("double lift orders the rows by how two models differ", {
  skip_if_not_installed("ggplot2")
  points <- plot(fit, "double_lift", d, against = linear)$data
  expect_false(is.unsorted(points$expected / points$other))
  expect_equal(sum(points$other * points$volume), sum(fitted(linear)))
  expect_equal(plot(fit, newdata = d, against = fitted(linear))$data, points)
  expect_refusal(plot(fit, "double_lift", d), "`against` must be given")
  expect_refusal(plot(fit, "double_lift", d, against = 1:3), "3000 rows")
})

test_that("the Lorenz curve adds up exposure and claims in the order of the rates", {
  skip_if_not_installed("ggplot2")
  points <- plot(fit, "lorenz", d)$data
  rate <- predict(fit, d, offset = 0)
  expect_equal(points$volume, c(0, cumsum(tapply(d$years, rate, sum))) / sum(d$years), ignore_attr = TRUE)
  expect_equal(points$actual, c(0, cumsum(tapply(d$claims, rate, sum))) / sum(d$claims), ignore_attr = TRUE)
  expect_equal(points$gini[[1]], hb_evaluate(fit, d, metrics = "gini")[[1]])
  by_region <- plot(fit, "lorenz", d, feature = "region", against = linear)$data
  own <- by_region[by_region$group == "b" & by_region$model == "Expected", ]
  expect_equal(own$gini[[1]], hb_evaluate(fit, d[d$region == "b", ], metrics = "gini")[[1]])
  expect_refusal(plot(histboost(Species ~ ., iris, trees = 1), "lorenz", iris), "one mean")
})
