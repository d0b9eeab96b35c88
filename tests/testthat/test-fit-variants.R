test_that("a plain fit runs no code of any variant", {
  package <- asNamespace("histboost")
  pattern <- paste0("[.](", paste(histboost:::variant_classes, collapse = "|"), ")$")
  helpers <- c("gather", "check_alike", "own_rows", "all_rows", "next_stage", "with_bias")
  originals <- mget(c(grep(pattern, ls(package), value = TRUE), helpers), package)
  replace_all <- function(functions) {
    # Older versions of R look for each method's generic from the caller.
    for (name in names(functions)) {
      do.call(utils::assignInNamespace, list(name, functions[[name]], "histboost"), envir = package)
    }
  }
  on.exit(replace_all(originals))
  replace_all(lapply(originals, function(original) function(...) stop("a variant ran")))
  first <- histboost(mpg ~ ., mtcars, validation = 0.3)
  expect_s3_class(hb_cv(mtcars[-1], mtcars$mpg, trees = 2), "hb_cv")
  expect_error(histboost(mpg ~ ., mtcars, init = first, trees = 1), "a variant ran")
})
