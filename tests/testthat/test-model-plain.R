# Vector leaves and bags, and the plain forests that stand for them.

# The link of each row, added up in R from the leaves that it reaches.
link_from_leaves <- function(fit, x) {
  nodes <- hb_trees(fit)
  leaves <- predict(fit, x, type = "leaf")
  link <- matrix(attr(nodes, "baseline"), nrow(x), length(attr(nodes, "baseline")), byrow = TRUE)
  for (tree in seq_len(ncol(leaves))) {
    own <- nodes[nodes$tree == tree, ][leaves[, tree], ]
    outputs <- if (is.matrix(own$value)) seq_len(ncol(link)) else own$output[[1]]
    link[, outputs] <- link[, outputs] + own$value
  }
  drop(link)
}

test_on_devices("a vector leaf holds each output's Newton step", function(device) {
  set.seed(1)
  problem <- example_problem("softmax", "factor", 500)
  fit <- histboost(
    problem$x,
    problem$y,
    weights = problem$weights,
    vector_leaves = TRUE,
    trees = 1,
    depth = 3,
    learning_rate = 0.5,
    l2 = 2,
    device = device
  )
  nodes <- hb_trees(fit)
  expect_identical(unique(nodes$tree), 1L)
  expect_identical(colnames(nodes$value), levels(problem$y))
  leaf <- predict(fit, problem$x, type = "leaf")[, 1]
  expect_gt(length(unique(leaf)), 4)
  for (k in 1:3) {
    own <- problem$y == levels(problem$y)[[k]]
    p <- weighted.mean(own, problem$weights)
    gradient <- tapply(problem$weights * (p - own), leaf, sum)
    hessian <- tapply(problem$weights * 2 * p * (1 - p), leaf, sum)
    expect_equal(nodes$value[sort(unique(leaf)), k], as.vector(-0.5 * gradient / (hessian + 2)), tolerance = 1e-4)
  }
})

test_on_devices("vector leaves hold each quantile of their rows", function(device) {
  set.seed(2)
  x <- data.frame(a = rep(1:2, each = 101))
  y <- rnorm(202, 10 * x$a, x$a)
  probs <- c(0.1, 0.5, 0.9)
  fit <- histboost(
    x,
    y,
    objective = hb_objective("quantile", probs = probs),
    vector_leaves = TRUE,
    trees = 1,
    learning_rate = 1,
    device = device
  )
  expected <- t(vapply(split(y, x$a), quantile, probs, probs, type = 1))
  expect_equal(predict(fit, data.frame(a = 1:2)), expected, ignore_attr = TRUE, tolerance = 1e-6)
})

test_that("vector leaves learn many classes as well as separate trees do", {
  set.seed(3)
  centres <- matrix(rnorm(20 * 6), 20)
  draw <- function(rows) {
    class <- sample(20, rows, replace = TRUE)
    data.frame(centres[class, ] + rnorm(rows * 6, sd = 0.6), y = factor(class, 1:20))
  }
  train <- draw(2000)
  test <- draw(2000)
  loss <- function(...) hb_evaluate(histboost(y ~ ., train, trees = 60, seed = 1, ...), test, metrics = "logloss")
  expect_lt(loss(vector_leaves = TRUE), loss())
})

test_that("vector leaves are refused for one output", {
  expect_refusal(histboost(mpg ~ ., mtcars, trees = 1, vector_leaves = TRUE), "has one output")
})

ensembles <- list(
  list(vector_leaves = TRUE),
  list(bags = 3),
  list(bags = 12, vector_leaves = TRUE, row_sample = 0.6, sampling = "gradient", smoothing = 2),
  list(vector_leaves = TRUE, leaves = 6, monotone = c(x2 = 1)),
  list(factor_splits = "held_out", bags = 2)
)

test_on_devices(
  "predictions, leaves, SHAP values and continued fits agree for every kind of ensemble",
  function(device) {
    set.seed(4)
    problem <- example_problem("softmax", "factor", 700)
    for (settings in ensembles) {
      fit <- function(trees, ..., on = device) {
        histboost(problem$x, problem$y, settings = settings, trees = trees, depth = 4, seed = 1, device = on, ...)
      }
      whole <- fit(5)
      link <- predict(whole, problem$x, type = "link", device = device)
      expect_identical(whole$forest, fit(5, on = "cpu", threads = 1)$forest)
      expect_identical(link[1:3, ], predict(whole, problem$x[1:3, ], type = "link", device = "cpu"))
      expect_equal(link, link_from_leaves(whole, problem$x), ignore_attr = TRUE)
      shap <- hb_shap(whole, problem$x, device = device)
      expect_equal(sweep(apply(shap, c(1, 3), sum), 2, attr(shap, "baseline"), "+"), link, ignore_attr = TRUE)
      expect_identical(fit(3, init = fit(2))$forest, whole$forest)
      expect_identical(predict(whole, problem$x, trees = 2), predict(fit(2), problem$x))
      watched <- fit(5, validation = list(x = problem$x, y = problem$y))
      expect_equal(watched$history$value[[5]], -mean(log(predict(whole, problem$x)[cbind(1:700, problem$y)])))
    }
  }
)

test_that("vector leaves and bags keep a monotone constraint in every output", {
  set.seed(5)
  x <- data.frame(a = runif(600), b = runif(600))
  y <- cbind(p = sin(9 * x$a) + x$a, q = x$b - x$a + cos(7 * x$a))
  fit <- histboost(x, y, trees = 30, vector_leaves = TRUE, bags = 2, monotone = c(a = 1), smoothing = 5)
  for (b in c(0.1, 0.5, 0.9)) {
    steps <- diff(predict(fit, data.frame(a = 0:200 / 200, b)))
    expect_gte(min(steps), 0)
    expect_gt(max(steps), 0)
  }
})

test_that("an export to XGBoost predicts as each kind of ensemble does", {
  set.seed(6)
  problem <- example_problem("softmax", "factor", 400)
  for (settings in ensembles) {
    fit <- histboost(problem$x, problem$y, settings = settings, trees = 3, depth = 3)
    file <- tempfile(fileext = ".json")
    suppressWarnings(hb_write_xgboost(fit, file))
    expect_equal(predict(hb_read_xgboost(file), problem$x), predict(fit, problem$x), tolerance = 1e-5)
  }
})

test_on_devices("every objective takes bags", function(device) {
  set.seed(7)
  data <- example_predictors("dense", 600)
  for (objective in varied_objectives()) {
    y <- response_for(objective, data$signal)
    fit <- function(...) histboost(data$x, y, objective = objective, trees = 15, depth = 3, seed = 1, ...)
    link <- function(...) c(predict(fit(...), data$x, type = "link"))
    bagged <- link(bags = 4, device = device)
    expect_identical(bagged, link(bags = 4, device = "cpu", threads = 1))
    expect_gt(cor(bagged, link()), 0.95)
  }
})

test_that("each of ten bags leaves out another tenth of the groups", {
  group <- rep(1:400, each = 3)
  x <- data.frame(a = rep(1:2, 600))
  nodes <- hb_trees(histboost(x, x$a + 0, group = group, trees = 1, bags = 10))
  left_out <- 1200 - nodes$cover[nodes$node == 1]
  expect_identical(sum(left_out), 1200)
  expect_true(all(left_out %% 3 == 0 & left_out > 50))
})
