skip_if_not_installed("parsnip", "1.3.0")

engine_spec <- function(mode, ..., engine = list()) {
  rlang::inject(parsnip::set_engine(parsnip::boost_tree(mode, !!!list(...)), "histboost", seed = 1, !!!engine))
}

test_that("parsnip's arguments become ours, and missing values and weights arrive", {
  set.seed(1)
  problem <- example_problem("squared", "factor", 300)
  data <- cbind(problem$x, y = problem$y)
  names(data)[[2]] <- "weights"
  spec <- engine_spec(
    "regression",
    mtry = 2,
    trees = 6,
    min_n = 9,
    tree_depth = 3,
    learn_rate = 0.4,
    loss_reduction = 0.5,
    sample_size = 0.8,
    engine = list(l2 = 4, column_sample = 0.5)
  )
  settings <- list(trees = 6, min_leaf_weight = 9, depth = 3, learning_rate = 0.4, min_gain = 0.5, row_sample = 0.8)
  settings <- c(settings, l2 = 4, column_sample = 0.5, node_sample = 2 / 4, seed = 1)
  expected <- predict(histboost(data[1:8], data$y, weights = problem$weights, settings = settings), data)
  weights <- hardhat::importance_weights(problem$weights)
  expect_identical(predict(parsnip::fit(spec, y ~ ., data, case_weights = weights), data)$.pred, expected)
  expect_identical(predict(parsnip::fit_xy(spec, data[1:8], data$y, case_weights = weights), data)$.pred, expected)
  expect_refusal(
    parsnip::fit(engine_spec("regression", mtry = 2, engine = list(node_sample = 1)), y ~ ., data),
    "Give one"
  )
})

test_that("every class gets a probability, even one without training rows", {
  for (kept in list(1:150, 1:100, 51:150)) {
    fit <- suppressMessages(parsnip::fit(engine_spec("classification", trees = 5), Species ~ ., iris[kept, ]))
    probabilities <- predict(fit, iris, type = "prob")
    expect_named(probabilities, paste0(".pred_", levels(iris$Species)))
    expect_equal(rowSums(probabilities), rep(1, 150))
    expect_identical(predict(fit, iris)$.pred_class, iris$Species[50 * max.col(probabilities, "first")])
    expect_gt(mean(predict(fit, iris[kept, ])$.pred_class == iris$Species[kept]), 0.9)
  }
})

test_that("quantile regression fits the mode's levels", {
  spec <- parsnip::set_engine(parsnip::boost_tree(trees = 9), "histboost")
  for (levels in list(0.3, c(0.1, 0.5, 0.9))) {
    fit <- parsnip::fit(parsnip::set_mode(spec, "quantile regression", quantile_levels = levels), mpg ~ ., mtcars)
    direct <- histboost(mpg ~ ., mtcars, trees = 9, objective = hb_objective("quantile", probs = levels))
    expect_equal(
      predict(fit, mtcars)$.pred_quantile,
      hardhat::quantile_pred(matrix(predict(direct, mtcars), 32), levels)
    )
    expect_named(parsnip::multi_predict(fit, mtcars, trees = 2:3)$.pred[[1]], c("trees", ".pred_quantile"))
  }
})

test_that("sparse data stay sparse", {
  set.seed(2)
  problem <- example_problem("squared", "sparse", 200)
  fit <- parsnip::fit_xy(engine_spec("regression", trees = 4), problem$x, problem$y)
  expect_identical(predict(fit, problem$x)$.pred, predict(histboost(problem$x, problem$y, trees = 4), problem$x))
  table <- sparsevctrs::coerce_to_sparse_tibble(problem$x)
  table$y <- problem$y
  rlang::local_options(sparsevctrs.verbose_materialize = 3)
  from_table <- parsnip::fit(engine_spec("regression", trees = 4, mtry = 6), y ~ ., table)
  expect_identical(predict(from_table, table), predict(fit, problem$x))
})

test_that("sparse columns may stand beside factors", {
  flowers <- transform(iris, Petal.Width = sparsevctrs::as_sparse_double(pmax(Petal.Width - 1, 0)))
  expect_true(sparsevctrs::has_sparse_elements(flowers))
  fit <- parsnip::fit(engine_spec("regression", trees = 4), Sepal.Length ~ ., flowers)
  expect_identical(predict(fit, flowers)$.pred, predict(histboost(Sepal.Length ~ ., flowers, trees = 4), flowers))
})

test_that("multi_predict() gives what fits of fewer trees do", {
  fit_of <- function(trees) parsnip::fit(engine_spec("classification", trees = trees), Species ~ ., iris)
  fit <- fit_of(8)
  rows <- iris[c(1, 71, 120), ]
  for (type in c("class", "prob")) {
    found <- parsnip::multi_predict(fit, rows, type, trees = c(8, 2))$.pred
    expect_length(found, 3)
    expect_identical(found[[2]]$trees, c(2L, 8L))
    expect_identical(found[[2]][-1], rbind(predict(fit_of(2), rows[2, ], type), predict(fit, rows[2, ], type)))
  }
  expect_refusal(parsnip::multi_predict(fit, rows, trees = 9), "from 0 to 8")
})

test_that("stop_iter stops on held-out rows, and later rounds predict as the best", {
  fit <- parsnip::fit(engine_spec("regression", trees = 500, stop_iter = 3, learn_rate = 0.5), mpg ~ ., mtcars)
  direct <- histboost(mpg ~ ., mtcars, trees = 500, patience = 3, learning_rate = 0.5, validation = 0.2, seed = 1)
  expect_lt(direct$settings$trees, 400)
  expect_identical(hb_trees(parsnip::extract_fit_engine(fit)), hb_trees(direct))
  expect_identical(parsnip::multi_predict(fit, mtcars, trees = 400)$.pred[[1]]$.pred, predict(direct, mtcars[1, ]))
})

test_that("tune_grid() tunes a workflow's main and engine arguments", {
  for (package in c("rsample", "tune", "workflows")) {
    skip_if_not_installed(package)
  }
  set.seed(3)
  tuned <- quote(parsnip::tune())
  spec <- engine_spec("regression", trees = tuned, mtry = tuned, engine = list(l2 = tuned))
  flow <- workflows::workflow(mpg ~ ., spec)
  folds <- rsample::vfold_cv(mtcars, 2)
  expect_identical(workflows::extract_parameter_set_dials(flow)$id, c("mtry", "trees", "l2"))
  scores <- tune::collect_metrics(tune::tune_grid(
    flow,
    folds,
    grid = expand.grid(trees = c(3, 20), mtry = 5, l2 = c(1, 9))
  ))
  by_hand <- vapply(folds$splits, FUN.VALUE = 0, function(split) {
    fit <- histboost(mpg ~ ., rsample::analysis(split), trees = 3, node_sample = 0.5, l2 = 9, seed = 1)
    hb_evaluate(fit, rsample::assessment(split))
  })
  expect_equal(scores$mean[scores$trees == 3 & scores$l2 == 9 & scores$.metric == "rmse"], mean(by_hand))
})

test_that("threads and device reach predict(), with the values that they had in fit()", {
  threads <- 1
  spec <- parsnip::set_engine(
    parsnip::boost_tree("classification", trees = 2),
    "histboost",
    threads = threads,
    device = "cpu"
  )
  fit <- parsnip::fit(spec, Species ~ ., iris)
  threads <- 2
  seen <- NULL
  record <- function(device, threads) seen <<- list(device, threads)
  namespace <- asNamespace("histboost")
  suppressMessages(trace("choose_device", bquote(.(record)(device, threads)), print = FALSE, where = namespace))
  on.exit(suppressMessages(untrace("choose_device", where = namespace)))
  reached <- function(code) {
    seen <<- NULL
    force(code)
    seen
  }
  for (type in c("class", "prob", "raw")) {
    expect_identical(reached(predict(fit, iris, type)), list("cpu", 1))
  }
  expect_identical(reached(parsnip::multi_predict(fit, iris[1:2, ], trees = 1)), list("cpu", 1))
  expect_identical(reached(parsnip::augment(fit, iris)), list("cpu", 1))
  expect_identical(reached(predict(fit, iris, device = "auto")), list("auto", 1))
  expect_identical(reached(predict(fit, iris, "raw", opts = list(threads = 2))), list("cpu", 2))
})

test_that("smoothing and split_points have ranges", {
  skip_if_not_installed("tune")
  tuned <- quote(parsnip::tune())
  spec <- engine_spec("regression", engine = list(smoothing = tuned, split_points = tuned))
  ranges <- lapply(hardhat::extract_parameter_set_dials(spec)$object, function(x) unlist(dials::range_get(x)))
  expect_equal(ranges, list(c(1, 300), c(1, 32)), ignore_attr = TRUE)
})
