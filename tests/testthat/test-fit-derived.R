all_kinds <- c("levels", "arithmetic", "projections", "calendar")

# Each kind of derived predictor has a pattern of its own here.
derivable_frame <- function(rows) {
  d <- data.frame(
    a = runif(rows, 1, 3),
    b = runif(rows, 1, 3),
    c = replace(rnorm(rows), runif(rows) < 0.02, NA),
    day = as.Date("2020-01-01") + sample(1500, rows, replace = TRUE),
    shop = factor(sample(25, rows, replace = TRUE), 1:25),
    item = factor(sample(20, rows, replace = TRUE), 1:20)
  )
  pair <- sin(7 * as.integer(d$shop) * as.integer(d$item))
  d$y <- 3 * (d$a / d$b > 1.1) + 2 * (as.POSIXlt(d$day)$wday %in% c(0, 6)) + pair + rnorm(rows, sd = 0.3)
  d
}

used_features <- function(fit) unique(stats::na.omit(hb_trees(fit)$feature))

test_that("each kind finds its pattern, and shows it by name", {
  set.seed(1)
  train <- derivable_frame(4000)
  test <- derivable_frame(2000)
  fit <- function(derive) histboost(y ~ ., train, trees = 60, depth = 4, derive = derive, seed = 1)
  plain <- hb_evaluate(fit(NULL), test)
  names <- c(levels = "mean by (shop and item|item and shop)", arithmetic = "a / b|b / a", calendar = "weekday of day")
  for (kind in names(names)) {
    own <- fit(kind)
    expect_lt(hb_evaluate(own, test), 0.99 * plain)
    expect_match(hb_importance(own)$feature[1:5], names[[kind]], all = FALSE)
  }
  x <- matrix(rnorm(3000 * 8), ncol = 8)
  y <- sign(rowSums(x))
  loss <- function(...) hb_evaluate(histboost(x[1:1000, ], y[1:1000], trees = 60, ...), x[-(1:1000), ], y[-(1:1000)])
  expect_lt(loss(derive = "projections"), 0.7 * loss())
})

test_on_devices("a model with derived predictors is the same everywhere, and is explained in full", function(device) {
  set.seed(2)
  d <- derivable_frame(1500)
  fit <- function(..., trees = 8) histboost(y ~ ., d, trees = trees, derive = all_kinds, seed = 1, ...)
  model <- fit(device = device)
  expect_gt(length(setdiff(used_features(model), names(d))), 2)
  expect_identical(model$checksum, fit(device = "cpu", threads = 1)$checksum)
  expect_identical(model$checksum, histboost(y ~ ., d, settings = model$settings)$checksum)
  expect_identical(model$checksum, fit(trees = 5, init = fit(trees = 3), device = device)$checksum)
  link <- predict(model, d, device = device)
  expect_identical(link[5:7], predict(model, d[5:7, 6:1], device = "cpu"))
  shap <- hb_shap(model, d, device = device)
  expect_equal(rowSums(shap) + attr(shap, "baseline"), link)
  expect_subset(used_features(model), colnames(shap))
  expect_refusal(hb_write_xgboost(model, tempfile(fileext = ".json")), "derived")
})

test_that("a column of random ids gains nothing, within a fit or between folds", {
  set.seed(3)
  noise <- function(rows) data.frame(id = factor(sample(700, rows, TRUE), 1:700), other = factor(sample(9, rows, TRUE)))
  x <- noise(2000)
  y <- rnorm(2000)
  for (settings in list(list(derive = "levels"), list(factor_splits = "held_out"))) {
    folds <- hb_cv(x, y, trees = 30, settings = settings, seed = 1)
    expect_gt(min(folds$history$value), 0.995 * sd(y))
    held_out <- histboost(x, y, trees = 30, settings = settings, validation = 0.5, seed = 1)
    expect_gt(min(held_out$history$value), 0.95 * sd(y))
  }
  # With one row to a level, the mean of a row's own response would predict it exactly.
  unique_ids <- data.frame(id = factor(1:2000))
  fit <- without_splits(histboost(unique_ids, y, trees = 30, factor_splits = "held_out", metrics = "rmse"))
  expect_gt(min(fit$history$value), 0.99 * sd(y))
})

test_that("no held-out response reaches the model that predicts it", {
  set.seed(4)
  d <- derivable_frame(1500)
  fold <- rep_len(1:3, 1500)
  predicted <- function(y) {
    hb_cv(d[1:6], y, folds = fold, trees = 5, derive = all_kinds, factor_splits = "held_out", seed = 1)$predictions
  }
  before <- predicted(d$y)
  after <- predicted(ifelse(fold == 2, rnorm(1500), d$y))
  expect_identical(after[fold == 2], before[fold == 2])
  expect_true(all(after[fold != 2] != before[fold != 2]))
})

test_that("a level's mean is the shrunken mean of its rows' residuals", {
  set.seed(5)
  id <- factor(sample(30, 600, replace = TRUE))
  y <- as.integer(id) + rnorm(600)
  predictors <- histboost(data.frame(id), y, trees = 1, factor_splits = "held_out")$features$derived
  id <- factor(id, sort(levels(id), method = "radix"))
  values <- function(predictor) utils::tail(predictor$constants, 30)
  expect_equal(values(predictors[[1]]), as.vector(tapply(y - mean(y), id, sum) / (table(id) + 5)), tolerance = 1e-6)
  expect_equal(values(predictors[[2]]), as.vector(table(id)))
})

test_that("held-out statistics divide a factor's levels, and the trees show only the factor", {
  set.seed(6)
  effect <- rnorm(1500)
  draw <- function(rows) {
    id <- sample(1500, rows, replace = TRUE)
    data.frame(id = factor(id, 1:1500), other = runif(rows), y = effect[id] + rnorm(rows))
  }
  train <- draw(5000)
  test <- draw(5000)
  fit <- function(rule) histboost(y ~ ., train, trees = 40, depth = 3, factor_splits = rule, seed = 1)
  loss <- function(rule) suppressWarnings(hb_evaluate(fit(rule), test))
  expect_lt(loss("held_out"), 0.98 * loss("sorted"))
  expect_setequal(used_features(fit("held_out")), c("id", "other"))
  expect_identical(colnames(hb_shap(fit("held_out"), train[1:2, ])), c("id", "other"))
})

test_that("nothing is derived that would break a constraint", {
  set.seed(7)
  d <- derivable_frame(2000)
  fit <- function(...) histboost(y ~ ., d, trees = 30, derive = all_kinds, seed = 1, ...)
  rising <- fit(monotone = c(b = 1, day = -1))
  additive <- fit(interactions = list(c("shop", "item"), c("a", "c")))
  expect_gt(length(rising$features$derived), 0)
  expect_gt(length(additive$features$derived), 0)
  for (row in 1:10) {
    along <- function(model, ...) {
      predict(model, data.frame(d[row, setdiff(names(d), ...names())], ..., row.names = NULL))
    }
    expect_gte(min(diff(along(rising, b = seq(1, 3, 0.02)))), 0)
    expect_lte(max(diff(along(rising, day = as.Date("2021-01-01") + 0:60))), 0)
    corners <- along(additive, a = c(1.2, 2.8, 1.2, 2.8), b = c(1.2, 1.2, 2.8, 2.8))
    expect_equal(corners[[2]] - corners[[1]], corners[[4]] - corners[[3]])
  }
})

test_that("every objective and form of data can derive predictors", {
  set.seed(8)
  data <- example_predictors("factor", 500)
  for (objective in c(varied_objectives(), "softmax", "logistic")) {
    y <- response_for(objective, data$signal)
    link <- function(...) c(predict(histboost(data$x, y, objective = objective, trees = 10, ...), data$x, "link"))
    expect_gt(cor(link(derive = all_kinds, factor_splits = "held_out"), link()), 0.75)
  }
  x <- example_predictors("sparse", 800)$x
  y <- x[, 2] - x[, 3] + x[, 4] + x[, 6]
  fit <- function(x) histboost(x, y, trees = 5, derive = all_kinds, seed = 1)
  expect_gt(length(fit(x)$features$derived), 0)
  expect_identical(predict(fit(x), x), predict(fit(as.matrix(x)), as.matrix(x)))
})

test_that("binned data derive from their factors, and refuse the other kinds", {
  set.seed(9)
  d <- derivable_frame(1500)
  binned <- hb_data(d[1:6], d$y)
  fit <- function(...) histboost(..., trees = 5, derive = "levels", seed = 1)
  expect_identical(fit(binned)$checksum, fit(d[1:6], d$y)$checksum)
  expect_refusal(histboost(binned, trees = 1, derive = "calendar"), "keep only bins")
  expect_refusal(histboost(y ~ ., d, trees = 1, derive = "ratios"), "must be some of")
})
