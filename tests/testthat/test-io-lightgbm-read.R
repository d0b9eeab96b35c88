skip_if_not_installed("lightgbm")

set.seed(1)
draw <- function(rows) {
  x <- cbind(a = rnorm(rows), b = sample(-2:3, rows, TRUE), c = runif(rows), shop = sample(0:69, rows, TRUE), flat = 1)
  x[runif(rows) < 0.1, "a"] <- NA
  x[runif(rows) < 0.05, "shop"] <- NA
  x
}
x <- draw(2000)
signal <- ifelse(is.na(x[, "a"]), 2, x[, "a"]) +
  (x[, "b"] == 0) * 2 +
  x[, "c"] +
  ((x[, "shop"] %% 3) %in% 1) +
  rnorm(2000)
new <- draw(300)
new[1:6, "shop"] <- c(-1, 70, 1e6, 3.7, NaN, 0)
new[7:9, "b"] <- c(NA, 1e-36, -Inf)
new[10, "c"] <- NA

trained <- function(y, ..., group = NULL, rows = x) {
  settings <- list(num_leaves = 12, num_threads = 1, min_data_per_group = 5, cat_smooth = 1, ...)
  data <- lightgbm::lgb.Dataset(rows, label = y, group = group, categorical_feature = 4L)
  lightgbm::lgb.train(settings, data, 6, verbose = -1)
}

file_of <- function(booster) text_file(booster$save_model_to_string()) # nolint: object_usage_linter.

imported <- function(booster, ...) suppressMessages(hb_read_lightgbm(file_of(booster), ...))

test_that("each objective and each rule for missing values predicts and explains as in LightGBM", {
  grade <- findInterval(signal, 1:2)
  boosters <- c(
    lapply(c("regression", "l1", "huber", "fair", "mape", "quantile"), function(name) {
      trained(signal, objective = name)
    }),
    lapply(c("poisson", "gamma", "tweedie"), function(name) trained(exp(signal / 3), objective = name)),
    lapply(c("lambdarank", "rank_xendcg"), function(name) trained(grade, objective = name, group = rep(20, 100))),
    trained(signal > 1, objective = "binary", sigmoid = 0.7),
    trained(plogis(signal), objective = "cross_entropy"),
    trained(grade, objective = "multiclass", num_class = 3),
    trained(signal, objective = "regression", use_missing = FALSE),
    trained(signal, objective = "regression", zero_as_missing = TRUE),
    trained(signal, objective = "regression", boosting = "dart"),
    trained(signal > 1, objective = "binary", boosting = "rf", bagging_fraction = 0.5, bagging_freq = 1),
    trained(signal, objective = "regression", min_gain_to_split = 1e9)
  )
  for (booster in boosters) {
    fit <- imported(booster)
    expected <- predict(booster, new)
    expect_equal(predict(fit, new), expected, tolerance = 1e-13, ignore_attr = TRUE)
    expect_identical(predict(fit, as.data.frame(new)), predict(fit, new))
    expect_identical(predict(fit, Matrix::Matrix(new, sparse = TRUE)), predict(fit, new))
    file <- hb_save(fit, tempfile())
    expect_identical(predict(hb_load(file), new), predict(fit, new))
    expect_identical(
      histboost:::engine_score_file(file, t(new), character(1500), 0L, double()),
      c(t(predict(fit, new)))
    )
  }
  for (booster in boosters[c(1, 16)]) {
    expect_equal(
      hb_shap(imported(booster), new)[, 1:5],
      predict(booster, new, type = "contrib")[, 1:5],
      ignore_attr = TRUE
    )
  }
})

test_that("a row at a threshold goes left", {
  booster <- trained(signal, objective = "regression")
  thresholds <- histboost:::engine_parse_numbers(unlist(strsplit(
    sub(".*=", "", grep("^threshold=", readLines(file_of(booster)), value = TRUE)),
    " "
  )))
  at <- cbind(a = thresholds, b = thresholds, c = thresholds, shop = 1, flat = 1)
  expect_equal(predict(imported(booster), at), predict(booster, at), tolerance = 1e-13)
})

test_that("factors are matched by the labels from pandas or from levels, and never by a guess", {
  labels <- paste0("shop ", 70:1)
  frame <- transform(as.data.frame(x), shop = factor(labels[shop + 1]))
  booster <- trained(signal, objective = "regression")
  expected <- predict(booster, x)
  expect_message(hb_read_lightgbm(file_of(booster)), "no labels for shop")
  expect_equal(predict(imported(booster, levels = list(shop = labels)), frame), expected)
  pandas <- c(booster$save_model_to_string(), paste0("pandas_categorical:", jsonlite::toJSON(list(labels))))
  expect_equal(predict(hb_read_lightgbm(text_file(pandas)), frame), expected)

  from_one <- trained(signal, objective = "regression", rows = data.matrix(frame))
  expect_refusal(predict(imported(from_one), frame), "must be numeric codes")
  rules <- list(shop = stats::setNames(1:70, levels(frame$shop)))
  expect_equal(predict(imported(from_one, levels = rules), frame), predict(from_one, data.matrix(frame)))
  expect_refusal(imported(booster, levels = list(shop = labels[1:3])), "has no label for")
})

test_that("an imported model can be continued", {
  for (zero_as_missing in c(FALSE, TRUE)) {
    first <- imported(trained(signal, objective = "regression", zero_as_missing = zero_as_missing))
    more <- histboost(x, signal, init = first, trees = 20, metrics = "rmse")
    expect_identical(predict(more, new, trees = 6), predict(first, new))
    expect_equal(more$history$value[[20]], sqrt(mean((predict(more, x) - signal)^2)))
    expect_lt(more$history$value[[20]], 0.9 * hb_evaluate(first, x, signal))
  }
})

test_that("what cannot be read is refused, and another format is named", {
  expect_refusal(imported(trained(signal, objective = "regression", linear_tree = TRUE)), "linear")
  expect_refusal(imported(trained(abs(signal), objective = "regression", reg_sqrt = TRUE)), "no equivalent")
  expect_refusal(imported(trained(signal > 1, objective = "multiclassova", num_class = 2)), "no equivalent")
  booster <- trained(signal, objective = "regression")
  lines <- readLines(file_of(booster))
  expect_refusal(hb_read_lightgbm(text_file(lines[1:40])), "cut short")
  for (at in grep("^(num_leaves|left_child|leaf_value|split_feature|cat_boundaries|decision_type)=", lines)[1:6]) {
    expect_refusal(hb_read_lightgbm(text_file(replace(lines, at, paste(lines[[at]], "1")))), "damaged")
  }
  expect_identical(suppressMessages(hb_read_lightgbm(text_file(paste0(lines, "\r")))), imported(booster))
  expect_refusal(hb_read_lightgbm(text_file("CBM1")), "is a CatBoost model")
  expect_refusal(hb_read_lightgbm(text_file(booster$dump_model())), "JSON dump")
  expect_refusal(hb_read_xgboost(file_of(booster)), "Use `hb_read_lightgbm()`")
  fit <- histboost(x, signal, trees = 1)
  expect_refusal(hb_read_lightgbm(hb_save(fit, tempfile())), "Use `hb_load()`")
  expect_refusal(hb_load(hb_write_onnx(fit, tempfile())), "is an ONNX model")
})
