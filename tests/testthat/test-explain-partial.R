# The definition: set the columns in every row, predict, and average.
averaged <- function(fit, data, ..., weights = rep(1, nrow(data)), type = "response") {
  data[names(list(...))] <- list(...)
  unname(apply(as.matrix(predict(fit, data, type = type)), 2, weighted.mean, weights))
}

test_on_devices("it is the weighted mean prediction with the feature set", function(device) {
  fit <- histboost(mpg ~ wt + hp + factor(cyl), mtcars, trees = 20)
  found <- hb_partial(fit, mtcars, "wt", c(2, 4, NA), weights = carb, device = device)
  expected <- vapply(c(2, 4, NA), function(wt) averaged(fit, mtcars, wt = wt, weights = mtcars$carb), 0)
  expect_equal(
    as.data.frame(found),
    data.frame(wt = c(2, 4, NA), value = expected),
    ignore_attr = c("roles", "type", "scale_name")
  )
  expect_identical(hb_partial(fit, mtcars, "wt", c(2, 4, NA), weights = "carb"), found)
})

test_that("a column changes every term and offset that uses it, and a term only itself", {
  fit <- histboost(mpg ~ log(wt) + I(hp / wt) + factor(cyl) + offset(-wt), mtcars, trees = 20)
  expect_equal(hb_partial(fit, mtcars, "wt", list(wt = 3))$value, averaged(fit, mtcars, wt = 3))
  by_term <- hb_partial(fit, mtcars, "I(hp/wt)", c(30, 60))
  expect_equal(by_term$value[[2]], averaged(fit, mtcars, hp = 60 * mtcars$wt))
  by_level <- hb_partial(fit, mtcars, "factor(cyl)")
  expect_identical(by_level[[1]], factor(c(4, 6, 8)))
  expect_identical(by_level$value, hb_partial(fit, mtcars, "cyl")$value)
  expect_identical(hb_partial(fit, mtcars, "factor(cyl)", c(8, 4))$value, by_level$value[c(3, 1)])
  expect_warning(hb_partial(fit, mtcars, "cyl", c(4, 5)), class = "histboost_warning_unseen_level")
})

test_that("two features, several outputs and single rows each have their column", {
  fit <- histboost(Species ~ ., iris, trees = 5)
  pair <- c("Petal.Length", "Petal.Width")
  found <- hb_partial(fit, iris, pair, list(Petal.Width = c(0.2, 2), Petal.Length = c(1, 4, 6)), type = "link")
  expect_named(found, c(pair, "output", "value"))
  at <- found[found$Petal.Length == 4 & found$Petal.Width == 2, ]
  expect_identical(at$output, unique(iris$Species))
  expect_equal(at$value, averaged(fit, iris, Petal.Length = 4, Petal.Width = 2, type = "link"))
  expect_identical(nrow(hb_partial(fit, iris, pair, iris[1:5, pair])), 15L)

  each <- hb_partial(fit, iris, "Petal.Length", c(1, 5), individual = TRUE)
  expect_named(each, c("Petal.Length", "row", "output", "value"))
  at <- each[each$Petal.Length == 5 & each$output == "virginica", ]
  expect_identical(at$value, predict(fit, transform(iris, Petal.Length = 5))[at$row, "virginica"])
  expect_named(
    hb_partial(histboost(mpg ~ ., data.frame(mpg = 1:4, value = 1:4), trees = 1), list(value = 1), "value"),
    c("value", "value.1")
  )
})

test_that("every form of the rows gives the same", {
  set.seed(1)
  problem <- example_problem("squared", "sparse", 300)
  dense <- as.matrix(problem$x)
  fit <- histboost(problem$x, problem$y, trees = 10)
  expected <- hb_partial(fit, as.data.frame(dense), c("x4", "x1"), 4)
  expect_identical(nrow(expected), 16L)
  expect_equal(expected$value[[7]], averaged(fit, as.data.frame(dense), x4 = expected$x4[[7]], x1 = expected$x1[[7]]))
  expect_identical(hb_partial(fit, dense[, 6:1], c("x4", "x1"), 4), expected)
  expect_identical(hb_partial(fit, problem$x[, 6:1], c("x4", "x1"), 4), expected)
  unnamed <- histboost(unname(dense), problem$y, trees = 10)
  expect_identical(hb_partial(unnamed, unname(dense), c("V4", "V1"), 4)$value, expected$value)
  expect_identical(hb_partial(unnamed, as.data.frame(dense), c("V4", "V1"), 4)$value, expected$value)
  skip_if_not_installed("arrow")
  expect_identical(hb_partial(fit, arrow::arrow_table(as.data.frame(dense)), c("x4", "x1"), 4), expected)
})

test_that("a column that a file lacks can be varied", {
  train <- hb_read_svmlight(text_file(c("0 1:1", "0 1:2", "9 1:1 2:1", "9 1:2 2:1")))
  fit <- histboost(train, trees = 1, depth = 1, learning_rate = 1, l2 = 0)
  expect_equal(hb_partial(fit, hb_read_svmlight(text_file("0 1:1")), "f2", 0:1)$value, c(0, 9))
})

test_that("the default grid keeps a column's type, and takes its own values", {
  set.seed(2)
  mixed <- mixed_frame(200)
  fit <- histboost(mixed$x, mixed$y, trees = 10)
  for (name in names(mixed$x)) {
    found <- hb_partial(fit, mixed$x, name, 5)
    column <- if (name == "word") factor(mixed$x$word) else mixed$x[[name]]
    expect_identical(class(found[[name]]), class(column))
    expect_true(all(found[[name]] %in% column) && nrow(found) <= 5)
    expect_equal(found$value[[2]], do.call(averaged, c(list(fit, mixed$x), found[2, name, drop = FALSE])))
  }
  line <- data.frame(x = 1:200, y = 1:200)
  expect_identical(hb_partial(histboost(y ~ x, line, trees = 1), line, "x")$x, seq(5L, 195L, 10L))
})

test_that("bad input is refused, and unseen levels warn once", {
  fit <- histboost(Sepal.Length ~ Species + Petal.Length, iris, trees = 3)
  expect_refusal(hb_partial(fit, iris, "petal.length"), "The nearest are Petal.Length")
  expect_refusal(hb_partial(fit, iris, 1), "one name, or two")
  expect_refusal(hb_partial(fit, iris[0, ], "Species"), "no rows")
  expect_refusal(hb_partial(fit, iris, "Species", "rose"), "training did not see")
  expect_refusal(hb_partial(fit, iris, "Petal.Length", "long"), "must be numeric")
  expect_refusal(hb_partial(fit, iris, "Petal.Length", 2.5), "For that one value")
  expect_refusal(hb_partial(fit, iris, "Petal.Length", list(other = 1)), "with the name Petal.Length")
  expect_refusal(hb_partial(fit, iris, "Species", type = "class"), "`type` must be one of")
  expect_refusal(hb_partial(fit, iris, "Species", weights = -Sepal.Width), "not negative")
  expect_refusal(hb_partial(fit, iris, "Species", weights = numeric(150)), "all 0")
  expect_refusal(hb_partial(fit, transform(iris, Petal.Length = NA), "Petal.Length"), "Pass `grid`")
  expect_length(capture_warnings(hb_partial(fit, transform(iris, Species = "new"), "Petal.Length")), 1)
})

test_that("every objective's own prediction is averaged", {
  set.seed(3)
  problem <- example_predictors("factor", 200)
  x <- problem$x
  for (objective in varied_objectives()) {
    fit <- histboost(x, response_for(objective, problem$signal), objective = objective, trees = 3)
    expect_equal(hb_partial(fit, x, "x1", list(0.5))$value, averaged(fit, x, x1 = 0.5))
    if (identical(objective, "cox")) {
      curves <- predict(fit, transform(x, x1 = 0.5), type = "survival", times = 1:2)
      expect_equal(hb_partial(fit, x, "x1", list(0.5), "survival", times = 1:2)$value, unname(colMeans(curves)))
    }
  }
})

test_that("a model from XGBoost keeps taking unstored entries for missing", {
  skip_without_xgboost()
  set.seed(4)
  problem <- example_problem("squared", "sparse", 300)
  booster <- xgboost_fit(problem$x, problem$y)
  changed <- problem$x
  changed[, "x2"] <- 0.5
  found <- hb_partial(hb_read_xgboost(xgboost::xgb.save.raw(booster)), problem$x, "x2", list(0.5))
  expect_equal(found$value, mean(xgboost_predict(booster, changed)), tolerance = 1e-6)
})

test_that("a factor that an XGBoost model knows by its codes is varied by level or by code", {
  skip_without_xgboost()
  booster <- xgboost_fit(iris[-1], iris[[1]], max_depth = 6)
  fit <- suppressMessages(hb_read_xgboost(xgboost::xgb.save.raw(booster)))
  at_level <- function(level) {
    mean(xgboost_predict(booster, replace(iris[-1], "Species", factor(level, levels(iris$Species)))))
  }
  expected <- vapply(levels(iris$Species), at_level, 0, USE.NAMES = FALSE)
  expect_equal(hb_partial(fit, iris, "Species")$value, expected, tolerance = 1e-6)
  codes <- cbind(as.matrix(iris[2:4]), Species = as.integer(iris$Species) - 1)
  expect_equal(hb_partial(fit, codes, "Species", 0:2)$value, expected, tolerance = 1e-6)
})

test_that("64-bit integers are varied as numbers", {
  skip_if_not_installed("bit64")
  rows <- data.frame(id = bit64::as.integer64(c(1, 1, 5, 5)), y = c(0, 0, 8, 8))
  fit <- histboost(y ~ id, rows, trees = 1, learning_rate = 1, l2 = 0)
  expect_equal(as.list(hb_partial(fit, rows, "id")), list(id = c(1, 5), value = c(0, 8)), ignore_attr = TRUE)
})
