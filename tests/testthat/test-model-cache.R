test_that("models that are served in turn are checked and prepared once each", {
  models <- lapply(1:4, function(trees) histboost(mpg ~ ., mtcars, trees = trees))
  prepared <- function(model) {
    predict(model, mtcars[1, ])
    histboost:::find_entry(model)$prepared$forest
  }
  first <- lapply(models, prepared)
  expect_length(unique(vapply(first, format, "")), 4)
  for (turn in 1:4) {
    gc()
    expect_identical(lapply(models, prepared), first)
  }
})

test_that("a model that was used is freed once it is removed", {
  freed <- c(plain = FALSE, overcounted = FALSE)
  watched <- function(name, trees) {
    fit <- histboost(mpg ~ ., mtcars, trees = trees)
    fit$note <- new.env(parent = emptyenv())
    reg.finalizer(fit$note, function(note) freed[[name]] <<- TRUE)
    on.exit(rm(fit))
    fit
  }
  plain <- watched("plain", 2)
  # Collecting a list does not lower the counts of its elements.
  in_list <- list(watched("overcounted", 3))
  predict(plain, mtcars)
  predict(in_list[[1]], mtcars)
  rm(plain, in_list)
  replicate(2, gc())
  expect_true(freed[["plain"]])
  replicate(2, gc())
  expect_true(freed[["overcounted"]])
})

test_that("an edit after a prediction is noticed, and leaves the original usable", {
  fit <- histboost(mpg ~ ., mtcars, trees = 2)
  expected <- predict(fit, mtcars)
  edited <- fit
  edited$forest$value[[3]] <- 5
  expect_refusal(predict(edited, mtcars), "damaged")
  expect_identical(predict(fit, mtcars), expected)
})

test_that("models without a checksum do not get each other's trees", {
  models <- lapply(1:2, function(trees) histboost(mpg ~ ., mtcars, trees = trees))
  expected <- lapply(models, predict, mtcars)
  bare <- lapply(models, function(model) replace(model, "checksum", NULL))
  expect_identical(lapply(rep(bare, 2), predict, mtcars), rep(expected, 2))
})

test_on_devices("a few rows of a large factor predict as they do among many", function(device) {
  set.seed(1)
  labels <- c(paste0("id", 1:3000), "\u00e9t\u00e9", "Z", "", "NA")
  rows <- data.frame(id = rep(labels, 4), y = rep(rnorm(length(labels)), 4))
  for (ordered in c(FALSE, TRUE)) {
    rows$id <- factor(rows$id, rev(labels), ordered = ordered)
    fit <- histboost(y ~ id, rows, trees = 8, l2 = 0)
    new <- data.frame(id = factor(c(labels, "unseen", NA), c("unseen", labels), ordered = ordered))
    expected <- predict(fit, new, unseen = "missing", device = device)
    few <- c(seq(1, 3000, by = 150), 3001:3006)
    expect_gt(length(unique(expected[few])), 5)
    expect_warning(predicted <- predict(fit, new[few, , drop = FALSE], device = device), '"unseen"')
    expect_identical(predicted, expected[few])
  }
})

test_that("a large factor is matched afresh when the new rows' levels change", {
  labels <- sprintf("id%04d", 1:1500)
  rows <- data.frame(id = factor(rep(labels, 4)))
  fit <- histboost(rows, as.integer(rows$id) %% 2, trees = 3, depth = 1, l2 = 0, seed = 1)
  expected <- predict(fit, data.frame(id = as.character(rows$id)))
  expect_gt(diff(range(expected)), 0.1)
  for (levels in list(labels, labels, rev(labels), c("new", labels))) {
    expect_identical(predict(fit, data.frame(id = factor(rows$id, levels))), expected)
  }
  unseen <- data.frame(id = factor(c("new", as.character(rows$id)), c("new", labels)))
  expect_warning(predict(fit, unseen), class = "histboost_warning_unseen_level")
})
