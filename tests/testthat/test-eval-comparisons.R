test_that("several systems are compared in pairs, with a correction for their number", {
  old <- data.frame(query = 1:10, ndcg = 0.3)
  systems <- list(old = old, new = transform(old, ndcg = ndcg + 1:10 / 100), same = old)
  found <- hb_compare(systems)
  pairs <- found$comparisons
  expect_identical(paste(pairs$a, pairs$b), c("new old", "same old", "same new"))
  expect_equal(pairs$estimate, c(0.055, 0, -0.055))
  # Only two of the 1,024 ways to flip the signs are as extreme.
  expect_equal(pairs$p.adjusted, c(6 / 1024, 1, 6 / 1024))
  expect_equal(pairs$lower[[1]], hb_compare(systems$new, old, conf.level = 1 - 0.05 / 3)$conf.int[[1]])
  expect_identical(found$changed$query[1:5], 10:6)
  expect_output(print(found), "queries that changed most")
  expect_refusal(hb_compare(unname(systems)), "distinct names")
  skip_if_not_installed("ggplot2")
  expect_equal(ggplot2::layer_data(plot(found), 2)$xmin, pairs$lower)
})
