set.seed(1)
d <- data.frame(x = runif(600), w = runif(600), id = rep(1:60, 10))
d$y <- rpois(600, exp(2 * d$x))
predictions <- list(flat = rep(mean(d$y), 600), glm = fitted(glm(y ~ x, poisson, d)))

test_that("the difference is that of glm()'s deviances, and the p-value is near the t test's", {
  residuals <- lapply(predictions, function(mean) poisson()$dev.resids(d$y, mean, 1))
  found <- hb_compare(predictions, y = d$y, weights = d$w, objective = "poisson")$comparisons
  expect_equal(found$estimate, weighted.mean(residuals$glm - residuals$flat, d$w))
  expect_identical(found$wins, sum(residuals$glm < residuals$flat))
  noisy <- predictions$glm + rnorm(600, sd = 0.1)
  found <- hb_compare(noisy, predictions$glm, y = d$y)
  expected <- t.test((noisy - d$y)^2, (predictions$glm - d$y)^2, paired = TRUE)
  expect_equal(found$estimate, expected$estimate, ignore_attr = TRUE)
  expect_equal(found$p.value, expected$p.value, tolerance = 0.1)
  expect_output(print(found), "rows = 600")
})

test_that("a group's rows count as one pair, and rows without a value are left out", {
  found <- hb_compare(predictions$glm, predictions$flat, y = d$y, group = d$id, metric = "mae")
  expect_equal(found$differences$a, c(tapply(abs(predictions$glm - d$y), d$id, mean)), ignore_attr = TRUE)
  expect_identical(hb_compare(replace(predictions$glm, 1:2, NA), predictions$flat, y = d$y)$dropped, 2L)
})

test_that("classes take probabilities, by name, and cross-validations", {
  validated <- hb_cv(Species ~ ., iris, trees = 10, seed = 1)
  equal <- matrix(1 / 3, 150, 3)
  expected <- mean(-log(validated$predictions[cbind(1:150, as.integer(iris$Species))])) - log(3)
  expect_equal(hb_compare(validated, equal, y = iris$Species)$estimate[[1]], expected)
  expect_equal(hb_compare(validated$predictions[, 3:1], equal, y = iris$Species)$estimate[[1]], expected)
  found <- hb_compare(d$x, rep(0.5, 600), y = d$y > 2, metric = "brier")
  expect_equal(found$estimate[[1]], mean((d$x - (d$y > 2))^2) - 0.25)
})

test_that("predictions that do not suit the response are refused", {
  expect_refusal(hb_compare(predictions), "give `y`")
  expect_refusal(hb_compare(predictions, y = d$y[-1]), "599 rows")
  expect_refusal(hb_compare(lapply(predictions, log), y = d$y > 2), "probabilities")
  expect_refusal(hb_compare(lapply(predictions, `-`), y = d$y, objective = "poisson"), "response scale")
  expect_refusal(hb_compare(predictions, y = d$y, metric = "gini"), "must be one of")
  expect_refusal(hb_compare(predictions, y = d$y, objective = "normal"), "Predictions alone")
})
