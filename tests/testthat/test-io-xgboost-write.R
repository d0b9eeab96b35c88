json_file <- function() tempfile(fileext = ".json")

exported <- function(fit) {
  file <- json_file()
  hb_write_xgboost(fit, file)
  xgboost::xgb.load(file)
}

# A row's score as the search engines' plugins compute it. They refuse keys and children other than these.
dump_score <- function(node, row) {
  if (identical(names(node), c("nodeid", "leaf"))) {
    return(node$leaf)
  }
  stopifnot(
    setequal(names(node), c("nodeid", "depth", "split", "split_condition", "yes", "no", "missing", "children")),
    c(node$yes, node$no) == vapply(node$children, `[[`, 0, "nodeid")
  )
  value <- row[[node$split]]
  is_yes <- if (is.na(value)) node$missing == node$yes else value < node$split_condition
  dump_score(node$children[[2 - is_yes]], row)
}

test_that("XGBoost predicts alike from every objective and form of data", {
  skip_without_xgboost()
  set.seed(1)
  for (objective in all_objectives) {
    for (form in c("dense", "factor")) {
      problem <- example_problem(objective, form, 400)
      fit <- histboost(problem$x, problem$y, query = problem$query, trees = 5)
      file <- json_file()
      codes <- expect_silent(hb_write_xgboost(fit, file))
      x <- if (form == "factor") coded_rows(problem$x, codes) else problem$x
      expect_same_predictions(xgboost_predict(xgboost::xgb.load(file), x), unname(predict(fit, problem$x)))
    }
  }
})

test_that("XGBoost predicts alike under the other objectives, and so does the file read back", {
  skip_without_xgboost()
  skip_if_not_installed("survival")
  x <- as.matrix(mtcars[c("wt", "hp")])
  times <- survival::Surv(mtcars$mpg, mtcars$am)
  responses <- as.matrix(mtcars[c("mpg", "carb")])
  fit_of <- function(y, ...) histboost(x, y, objective = hb_objective(...), trees = 3)
  fits <- c(
    lapply(c("absolute", "huber", "quantile", "poisson", "gamma", "tweedie"), fit_of, y = mtcars$mpg),
    lapply(c("squared", "absolute", "huber", "poisson", "gamma", "tweedie"), fit_of, y = responses),
    list(fit_of(times, "cox"), fit_of(times, "aft", distribution = "weibull")),
    list(fit_of(mtcars$mpg, function(y, link) list(gradient = link - y, hessian = rep(1, length(y))))),
    list(histboost(x, mtcars$mpg, leaves = 9, trees = 3))
  )
  file <- json_file()
  for (fit in fits) {
    expect_silent(hb_write_xgboost(fit, file))
    expect_same_predictions(xgboost_predict(xgboost::xgb.load(file), x), unname(predict(fit, x)))
    expect_equal(predict(hb_read_xgboost(file), x), predict(fit, x), tolerance = 1e-6)
  }
  curves <- function(fit) predict(fit, x, "survival", times = c(15, 25))
  hb_write_xgboost(fits[[14]], file)
  expect_equal(curves(hb_read_xgboost(file)), curves(fits[[14]]), tolerance = 1e-5)
  hb_write_xgboost(fits[[13]], file)
  expect_refusal(curves(hb_read_xgboost(file)), "no baseline hazard")
  for (fit in list(fit_of(mtcars$gear, "ordinal"), fit_of(mtcars$mpg, "quantile", probs = c(0.9, 0.1)))) {
    expect_warning(booster <- exported(fit), "thresholds|cross")
    expect_same_predictions(xgboost_predict(booster, x, outputmargin = TRUE), unname(predict(fit, x, "link")))
  }
})

test_that("unstored entries go where zero goes", {
  skip_without_xgboost()
  set.seed(2)
  x <- Matrix::rsparsematrix(500, 8, 0.3)
  fit <- histboost(x, x[, 1] - abs(x[, 2]) + (x[, 3] > 0) + rnorm(500, sd = 0.1), trees = 10)
  expect_setequal(hb_trees(fit)$missing, c("left", "right", NA))
  expect_same_predictions(xgboost_predict(exported(fit), x), predict(fit, x))
})

test_that("a level that training did not see is missing there too", {
  skip_without_xgboost()
  set.seed(3)
  x <- data.frame(town = factor(sample(c(1:1100, rep(NA, 100)), 3000, TRUE)), shop = sample(letters, 3000, TRUE))
  fit <- histboost(x, as.integer(addNA(x$town)) %% 2 + (x$shop < "k"), trees = 4)
  file <- json_file()
  codes <- hb_write_xgboost(fit, file)
  expect_identical(codes$shop, letters)
  x$town <- replace(as.character(x$town), 1:50, "new")
  x$shop[40:90] <- "new"
  expect_same_predictions(
    xgboost_predict(xgboost::xgb.load(file), coded_rows(x, lapply(codes, c, "new"))),
    predict(fit, x, unseen = "missing")
  )
})

test_that("values at a threshold, and neighbouring singles, keep their sides", {
  skip_without_xgboost()
  tenths <- seq(-2, 2, by = 0.1)
  for (values in list(tenths, round(tenths, 1), 1 + (0:40) * 2^-23, pi + (0:40) * 1.1 * 2^-22)) {
    fit <- histboost(cbind(x = values), seq_along(values), trees = 1, depth = 8, learning_rate = 1, l2 = 0)
    x <- cbind(x = c(values, if (values[[1]] < 0) (2 * (-20:19) + 1) / 20))
    expect_same_predictions(xgboost_predict(expect_silent(exported(fit)), x), predict(fit, x))
  }
})

test_that("what cannot be expressed is said", {
  stump <- function(x) histboost(data.frame(x), rep(0:1, each = 5), trees = 1)
  times <- as.POSIXct("2024-03-01", tz = "UTC") + 1:10
  for (x in list(times, 2^24 + 1:10, 1 + 1:10 * 1e-10, 1:10 * 1e-60, 1:10 * 1e60)) {
    expect_warning(hb_write_xgboost(stump(x), json_file()), "thresholds of x", class = "histboost_warning_precision")
  }
  close <- histboost(cbind(x = pi + 1:10 * 1e-9), 1:10, trees = 3)
  expect_warning(hb_write_xgboost(close, json_file()), class = "histboost_warning_precision")
  expect_silent(hb_write_xgboost(stump(1:10 * 1e8), json_file()))
  expect_warning(hb_write_xgboost(histboost(mpg ~ log(wt), mtcars, trees = 1), json_file()), "log(wt)", fixed = TRUE)
  file <- text_file("kept")
  expect_refusal(hb_write_xgboost(histboost(Species ~ ., iris, trees = 1), file, "dump"), "3 outputs")
  expect_refusal(hb_write_xgboost(histboost(Petal.Width ~ Species, iris, trees = 1), file, "dump"), "factor Species")
  expect_refusal(hb_write_xgboost(without_splits(histboost(cbind(1:2), c(1e40, 1e40), trees = 1)), file), "too large")
  expect_identical(readLines(file), "kept")
  expect_refusal(hb_write_xgboost(close, tempfile(fileext = ".ubj")), "UBJSON")
  expect_refusal(hb_write_xgboost(close, file, "text"), "`format`")
})

test_that("an offset is XGBoost's base margin", {
  skip_without_xgboost()
  fit <- histboost(mtcars[3:6], mtcars$am == 1, offset = mtcars$qsec / 20, trees = 5)
  expect_warning(booster <- exported(fit), "base_margin")
  expect_same_predictions(
    xgboost_predict(booster, as.matrix(mtcars[3:6]), base_margin = mtcars$qsec / 20),
    predict(fit, mtcars, offset = mtcars$qsec / 20)
  )
})

test_that("a file read back keeps labels, classes and types of column", {
  set.seed(4)
  problem <- mixed_frame(400)
  x <- problem$x[names(problem$x) != "at"]
  names(x)[[1]] <- 'r\u00e9al "/a>" NaN'
  fit <- histboost(x, ifelse(problem$y > 0, "high", "</low>"), positive = "high", trees = 10)
  file <- json_file()
  old <- options(OutDec = ",", scipen = -9)
  on.exit(options(old))
  expect_named(hb_write_xgboost(fit, file), c("word", "town", "size"))
  back <- hb_read_xgboost(file)
  expect_same_predictions(predict(back, x, "prob"), predict(fit, x, "prob"))
  expect_identical(predict(back, x, "class"), predict(fit, x, "class"))
  skip_without_xgboost()
  expect_identical(as_utf8(xgboost::getinfo(xgboost::xgb.load(file), "feature_name")), names(x))
})

test_that("a dump adds up to the link", {
  set.seed(5)
  problem <- example_problem("logistic", "dense", 200)
  fit <- histboost(problem$x, problem$y, trees = 5)
  file <- json_file()
  expect_warning(hb_write_xgboost(fit, file, "dump"), "OpenSearch")
  trees <- jsonlite::read_json(file)
  scores <- apply(problem$x, 1, function(row) sum(vapply(trees, dump_score, 0, row)))
  expect_same_predictions(scores, predict(fit, problem$x, "link"))
  expect_warning(hb_write_xgboost(histboost(cbind(0, 1:9), 1:9, trees = 1), file, "dump"), "OpenSearch")
  expect_identical(jsonlite::read_json(file)[[1]]$split, "f1")
})

test_that("without labels, R's xgboost takes a bare data frame", {
  skip_without_xgboost()
  fit <- histboost(Petal.Width ~ Species + Sepal.Width, iris, trees = 3)
  file <- json_file()
  x <- with_codes(iris[c("Species", "Sepal.Width")], hb_write_xgboost(fit, file, labels = FALSE))
  expect_same_predictions(xgboost_predict(xgboost::xgb.load(file), x), predict(fit, x))
})

test_that("names that XGBoost refuses are changed in the file, and restored from it", {
  x <- stats::setNames(mtcars[c("wt", "hp", "qsec", "am")], c("a[1]", "a(1)", "age<30", "b>2"))
  fit <- histboost(x, mtcars$mpg, trees = 3)
  file <- json_file()
  expect_warning(hb_write_xgboost(fit, file), "agelt30", class = "histboost_warning_export")
  expect_identical(jsonlite::fromJSON(file)$learner$feature_names, c("a(1).1", "a(1)", "agelt30", "b>2"))
  expect_same_predictions(predict(hb_read_xgboost(file), x), predict(fit, x))
  expect_no_warning(suppressWarnings(hb_write_xgboost(fit, file, "dump"), classes = "histboost_warning_plugin_missing"))
  expect_identical(jsonlite::read_json(file)[[1]]$split, hb_trees(fit)$feature[[1]])
})

test_that("a column's unit comes back from the file", {
  skip_if_not_installed("units")
  rows <- data.frame(distance = units::as_units(cars$dist, "m"), speed = cars$speed)
  fit <- histboost(speed ~ distance, rows, trees = 3)
  file <- tempfile(fileext = ".json")
  hb_write_xgboost(fit, file)
  in_cm <- data.frame(distance = units::as_units(100 * cars$dist + 1, "cm"))
  expect_equal(predict(hb_read_xgboost(file), in_cm), predict(fit, in_cm), tolerance = 1e-6)
})
