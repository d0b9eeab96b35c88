test_that("every way to call it gives one model", {
  trees_of <- function(...) hb_trees(histboost(..., trees = 5))
  expected <- trees_of(mpg ~ ., mtcars)
  x <- as.matrix(mtcars[-1])
  expect_identical(trees_of(data = mtcars, formula = mpg ~ .), expected)
  expect_identical(mtcars |> trees_of(mpg ~ .), expected)
  expect_identical(trees_of(mtcars[-1], mtcars$mpg), expected)
  expect_identical(trees_of(x, mtcars$mpg), expected)
  expect_identical(trees_of(Matrix::Matrix(x, sparse = TRUE), mtcars$mpg), expected)
  expect_identical(trees_of(hb_data(x, mtcars$mpg)), expected)
})

test_that("the objective follows from the response", {
  objective_of <- function(y, ...) histboost(mtcars["wt"], y, trees = 1, ...)$settings$objective
  expect_identical(objective_of(mtcars$am), "squared")
  expect_identical(objective_of(mtcars$am == 1), "logistic")
  expect_identical(objective_of(as.character(mtcars$cyl)), "softmax")
  expect_identical(objective_of(mtcars$gear, query = mtcars$cyl), "lambdarank")
  expect_message(expect_identical(objective_of(factor(mtcars$am, 0:2)), "logistic"), "Dropped the response level")
})

test_that("rows of weight 0 or with no response are as if absent", {
  set.seed(1)
  problem <- example_problem("squared", "factor", 500, distinct = 400)
  trees_of <- function(...) hb_trees(histboost(..., trees = 3, row_sample = 0.5, seed = 1))
  kept <- seq_len(500) %% 3 > 0
  expected <- trees_of(problem$x[kept, ], problem$y[kept])
  expect_identical(trees_of(problem$x, problem$y, weights = as.numeric(kept)), expected)
  expect_warning(found <- trees_of(problem$x, replace(problem$y, !kept, NA)), "Dropped 166 rows")
  expect_identical(found, expected)
})

test_that("sampling draws the fractions asked for, as the seed decides", {
  set.seed(2)
  x <- matrix(rnorm(4000 * 10), 4000)
  trees_of <- function(...) hb_trees(histboost(x, rowSums(x), trees = 6, row_sample = 0.25, column_sample = 0.3, ...))
  nodes <- trees_of(seed = 7)
  expect_lt(max(abs(nodes$cover[nodes$node == 1] - 1000)), 4 * sqrt(4000 * 0.25 * 0.75))
  expect_equal(as.vector(tapply(nodes$feature, nodes$tree, function(used) length(unique(na.omit(used))))), rep(3, 6))
  expect_gt(length(unique(na.omit(nodes$feature))), 3)
  expect_false(identical(trees_of(seed = 8), nodes))
  after_seed <- function() {
    set.seed(5)
    trees_of()
  }
  expect_identical(after_seed(), after_seed())
})

test_that("settings repeat a fit, and arguments beside them win", {
  fit <- histboost(mpg ~ ., mtcars, depth = 2, row_sample = 0.7)
  expect_identical(hb_trees(histboost(mpg ~ ., mtcars, settings = fit$settings)), hb_trees(fit))
  expect_identical(histboost(mpg ~ ., mtcars, settings = fit$settings, depth = 3)$settings$depth, 3L)
})

test_that("query ids of any type and order group the same rows", {
  set.seed(3)
  problem <- example_problem("lambdarank", "dense", 600)
  trees_of <- function(query) hb_trees(histboost(problem$x, problem$y, query = query, trees = 3, min_leaf_weight = 0.1))
  expected <- trees_of(problem$query)
  for (query in list(paste0("q", problem$query), factor(-problem$query), problem$query / 7, -problem$query)) {
    expect_identical(trees_of(query), expected)
  }
})

test_that("one row, a constant response and constant columns give their mean", {
  expect_warning(single <- without_splits(histboost(data.frame(a = 1), 3)), "could hold no rows out")
  expect_identical(predict(single, data.frame(a = 2)), 3)
  x <- data.frame(a = 1:9, same = 1, none = NA, no_label = NA_character_)
  expect_warning(fit <- histboost(x, rep(0.1, 9), trees = 3, l2 = 0), "The response is constant")
  expect_identical(predict(fit, x), rep(0.1, 9))
  expect_identical(nrow(hb_trees(fit)), 3L)
})

test_that("bad arguments are refused by name", {
  fit <- function(...) histboost(mpg ~ ., mtcars, ...)
  expect_refusal(fit(eta = 0.3), "histboost calls it `learning_rate`")
  expect_refusal(fit(tree = 3), "no argument `tree`")
  expect_refusal(fit(leaves = 1), "`leaves` must be a whole number from 2")
  expect_refusal(fit(3), "unnamed argument")
  expect_refusal(histboost(), "Give a `formula`")
  bad <- list(
    trees = 0,
    trees = 1.5,
    depth = 31,
    depth = NA,
    learning_rate = -1,
    l2 = -1,
    l1 = "a",
    min_gain = Inf,
    max_step = 0,
    min_leaf_weight = 1:2,
    row_sample = 0,
    column_sample = 2,
    bins = 1,
    seed = 0.5,
    threads = 0,
    verbose = NA,
    objective = "gaussian",
    validation = 1,
    metrics = "auc",
    patience = 0,
    positive = "a",
    settings = list(eta = 1)
  )
  for (i in seq_along(bad)) {
    expect_refusal(do.call(fit, bad[i]), paste0("`", names(bad)[[i]], "`"))
  }
  expect_identical(conditionCall(tryCatch(fit(depth = 0), error = identity)), quote(histboost()))
})

test_that("bad data are refused with their cause", {
  x <- mtcars[c("wt", "hp")]
  y <- mtcars$gear
  expect_refusal(histboost(x), "`y` must be given")
  expect_refusal(histboost(x, y[-1]), "each of the 32 rows")
  expect_refusal(histboost(x, replace(y, 5, Inf)), "number 5 is Inf")
  expect_refusal(histboost(x, y * 1e40), "Rescale")
  expect_refusal(histboost(x[0, ], y[0]), "no row")
  expect_refusal(histboost(x[0], y), "no columns")
  expect_refusal(histboost(1:32, y), "must be a data frame")
  expect_refusal(histboost(cbind(x, z = 1i), y), "Column z")
  expect_refusal(histboost(cbind(x, x), y), "distinct names")
  expect_refusal(histboost(x, y, weights = replace(y, 2, NA)), "`weights` must be finite")
  expect_refusal(histboost(x, y, weights = -y), "not negative")
  expect_refusal(histboost(x, y, offset = replace(y, 2, NaN)), "`offset` must be finite")
  expect_refusal(histboost(x, factor(y), offset = y), "3 columns")
  expect_refusal(histboost(x, rep("a", 32)), "single class")
  expect_refusal(histboost(x, y, objective = "logistic"), "two classes")
  expect_refusal(histboost(x, y, objective = "lambdarank"), "needs `query`")
  expect_refusal(histboost(x, -y, query = y), "from 0 to 1,000")
  expect_refusal(histboost(x, y, query = replace(y, 3, NA)), "`query` must be free of missing")
  expect_refusal(histboost(x, y, trees = 9, learning_rate = 1e30), "overflowed")
  broken <- Matrix::Matrix(as.matrix(x), sparse = TRUE)
  broken@i[32] <- 1000000L
  expect_refusal(histboost(broken, y), "not valid")
})

test_that("progress is reported without changing the model", {
  set.seed(4)
  x <- matrix(rnorm(2e5), ncol = 10)
  trees_of <- function(verbose) {
    hb_trees(histboost(x, x[, 1], trees = 100, metrics = "rmse", seed = 1, verbose = verbose))
  }
  expect_identical(suppressMessages(trees_of(TRUE)), trees_of(FALSE))
})
