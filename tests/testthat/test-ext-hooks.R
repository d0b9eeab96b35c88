# What the code prints in a new R process, where `input` is defined.
in_new_session <- function(code, input = NULL) {
  files <- tempfile(c("input", "script"))
  saveRDS(input, files[[1]])
  setup <- c(deparse1(call(".libPaths", .libPaths())), sprintf("input <- readRDS('%s')", files[[1]]))
  writeLines(c(setup, deparse(substitute(code))), files[[2]])
  system2(file.path(R.home("bin"), "Rscript"), shQuote(files[[2]]), stdout = TRUE, stderr = TRUE, env = "R_TESTS=")
}

test_that("fitting loads none of the frameworks", {
  printed <- in_new_session({
    fit <- histboost::histboost(mpg ~ ., mtcars, trees = 1)
    cat("loaded:", intersect(c("generics", "mlr3", "parsnip", "tibble", "xgboost"), loadedNamespaces()))
  })
  expect_identical(trimws(printed), "loaded:")
})

test_that("the frameworks know histboost whichever loads first, and again after unloading", {
  skip_if_not_installed("mlr3", "1.0.0")
  skip_if_not_installed("parsnip", "1.3.0")
  for (order in list(c("histboost", "mlr3", "parsnip"), c("mlr3", "parsnip", "histboost"))) {
    printed <- in_new_session(input = order, {
      known <- function() {
        c(sum(parsnip::show_engines("boost_tree")$engine == "histboost"), length(mlr3::mlr_learners$keys("histboost")))
      }
      invisible(lapply(input, loadNamespace))
      first <- known()
      unloadNamespace("histboost")
      hooks <- length(getHook(packageEvent("mlr3", "onLoad")))
      loadNamespace("histboost")
      cat(first, hooks, known())
    })
    expect_identical(printed, "4 2 0 4 2")
  }
})

test_that("a learner and a parsnip fit work in a process that has loaded nothing", {
  skip_if_not_installed("mlr3", "1.0.0")
  skip_if_not_installed("parsnip", "1.3.0")
  spec <- parsnip::set_engine(parsnip::boost_tree("regression", trees = 3), "histboost")
  expected <- sprintf("%.17g", predict(histboost(mpg ~ wt, mtcars, trees = 3), mtcars[1, ]))
  from_parsnip <- in_new_session(input = parsnip::fit(spec, mpg ~ wt, mtcars), {
    cat(sprintf("%.17g", parsnip::predict.model_fit(input, mtcars[1, ])$.pred))
  })
  from_mlr3 <- in_new_session(input = mlr3::lrn("regr.histboost", trees = 3), {
    task <- mlr3::as_task_regr(mtcars[c("mpg", "wt")], target = "mpg")
    cat(sprintf("%.17g", input$train(task)$predict(task, 1)$response))
  })
  expect_identical(c(from_parsnip, from_mlr3), rep(expected, 2))
})
