saving_every_round <- function(code) {
  state <- histboost:::checkpointing
  old <- state$least_seconds
  state$least_seconds <- 0
  on.exit(state$least_seconds <- old)
  code
}

# Fails the fit at each of these counts of saves in turn, and then lets it end. Gives the model and all the saves made.
fit_with_failures <- function(fit, failures) {
  path <- tempfile()
  saves <- 0
  write <- histboost:::write_checkpoint
  failing <- function(...) {
    write(...)
    saves <<- saves + 1
    if (saves %in% failures) stop("power cut")
  }
  local_internals(write_checkpoint = failing) # nolint: object_usage_linter.
  for (failure in failures) {
    expect_error(saving_every_round(fit(path)), "power cut")
  }
  list(model = saving_every_round(fit(path)), saves = saves)
}

test_on_devices("a fit that fails again and again resumes to the identical model", function(device) {
  set.seed(1)
  problem <- example_problem("lambdarank", "factor", 300)
  x <- problem$x
  y <- problem$signal
  first <- histboost(x, y, trees = 2, row_sample = 0.5)
  binned <- hb_data(x, problem$y, query = problem$query, device = device)
  fitting <- function(..., device) function(path) histboost(..., seed = 1, checkpoint = path, device = device)
  fits <- list(
    fitting(x, y, init = first, trees = 12, metrics = "mae", device = device),
    fitting(x, factor(problem$y), trees = 12, vector_leaves = TRUE, bags = 2, validation = 0.3, device = device),
    fitting(x, y, trees = 12, derive = "projections", factor_splits = "held_out", device = device),
    fitting(x, factor(problem$y), trees = 40, learning_rate = 0.3, patience = 4, validation = 0.3, device = device),
    fitting(x, problem$y, objective = "ordinal", trees = 12, validation = list(x = x, y = problem$y), device = device),
    fitting(binned, objective = "xendcg", trees = 12, metrics = "ndcg", device = device),
    fitting(
      x,
      y,
      objective = hb_objective(function(y, link) list(gradient = link - y, hessian = 1)),
      trees = 12,
      validation = 0.3,
      device = device
    )
  )
  for (fit in fits) {
    resumed <- fit_with_failures(fit, c(2, 5, 6))
    expect_identical(resumed$model[c("forest", "history", "response")], fit(NULL)[c("forest", "history", "response")])
    # Only the rounds since the best one are grown again.
    regrown <- 3 * (1 + sum(resumed$model$arguments$values$patience))
    expect_lte(resumed$saves, fit_with_failures(fit, NULL)$saves + regrown)
  }
})

test_on_devices("automatic mode resumes in any of its stages", function(device) {
  set.seed(2)
  problem <- example_problem("lambdarank", "dense", 200)
  fit <- function(path) {
    histboost(
      problem$x,
      problem$y,
      objective = "ordinal",
      learning_rate = 0.5,
      patience = 3,
      seed = 1,
      checkpoint = path,
      device = device
    )
  }
  saves <- fit_with_failures(fit, NULL)$saves
  failures <- unique(round(saves * c(0.1, 0.4, 0.7, 0.9)))
  resumed <- fit_with_failures(fit, failures)
  expect_identical(resumed$model, fit(NULL))
  # A trial resumes from its best round, which may be the search's patience of 20 rounds ago.
  expect_lte(resumed$saves, saves + 21 * length(failures))
})

test_that("the file is a model, gives its seed, and after the end returns the model", {
  path <- tempfile(fileext = ".rds")
  fit <- function(...) histboost(mpg ~ ., mtcars, trees = 30, row_sample = 0.5, ...)
  expect_warning(partial <- fit(checkpoint = path, time_limit = 1e-9), "stopped the fit after 1 round")
  expect_identical(partial$settings$trees, 1L)
  expect_identical(predict(readRDS(path), mtcars), predict(partial, mtcars))
  whole <- fit(checkpoint = path)
  expect_identical(whole, fit(seed = partial$settings$seed))
  expect_identical(fit(checkpoint = path), whole)
  expect_identical(predict(readRDS(path), mtcars), predict(whole, mtcars))
})

test_that("a file from another fit is refused and left alone", {
  path <- tempfile()
  sparse <- Matrix::Matrix(cbind(a = c(1, 2, rep(0, 30)), b = mtcars$wt), sparse = TRUE)
  fit <- function(x = sparse, y = mtcars$mpg, held = sparse, ...) {
    histboost(x, y, trees = 2, validation = list(x = held, y = mtcars$mpg), checkpoint = path, ...)
  }
  expect_identical(fit(), fit(as.matrix(sparse)))
  before <- tools::md5sum(path)
  swapped <- sparse[c(2, 1, 3:32), ]
  expect_refusal(fit(swapped), "other data or arguments")
  expect_refusal(fit(held = swapped), "other data or arguments")
  expect_refusal(fit(y = rev(mtcars$mpg)), "other data or arguments")
  expect_refusal(fit(l2 = 2), "other data or arguments")
  expect_refusal(fit(seed = -1), "other data or arguments")
  expect_identical(tools::md5sum(path), before)
  saveRDS(histboost(mpg ~ ., mtcars, trees = 1), path)
  expect_refusal(fit(), "is not a checkpoint")
  writeLines("my notes", path)
  expect_refusal(fit(), "is not a checkpoint")
  expect_identical(readLines(path), "my notes")
  expect_refusal(histboost(mpg ~ ., mtcars, checkpoint = file.path(path, "in", "no", "folder")), "can be written")
  expect_refusal(hb_cv(mpg ~ ., mtcars, checkpoint = path), "takes no `checkpoint`")
})

# The last process kills itself in the given round.
killable_fit <- function(cluster, path, fatal_round) {
  state <- histboost:::checkpointing
  state$least_seconds <- 0
  is_last <- is.null(cluster) || cluster$rank == cluster$size - 1
  own <- if (is.null(cluster)) iris else split(iris, sort(rep_len(seq_len(cluster$size), 150)))[[cluster$rank + 1]]
  rounds <- 0
  worst <- function(y, prediction) {
    rounds <<- rounds + 1
    if (is_last && rounds == fatal_round) {
      tools::pskill(Sys.getpid(), tools::SIGKILL)
    }
    max(prediction)
  }
  fit <- histboost(
    Species ~ .,
    own,
    trees = 20,
    row_sample = 0.5,
    metrics = worst,
    seed = 1,
    cluster = cluster,
    checkpoint = path
  )
  list(fit = fit[c("forest", "history")], rounds = rounds)
}

for (processes in list(c(0, 0), c(3, 2))) {
  test_that(paste("after a kill the script resumes, with", processes[[1]], "processes under MPI"), {
    if (processes[[1]] > 0) {
      skip_without_mpi()
    }
    path <- tempfile()
    expect_gt(run_processes(processes[[1]], killable_fit, path, 12)$status, 0)
    expect_gte(readRDS(path)$settings$trees, 9)
    resumed <- results_of(processes[[2]], killable_fit, path, Inf)[[1]]
    expect_lte(resumed$rounds, 12)
    expect_identical(resumed$fit, results_of(0, killable_fit, NULL, Inf)[[1]]$fit)
  })
}
