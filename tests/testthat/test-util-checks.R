test_that("another package's argument is not called ours unless it means the same", {
  advice <- function(...) histboost(mpg ~ wt, mtcars, ...)
  expect_refusal(advice(min_child_weight = 5), "histboost calls it `min_leaf_weight`")
  expect_refusal(advice(min_data_in_leaf = 20), "The nearest is `min_leaf_weight`, which is not the same")
  expect_refusal(advice(min_data_in_leaf = 20), "a sum of hessians, not a count of rows")
  expect_refusal(advice(interaction.depth = 4), "The nearest is `leaves`")
  expect_refusal(advice(keep.data = TRUE), "A model never keeps its training rows")
})
