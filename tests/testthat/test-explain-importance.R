test_that("a stump's gain is the sum of squares that lm() explains", {
  fit <- histboost(mpg ~ am + one, transform(mtcars, one = 1), trees = 1, depth = 1, l2 = 0)
  expected <- data.frame(
    feature = c("am", "one"),
    gain = c(anova(lm(mpg ~ am, mtcars))$`Sum Sq`[[1]], 0),
    cover = c(32, 0),
    splits = 1:0
  )
  expect_equal(as.data.frame(hb_importance(fit)), expected, tolerance = 1e-5)
})

test_that("it totals the splits of every output, by falling gain", {
  fit <- histboost(Species ~ ., iris, trees = 10)
  nodes <- hb_trees(fit)
  importance <- hb_importance(fit)
  total <- function(values) as.vector(tapply(values, factor(nodes$feature, importance$feature), sum, default = 0))
  expect_equal(importance$gain, total(nodes$gain))
  expect_equal(importance$cover, total(nodes$cover))
  expect_equal(importance$splits, total(rep(1, nrow(nodes))))
  expect_false(is.unsorted(-importance$gain))
  unsplit <- without_splits(histboost(Species ~ ., iris, trees = 1, min_gain = 1e6))
  expect_identical(hb_importance(unsplit)$gain, numeric(4))
  expect_refusal(hb_importance(iris), "must be a model")
})

test_on_devices("permutation importance is the loss that a shuffle should cause", function(device) {
  set.seed(1)
  rows <- data.frame(a = rbinom(4000, 1, 0.5), b = rbinom(4000, 1, 0.5), idle = 0)
  rows$y <- 4 * rows$a + 2 * rows$b
  fit <- histboost(y ~ ., rows, trees = 10, depth = 2, learning_rate = 1)
  shuffle <- function(...) withr::with_seed(1, hb_importance(fit, rows, "permutation", ...))
  found <- shuffle(device = device)
  # Half of the rows get the other value.
  expect_equal(found$change, c(4, 2, 0) / sqrt(2), tolerance = 0.02)
  expect_identical(found, shuffle(device = "cpu"))
  expect_equal(shuffle(groups = list(both = c("a", "b")))$change, sqrt(10), tolerance = 0.02)
  expect_refusal(shuffle(groups = list(both = "absent")), "absent")
  expect_refusal(hb_importance(fit, rows), "only for")
  skip_if_not_installed("ggplot2")
  expect_equal(ggplot2::layer_data(plot(found), 2)$xmax, found$change + 2 * found$se)
})

test_that("a ranker's columns are shuffled within queries", {
  set.seed(2)
  rows <- data.frame(search = rep(1:200, each = 5), x = runif(1000), news = rep(0:1, each = 5))
  rows$y <- ifelse(rows$news == 1, rows$x > 0.7, rows$x < 0.3) + 0
  found <- hb_importance(histboost(y ~ ., rows, query = search, trees = 10), rows, "permutation")
  expect_identical(found$feature, c("x", "news"))
  expect_gt(found$change[[1]], 0.1)
  expect_identical(found$change[[2]], 0)
})
