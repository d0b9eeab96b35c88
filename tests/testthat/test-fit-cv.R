# With few distinct values, a fold's own bins are those of all the rows, so a plain fit on its rows is the same model.
for (objective in c(all_objectives, "pairwise")) {
  test_on_devices(paste("cross-validating", objective, "gives what a fit for each fold gives"), function(device) {
    set.seed(1)
    problem <- example_problem(sub("pairwise", "lambdarank", objective), "dense", 1500, distinct = 8)
    part <- function(rows) {
      lapply(problem[setdiff(names(problem), "signal")], function(values) {
        if (is.matrix(values)) values[rows, , drop = FALSE] else values[rows]
      })
    }
    settings <- list(objective = objective, trees = 9, depth = 3, seed = 1)
    validated <- do.call(hb_cv, c(part(TRUE), list(settings = settings, folds = 3, device = device)))
    expect_identical(
      validated[1:4],
      do.call(hb_cv, c(part(TRUE), list(settings = settings, folds = 3, device = "cpu", threads = 1)))[1:4]
    )
    curves <- sapply(1:3, function(k) {
      test <- part(validated$fold == k)
      fit <- do.call(histboost, c(part(validated$fold != k), list(settings = settings, validation = test)))
      expect_equal(
        as.matrix(validated$predictions)[validated$fold == k, ],
        predict(fit, test$x, offset = test$offset),
        tolerance = 1e-6
      )
      fit$history$value
    })
    expect_equal(validated$history$value, rowMeans(curves), tolerance = 1e-6)
  })
}

test_on_devices("the folds stop together, at the best of their mean", function(device) {
  set.seed(2)
  data <- data.frame(a = runif(300), b = runif(300))
  data$y <- data$a + rnorm(300, sd = 0.4)
  stopped <- hb_cv(y ~ ., data, trees = 500, patience = 8, seed = 1, device = device)
  best <- which.min(stopped$history$value)
  expect_identical(c(stopped$settings$trees, nrow(stopped$history)), best + c(0L, 8L))
  expect_identical(stopped$predictions, hb_cv(y ~ ., data, settings = stopped$settings, device = device)$predictions)
  chosen <- hb_cv(y ~ ., data, patience = 8, seed = 1, device = device)$settings
  expect_identical(histboost(y ~ ., data, patience = 8, seed = 1)$settings, chosen)
  expect_output(print(stopped), "5 folds")
})

test_that("no response reaches the fold that predicts it", {
  set.seed(3)
  data <- data.frame(
    id = factor(sample(200, 600, TRUE)),
    a = rnorm(600),
    search = rep(1:100, each = 6),
    shown = 1:6,
    y = rbinom(600, 1, 0.4)
  )
  fold <- data$search %% 3
  changed <- transform(data, y = ifelse(fold == 0, 1 - y, y))
  for (objective in c("logistic", "xendcg")) {
    found <- lapply(list(data, changed), function(rows) {
      position <- if (objective == "xendcg") "shown"
      hb_cv(
        y ~ id + a,
        rows,
        query = search,
        position = position,
        objective = objective,
        trees = 5,
        folds = fold,
        seed = 1
      )$predictions
    })
    expect_identical(found[[1]][fold == 0], found[[2]][fold == 0])
    expect_false(identical(found[[1]][fold == 1], found[[2]][fold == 1]))
  }
})

test_that("folds keep queries and groups whole, spread classes, and go forward in time", {
  set.seed(4)
  data <- data.frame(
    a = runif(240),
    search = sample(40, 240, TRUE),
    y = rep(0:1, c(220, 20)),
    day = as.Date("2024-01-01") + sample(rep(1:12, 20))
  )
  data$user <- data$search %/% 3
  fold_of <- function(...) hb_cv(y ~ a, data, trees = 1, ...)$fold
  is_whole <- function(fold, unit) all(tapply(fold, unit, function(x) length(unique(x))) == 1)
  expect_true(is_whole(fold_of(query = search), data$search))
  expect_true(is_whole(fold_of(query = search, group = "user"), data$user))
  expect_identical(as.vector(table(fold_of(objective = "logistic"), data$y)), rep(c(44L, 4L), each = 5))
  expect_identical(fold_of(time = day, folds = 3), c(NA, 1:3)[(as.integer(data$day - min(data$day))) %/% 3 + 1])
  expect_refusal(fold_of(query = user, group = search), "`group` must be the same")
  expect_refusal(fold_of(time = day, folds = 20), "too few")
  expect_refusal(fold_of(time = as.character(day)), "`time` must be")
  expect_refusal(fold_of(validation = 0.2), "takes no")
  expect_refusal(fold_of(eta = 0.2), "learning_rate")

  # The response is the day, so what a fit has seen shows in its baseline.
  data$y <- as.double(data$day - min(data$day))
  forward <- hb_cv(y ~ a, data, time = day, folds = 3, trees = 1, learning_rate = 1e-9)
  expect_equal(as.vector(tapply(forward$predictions, forward$fold, mean)), c(1, 2.5, 4))
  baseline <- function(...) attr(hb_trees(histboost(..., trees = 1)), "baseline")
  expect_equal(baseline(y ~ ., data, time = day, validation = 0.25), 4)
  expect_equal(baseline(hb_data(data["a"], data$y), time = data$day, validation = 0.25), 4)
  expect_true(baseline(y ~ ., data, group = y > 5, validation = 0.5) %in% c(2.5, 8.5))
})

test_that("groups steer automatic mode away from memorising them", {
  set.seed(5)
  data <- data.frame(user = rep(1:100, each = 10))
  data$trait <- runif(100)[data$user]
  data$y <- rnorm(100)[data$user]
  expect_gt(histboost(y ~ trait, data)$settings$trees, 100)
  expect_lt(histboost(y ~ ., data, group = user)$settings$trees, 20)
})

test_that("given folds count the rows as the user does", {
  cars <- transform(mtcars, mpg = replace(mpg, 2, NA))
  run <- function(folds) suppressWarnings(hb_cv(mpg ~ ., cars, trees = 1, learning_rate = 1e-9, folds = folds))
  found <- run(list(list(train = c(2:4, 4), test = 1), list(train = 5:6, test = 1:3)))
  expect_identical(found$fold, c(1L, NA, 2L, rep(NA, 29)))
  expect_equal(
    found$predictions[1:4],
    c(mean(c(mean(cars$mpg[c(3, 4, 4)]), mean(cars$mpg[5:6]))), NA, mean(cars$mpg[5:6]), NA)
  )
  expect_identical(run(rep(c("b", "a"), 16))$fold, replace(rep(2:1, 16), 2, NA))
  expect_refusal(run(list(list(train = 1:5, test = 5:6))), "same row")
  expect_refusal(run(list(list(train = 1:5, test = 33))), "Fold 1 lacks")
  expect_refusal(run(1:3), "one value for each")
  expect_refusal(hb_cv(gear ~ ., mtcars, query = cyl, folds = rep(1:2, 16)), "same row, query or group")
  skip_if_not_installed("rsample")
  resamples <- rsample::vfold_cv(cars, 4)
  expect_identical(which(run(resamples)$fold == 3), setdiff(rsample::complement(resamples$splits[[3]]), 2L))
})

test_that("threads beyond the number of folds change no result", {
  skip_on_cran()
  set.seed(1)
  x <- matrix(rnorm(6e5), ncol = 20)
  y <- x[, 1] * x[, 2] + rnorm(nrow(x))
  validate <- function(threads) hb_cv(x, y, trees = 5, folds = 3, seed = 1, device = "cpu", threads = threads)[1:4]
  expected <- validate(1)
  for (threads in c(2, 7, 16)) {
    expect_identical(validate(threads), expected)
  }
})

test_that("rows that several threads deal are spread by class, and each gets its own prediction", {
  skip_on_cran()
  set.seed(2)
  share <- sample(rep(c(0.1, 0.5, 0.9), c(120000, 60000, 30000)))
  validate <- function(threads) {
    hb_cv(cbind(share), share, objective = "logistic", trees = 3, folds = 3, seed = 1, threads = threads)
  }
  validated <- validate(3)
  expect_identical(as.vector(table(validated$fold, share > 0.5)), rep(c(60000L, 10000L), each = 3))
  expect_gt(cor(validated$predictions, share), 0.99)
  expect_identical(validate(1)[c("fold", "predictions")], validated[c("fold", "predictions")])
})

test_that("hb_cv() has histboost()'s arguments", {
  expect_mapequal(as.list(formals(hb_cv)), c(as.list(formals(histboost)), folds = 5))
})

test_that("a query that is split between groups is named by the caller's row", {
  rows <- data.frame(x = 1:8, y = c(NA, 1, 0, 1, 0, 1, 0, 1), query = rep(1:4, each = 2), group = rep(1:4, each = 2))
  rows$group[[6]] <- 9
  expect_refusal(
    suppressMessages(suppressWarnings(histboost(
      y ~ x,
      rows,
      query = query,
      group = group,
      trees = 1,
      validation = 0.3
    ))),
    "number 6 is unlike"
  )
})

test_that("it reports each fold's value and their standard error", {
  validated <- hb_cv(stations ~ ., quakes, trees = 99, patience = 3, learning_rate = 0.5, metrics = c("rmse", "mae"))
  errors <- validated$predictions - quakes$stations
  expected <- rbind(
    rmse = sqrt(tapply(errors^2, validated$fold, mean)),
    mae = tapply(abs(errors), validated$fold, mean)
  )
  expect_equal(
    validated$fold_values,
    data.frame(fold = rep(1:5, each = 2), metric = c("rmse", "mae"), value = c(expected))
  )
  expect_equal(validated$se, apply(expected, 1, sd) / sqrt(5))
})

test_on_devices("each fold continues `init`, and the added rounds are counted", function(device) {
  rows <- data.frame(stations = quakes$stations, size = round(quakes$mag), is_deep = quakes$depth > 300)
  first <- histboost(stations ~ is_deep + size, rows[1:400, ], trees = 5, depth = 1, seed = 1)
  later <- rows[rows$size < 6, ][401:900, ]
  fold <- rep(1:2, 250)
  cv <- hb_cv(stations ~ is_deep + size, later, init = first, trees = 4, folds = fold, device = device)
  expect_identical(cv$history$round, 1:4)
  alone <- histboost(stations ~ is_deep + size, later[fold == 2, ], init = first, trees = 4)
  expect_equal(cv$predictions[fold == 1], predict(alone, later[fold == 1, ]))
})
