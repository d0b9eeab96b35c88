skip_if_not_installed("mlr3", "1.0.0")

# mlr3 logs each step.
quietly <- function(code) {
  utils::capture.output(result <- code)
  result
}

test_that("resample() gives what histboost() does on each fold, with weights", {
  set.seed(1)
  problem <- mixed_frame(200)
  data <- cbind(problem$x[names(problem$x) != "wait"], y = problem$y, w = runif(200))
  data$word[data$word %in% ""] <- "blank"
  task <- mlr3::as_task_regr(data, target = "y")
  task$set_col_roles("w", "weights_learner")
  result <- quietly(mlr3::resample(task, mlr3::lrn("regr.histboost", trees = 5, l2 = 3), mlr3::rsmp("cv", folds = 2)))
  train <- data[result$resampling$train_set(2), ]
  fit <- histboost(train[task$feature_names], train$y, weights = train$w, trees = 5, l2 = 3)
  found <- result$predictions()[[2]]
  expect_identical(found$response, predict(fit, data[found$row_ids, ], unseen = "missing"))
})

test_that("benchmark() finds the classifier better than no features", {
  set.seed(2)
  learners <- list(mlr3::lrn("classif.histboost", trees = 30), mlr3::lrn("classif.featureless"))
  learners[[1]]$predict_type <- learners[[2]]$predict_type <- "prob"
  design <- mlr3::benchmark_grid(mlr3::tsks(c("iris", "sonar")), learners, mlr3::rsmp("holdout"))
  loss <- matrix(quietly(mlr3::benchmark(design))$aggregate(mlr3::msr("classif.logloss"))$classif.logloss, 2)
  expect_true(all(loss[1, ] < 0.9 * loss[2, ]))
})

test_that("the task's positive class is the model's, and a class without rows has no probability", {
  task <- mlr3::as_task_classif(droplevels(iris[51:150, ]), target = "Species", positive = "versicolor")
  learner <- mlr3::lrn("classif.histboost", trees = 5, predict_type = "prob")$train(task)
  expect_equal(learner$predict(task)$prob[, "versicolor"], predict(learner$model, iris[51:150, ]))
  suppressMessages(learner$train(mlr3::tsk("iris"), 51:150))
  expect_identical(learner$predict(mlr3::tsk("iris"))$prob[, "setosa"], rep(0, 150))
})

test_that("importance is gain, and unused features are not selected", {
  learner <- mlr3::lrn("regr.histboost", trees = 1, depth = 1)
  expect_refusal(learner$importance(), "Train it first")
  learner$train(mlr3::as_task_regr(mtcars[c("mpg", "am", "wt")], target = "mpg"))
  expect_identical(learner$importance(), c(wt = hb_trees(learner$model)$gain[[1]], am = 0))
  expect_identical(learner$selected_features(), "wt")
})

test_that("internal validation gives the scores and the number of rounds", {
  task <- mlr3::tsk("mtcars")
  task$internal_valid_task <- 1:10
  learner <- mlr3::lrn("regr.histboost", trees = 500, patience = 3, metrics = c("rmse", "mae"))
  expect_refusal(learner$train(task), "Set the learner's validate")
  learner$validate <- "predefined"
  learner$train(task)
  errors <- learner$predict(task$internal_valid_task)$response - mtcars$mpg[1:10]
  expect_equal(learner$internal_valid_scores, list(rmse = sqrt(mean(errors^2)), mae = mean(abs(errors))))
  expect_identical(learner$internal_tuned_values, list(trees = max(learner$model$history$round) - 3L))
  expect_identical(learner$param_set$aggr_internal_tuned_values(list(trees = list(3, 6))), list(trees = 5L))
})

test_that("quantiles come from one model", {
  learner <- mlr3::lrn("regr.histboost", trees = 9, predict_type = "quantiles")
  task <- mlr3::tsk("mtcars")
  expect_refusal(learner$train(task), "quantile_response")
  learner$quantiles <- c(0.1, 0.5, 0.9)
  learner$quantile_response <- 0.5
  found <- learner$train(task)$predict(task)
  fit <- histboost(
    mtcars[task$feature_names],
    mtcars$mpg,
    trees = 9,
    objective = hb_objective("quantile", probs = learner$quantiles)
  )
  expect_equal(as.vector(found$quantiles), as.vector(predict(fit, mtcars)))
  expect_identical(found$response, as.vector(found$quantiles[, 2]))
})

test_that("every tuning argument is a parameter", {
  expect_identical(
    setdiff(names(histboost:::tuning), mlr3::lrn("classif.histboost")$param_set$ids()),
    character()
  )
})

test_that("a count's offset is used as in glm(), in training, validation and prediction", {
  set.seed(3)
  data <- data.frame(urban = rep(0:1, 200), log_years = log(runif(400, 0.2, 5)))
  data$claims <- rpois(400, exp(data$log_years + 0.5 * data$urban))
  task <- mlr3::as_task_regr(data, "claims")
  task$set_col_roles("log_years", "offset")
  task$internal_valid_task <- 1:100
  learner <- mlr3::lrn("regr.histboost", objective = "poisson", trees = 60, learning_rate = 0.5, metrics = "rmse")
  learner$validate <- "predefined"
  reference <- glm(claims ~ urban + offset(log_years), poisson, data[-(1:100), ])
  expected <- unname(predict(reference, data, type = "response"))
  learner$train(task)
  expect_equal(learner$predict(task, 400:101)$response, expected[400:101], tolerance = 1e-4)
  expect_equal(learner$predict_newdata(data[1:2])$response, expected, tolerance = 1e-4)
  expect_equal(learner$internal_valid_scores$rmse, sqrt(mean((expected - data$claims)[1:100]^2)), tolerance = 1e-4)
  without <- mlr3::as_task_regr(data[-2], "claims")
  expect_refusal(learner$predict(without), "use_pred_offset")
  learner$param_set$set_values(use_pred_offset = FALSE)
  expect_equal(learner$predict(without)$response, expected / exp(data$log_years), tolerance = 1e-4)
})

test_that("a class's offset is added to its own log odds", {
  set.seed(4)
  data <- data.frame(
    x = 0:1,
    y = factor(sample(c("a", "b", "c"), 300, TRUE)),
    offset_c = rnorm(300),
    offset_a = rnorm(300)
  )
  # Without the offset, the log odds of the first two classes depend only on x.
  expect_offset <- function(task, rows, first, second, offset, ...) {
    learner <- mlr3::lrn("classif.histboost", trees = 3, predict_type = "prob", ...)
    prob <- suppressMessages(learner$train(task, rows))$predict(task)$prob
    rest <- log(prob[, first] / prob[, second]) - offset
    expect_equal(rest, ave(rest, task$data()$x))
  }
  task <- mlr3::as_task_classif(data, "y")
  task$set_col_roles(c("offset_c", "offset_a"), "offset")
  expect_offset(task, NULL, "a", "c", data$offset_a - data$offset_c)
  expect_offset(task, NULL, "b", "c", -data$offset_c)
  expect_offset(task, which(data$y != "b"), "a", "c", data$offset_a - data$offset_c)
  two <- transform(data[data$y != "b", 1:3], y = factor(y))
  for (positive in c("a", "c")) {
    task <- mlr3::as_task_classif(two, "y", positive = positive)
    task$set_col_roles("offset_c", "offset")
    for (objective in list(NULL, "softmax")) {
      expect_offset(task, NULL, positive, setdiff(c("a", "c"), positive), two$offset_c, objective = objective)
    }
  }
  task <- mlr3::as_task_classif(stats::setNames(data[1:3], c("x", "y", "shift")), "y")
  task$set_col_roles("shift", "offset")
  expect_refusal(mlr3::lrn("classif.histboost", trees = 1)$train(task), "must be named")
})

test_that("every finite bound of a parameter can be trained with", {
  parameters <- mlr3::lrn("regr.histboost")$param_set
  bounds <- Filter(is.finite, c(parameters$lower, parameters$upper))
  expect_gt(length(bounds), 20)
  for (k in seq_along(bounds)) {
    learner <- mlr3::lrn("regr.histboost", trees = 2, validate = 0.3)
    learner$param_set$set_values(.values = as.list(bounds[k]))
    suppressWarnings(learner$train(mlr3::tsk("mtcars")), classes = "histboost_warning")
    expect_s3_class(learner$model, "histboost")
  }
  for (name in c("learning_rate", "row_sample", "column_sample", "node_sample", "max_step", "time_limit")) {
    expect_false(parameters$test(stats::setNames(list(0), name)))
  }
})

test_that("the default tuning space can be searched, up to its corners", {
  skip_if_not_installed("mlr3tuningspaces")
  learner <- mlr3tuningspaces::lts(mlr3::lrn("regr.histboost"))
  space <- learner$param_set$search_space()
  expect_subset(c("trees", "smoothing", "split_points"), space$ids())
  corners <- paradox::generate_design_grid(space, 2)$transpose()
  for (values in corners[c(1, length(corners))]) {
    fit <- do.call(mlr3::lrn, c("regr.histboost", values))$train(mlr3::tsk("mtcars"))$model
    expect_equal(fit$settings[names(values)], values)
  }
})
