test_that("a model survives saveRDS(), and holds nothing of its caller", {
  make <- function() {
    ballast <- runif(1e6)
    histboost(Species ~ . + log(Sepal.Width), iris, weights = Petal.Width + length(ballast) * 0, trees = 3)
  }
  fit <- make()
  expect_lt(length(serialize(fit, NULL)), 50000)
  file <- tempfile()
  saveRDS(fit, file)
  expect_identical(readRDS(file), fit)
  expect_identical(predict(readRDS(file), iris), predict(fit, iris))
})

test_that("a saved model of format 1 opens and predicts as it did", {
  saved <- readRDS(test_path("models", "format-1.rds"))
  expect_identical(saved$fit$format, 1L)
  expect_identical(predict(saved$fit, saved$data), saved$predictions)
  expect_identical(hb_trees(saved$fit), saved$trees)
})

test_that("a damaged model is refused", {
  cars <- transform(mtcars, cyl = factor(cyl))
  fit <- histboost(mpg ~ cyl + qsec, cars, trees = 3)
  for (array in names(fit$forest)) {
    for (damage in list(function(values) values[-1], as.character)) {
      damaged <- fit
      damaged$forest[[array]] <- damage(fit$forest[[array]])
      expect_refusal(predict(damaged, cars), "damaged")
    }
  }
  for (array in c("levels", "root", "output", "feature", "left", "set_end")) {
    for (value in c(NA, 1000000L)) {
      damaged <- fit
      damaged$forest[[array]][1] <- value
      expect_refusal(predict(damaged, cars), "damaged")
    }
  }
  expect_refusal(hb_trees(utils::modifyList(fit, list(features = NULL))), "damaged")
  expect_refusal(hb_trees(utils::modifyList(fit, list(format = fit$format + 1L))), "Upgrade")
  expect_refusal(hb_trees(cars), "must be a model")
})

test_that("a model saved without its origin is imported if it has no count of rows", {
  file <- hb_read_xgboost(test_path("xgboost", "3.4.2-labels.ubj"))
  fitted <- histboost(mpg ~ ., mtcars, trees = 1)
  for (model in list(file, fitted)) {
    expect_identical(capture.output(replace(model, "origin", NULL)), capture.output(model))
  }
  expect_match(capture.output(file)[[3]], "^Read from XGBoost")
})

test_that("an edit that leaves the model well formed is refused too", {
  cars <- transform(mtcars, cyl = factor(cyl))
  fit <- histboost(am > 0 ~ cyl + qsec, cars, trees = 3)
  predict(fit, cars)
  edits <- alist(
    edited$forest$value[3] <- 0.5,
    edited$forest$threshold[1] <- 17,
    edited$forest$missing_left[1] <- xor(edited$forest$missing_left[1], as.raw(1)),
    edited$features$detail[[1]] <- rev(edited$features$detail[[1]]),
    edited$features$name <- rev(edited$features$name),
    edited$response$positive <- 1L,
    edited$recipe$terms <- "qsec",
    edited$recipe <- NULL,
    edited$settings$trees <- 2L,
    edited$settings$depth <- "deep",
    edited$history <- data.frame()
  )
  for (edit in edits) {
    edited <- fit
    eval(edit)
    expect_refusal(predict(edited, cars), "damaged")
  }
})

test_that("no damage to a model without a checksum crashes", {
  set.seed(1)
  data <- mixed_frame(2500)
  data$x$town <- paste0("town", sample(1200, 2500, TRUE))
  fit <- histboost(data$x, data$y, trees = 2, depth = 3)
  fit$checksum <- NULL
  outcomes <- replicate(600, {
    array <- sample(names(fit$forest), 1)
    values <- fit$forest[[array]]
    fit$forest[[array]][sample(length(values), 1)] <- suppressWarnings(as.vector(
      sample(c(-2:20, NA, Inf, 2^31 - 1), 1),
      typeof(values)
    ))
    tryCatch(all(is.finite(predict(fit, data$x))) && is.data.frame(hb_trees(fit)), histboost_error = function(e) NA)
  })
  expect_setequal(outcomes, c(TRUE, NA))
})

test_that("a saved model with a checksum opens and predicts as it did", {
  saved <- readRDS(test_path("models", "format-1-checksum.rds"))
  expect_type(saved$fit$checksum, "double")
  expect_identical(predict(saved$fit, saved$data), saved$predictions)
})

test_that("saved models of format 2 predict as they did, with all that their objectives fitted", {
  saved <- readRDS(test_path("models", "format-2.rds"))
  for (case in saved$cases) {
    expect_identical(case$fit$format, 2L)
    # R's own exp() and pnorm() finish some of these, and differ between platforms in the last bit.
    expect_equal(do.call(predict, c(list(case$fit, saved$data), case$arguments)), case$predictions, tolerance = 1e-13)
  }
  for (field in c("parameters", "hazard", "probs")) {
    damaged <- Find(function(case) !is.null(case$fit$response[[field]]), saved$cases)$fit
    damaged$response[[field]] <- damaged$response[[field]][-1]
    damaged$checksum <- NULL
    expect_refusal(predict(damaged, saved$data), "damaged")
  }
})

test_that("a model of format 1 lends its settings to a new fit, which has the defaults for the rest", {
  old <- readRDS(test_path("models", "format-1-checksum.rds"))$fit$settings[-1]
  settings <- histboost(mpg ~ ., mtcars, settings = old)$settings
  expect_identical(settings[c(names(old), "node_sample", "smoothing")], c(old, node_sample = 1, smoothing = 0))
})

test_that("saved models of format 3 predict as they did, with vector leaves, bags and derived predictors", {
  saved <- readRDS(test_path("models", "format-3.rds"))
  for (case in saved$cases) {
    expect_identical(case$fit$format, 3L)
    expect_identical(predict(case$fit, saved$data, type = "link"), case$link)
  }
})

test_that("saved models of format 4 predict as they did, with strata, causes, distributions and linear terms", {
  saved <- readRDS(test_path("models", "format-4.rds"))
  for (case in saved$cases) {
    expect_identical(case$fit$format, 4L)
    expect_identical(do.call(predict, c(list(case$fit, saved$data), case$arguments)), case$predictions)
  }
})
