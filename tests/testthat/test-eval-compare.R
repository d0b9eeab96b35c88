by_query <- function(values, query = seq_along(values)) data.frame(query = query, ndcg = values)

test_on_devices("with few queries the test and its interval are those of every flip", function(device) {
  set.seed(1)
  a <- round(runif(9) + 0.3, 1)
  b <- round(runif(9), 1)
  signs <- as.matrix(expand.grid(rep(list(c(1, -1)), 9)))
  p_greater <- function(d) mean(signs %*% d >= sum(d) - 1e-9)
  test <- function(...) hb_compare(by_query(a), by_query(b)[9:1, ], device = device, ...)
  expect_equal(test(alternative = "greater")$p.value, p_greater(a - b))
  expect_equal(test(alternative = "less")$p.value, p_greater(b - a))
  found <- test(conf.level = 0.9)
  expect_equal(found$p.value, mean(abs(signs %*% (a - b)) >= abs(sum(a - b)) - 1e-9))
  expect_gt(p_greater(a - b - found$conf.int[[1]]), 0.05)
  expect_lte(p_greater(a - b - found$conf.int[[1]] + 1e-6), 0.05)
  expect_gt(p_greater(b - a + found$conf.int[[2]]), 0.05)
  expect_lte(p_greater(b - a + found$conf.int[[2]] + 1e-6), 0.05)
  expect_identical(c(found$wins, found$ties, found$losses), c(sum(a > b), sum(a == b), sum(a < b)))
})

test_that("under no true difference it rejects 5% of the time", {
  set.seed(2)
  rejected <- replicate(1500, {
    found <- hb_compare(by_query(rbeta(40, 0.5, 2)), by_query(rbeta(40, 0.5, 2)), permutations = 199)
    c(found$p.value <= 0.05, prod(found$conf.int) > 0)
  })
  expect_identical(rejected[1, ], rejected[2, ])
  expect_lt(abs(mean(rejected[1, ]) - 0.05), 0.017) # Three standard errors.
})

test_on_devices("with many queries it is close to the t-test, and follows set.seed() on any device", function(device) {
  set.seed(3)
  a <- rnorm(700, 0.1)
  b <- rnorm(700)
  test <- function(device) {
    set.seed(4)
    hb_compare(by_query(a), by_query(b), device = device)
  }
  expect_identical(test(device), test("cpu"))
  expect_lt(max(abs(test(device)$conf.int - t.test(a - b)$conf.int)), 0.005)
})

test_that("missing pairs are counted, weights used, and other queries refused", {
  found <- hb_compare(by_query(c(1, NA, 0.5, 0.2)), by_query(c(0, 1, 0.5, NA), c("1", "2", "3", "4")))
  expect_identical(unclass(found)[c("p.value", "dropped")], list(p.value = 1, dropped = 2L))
  expect_identical(as.vector(found$conf.int), c(-Inf, Inf))
  expect_output(print(found), "1 win, 1 tie, 0 losses; 2 queries left out")
  weighted <- function(values) cbind(by_query(values), weight = c(3, 1))
  expect_equal(hb_compare(weighted(1:0), weighted(0:1))$estimate[[1]], 0.5)
  expect_refusal(hb_compare(weighted(1:0), by_query(0:1)), "same weights")
  expect_refusal(hb_compare(by_query(1:3), by_query(1:3, 2:4)), "same queries")
  expect_refusal(hb_compare(by_query(1:2, 1), by_query(1:2, 1)), "distinct")
  expect_refusal(hb_compare(by_query(1:3), by_query(1:3), "map"), "`metric` must be")
  expect_refusal(hb_compare(1:3, 1:3), "must come from")
  skip_if_not_installed("ggplot2")
  bars <- ggplot2::layer_data(plot(hb_compare(by_query(c(1, 5, 3)), by_query(c(2, 2, 2)))), 2)
  expect_equal(as.list(bars[c("ymin", "ymax")]), list(ymin = c(0, 0, -1), ymax = c(3, 1, 0)))
})
