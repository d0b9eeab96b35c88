everything_from <- function(problem, objective, ...) {
  fit <- histboost(
    problem$x,
    problem$y,
    query = problem$query,
    weights = problem$weights,
    offset = problem$offset,
    objective = objective,
    trees = 10,
    depth = 7,
    min_leaf_weight = 0.1,
    row_sample = 0.8,
    column_sample = 0.8,
    validation = 0.2,
    seed = 1,
    ...
  )
  predictions <- lapply(c("response", "link", "leaf"), function(type) {
    predict(fit, problem$x, type = type, offset = problem$offset, ...)
  })
  value <- hb_evaluate(fit, problem$x, problem$y, problem$query, problem$weights, problem$offset, ...)
  list(trees = hb_trees(fit), history = fit$history, predictions = predictions, value = value)
}

for (objective in all_objectives) {
  for (form in all_forms) {
    test_on_devices(paste(objective, "on", form, "data gives the bits of one CPU thread"), function(device) {
      set.seed(1)
      problem <- example_problem(objective, form, 20000, distinct = 1200)
      expected <- everything_from(problem, objective, device = "cpu", threads = 1)
      expect_gt(nrow(expected$trees), 500)
      expect_identical(everything_from(problem, objective, device = device, threads = 5), expected)
    })
  }
}

test_on_devices("trees of depth 20 give the bits of one CPU thread", function(device) {
  set.seed(2)
  problem <- example_problem("squared", "factor", 30000, distinct = 300)
  grow <- function(...) hb_trees(histboost(problem$x, problem$y, trees = 2, depth = 20, l2 = 0, seed = 1, ...))
  expected <- grow(device = "cpu", threads = 1)
  expect_gt(nrow(expected), 40000)
  expect_identical(grow(device = device, threads = 3), expected)
})

test_on_devices("a model records its device", function(device) {
  expect_match(histboost(mpg ~ ., mtcars, trees = 1, device = device)$device, device)
})

test_that("a GPU that cannot be used is an error, and a tiny job takes the CPU", {
  expect_refusal(histboost(mpg ~ ., mtcars, device = "cuda:99"), "cannot be used")
  expect_refusal(histboost(mpg ~ ., mtcars, device = "gpu"), "`device` must be")
  expect_identical(histboost(mpg ~ ., mtcars, trees = 2, device = "auto")$device, "cpu")
  expect_output(print(hb_devices()), "built for the CPU")
})

test_on_devices("a forked child fits the parent's model", function(device) {
  set.seed(3)
  problem <- example_problem("squared", "dense", 30000)
  grow <- function(device) hb_trees(histboost(problem$x, problem$y, trees = 30, seed = 1, threads = 2, device = device))
  expected <- grow(device)
  child <- parallel::mcparallel(grow("auto"))
  expect_identical(parallel::mccollect(child, wait = FALSE, timeout = 60)[[1]], expected)
})

test_that("auto takes the GPU for a job that repays starting it [gpu]", {
  skip_without_gpu()
  x <- matrix(runif(2e6), ncol = 20)
  expect_match(histboost(x, x[, 1], trees = 500, threads = 2, device = "auto")$device, "cuda")
})

test_that("a GPU that cannot start is passed over, and hb_devices() says why", {
  busy <- 0
  cards <- list(ordinal = 0:1, name = c("A", "B"), capability = c(90, 90), memory = c(8e10, 8e10), toolkit = "13.0")
  local_internals(
    engine_devices = function() c(cards, obstacle = ""),
    engine_start_obstacle = function(ordinal, keeps_it) if (ordinal %in% busy) "It is in exclusive mode." else ""
  )
  choose <- function(device) histboost:::choose_device(device, 1, histboost:::job_cost(cpu = 100, gpu = 1))$name
  expect_identical(c(choose("auto"), choose("cuda")), c("cuda:1", "cuda:1"))
  expect_refusal(choose("cuda:0"), "cuda:0 cannot start. It is in exclusive mode.")
  expect_identical(hb_devices()$name, "B")
  busy <- 0:1
  expect_identical(choose("auto"), "cpu")
  expect_refusal(choose("cuda"), "cuda:1 cannot start")
  expect_output(print(hb_devices()), "no usable GPU.*cuda:0 cannot start")
})
