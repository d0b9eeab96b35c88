# On the CPU the cap is applied to the engine's own buffers, so that the same paging runs there.
under_cap <- function(bytes, device, code) {
  gc()
  held <- histboost:::engine_memory_use(where_is(device))[["bytes"]] # nolint: object_usage_linter.
  histboost:::engine_cap_the_cpu(device == "cpu")
  old <- options(histboost.gpu_memory = held + bytes)
  on.exit({
    options(old)
    histboost:::engine_cap_the_cpu(FALSE)
  })
  code
}

peak_of <- function(device, code) {
  gc()
  where <- where_is(device) # nolint: object_usage_linter.
  held <- histboost:::engine_memory_use(where)[["bytes"]]
  value <- code
  list(value = value, peak = histboost:::engine_memory_use(where)[["peak"]] - held)
}

test_on_devices("a cap of a half or a quarter of the need gives the identical model", function(device) {
  set.seed(1)
  problem <- function(rows, columns) {
    x <- matrix(sample(40, rows * columns, TRUE), rows)
    list(x = x, y = x[, 1] * (x[, columns] > 20) + rnorm(rows))
  }
  tall <- problem(6e4, 30)
  wide <- problem(1.2e4, 260)
  sparse <- Matrix::Matrix(tall$x * cbind(matrix(1, 6e4, 27), matrix(runif(18e4) < 0.02, 6e4)), sparse = TRUE)
  fit <- function(..., trees = 2) histboost(..., trees = trees, depth = 3, seed = 1, device = device, threads = 2)
  fits <- alist(
    fit(tall$x, tall$y, trees = 9, row_sample = 0.5, validation = tall),
    fit(tall$x, factor(tall$x[, 2] %% 3), validation = 0.2),
    fit(tall$x, tall$y, objective = "absolute", leaves = 5),
    fit(wide$x, wide$y, bins = 20),
    fit(sparse, tall$y + 30 * (sparse[, 30] > 0)),
    hb_cv(tall$x, tall$y, trees = 2, depth = 3, folds = 2, seed = 1, device = device, threads = 2),
    local({
      binned <- hb_data(tall$x, tall$y, device = device, threads = 2)
      fit(binned, init = fit(binned))
    })
  )
  for (code in fits) {
    free <- peak_of(device, eval(code))
    for (cap in free$peak / c(2, 4)) {
      capped <- under_cap(cap, device, peak_of(device, eval(code)))
      expect_identical(capped$value, free$value)
      expect_lte(capped$peak, cap)
    }
  }
})

test_on_devices("bins that do not fit are kept off the device, with or without a cap", function(device) {
  x <- matrix(as.double(seq_len(4e6) %% 101), 4e4)
  expected <- histboost(x, x[, 1], trees = 2, depth = 2, seed = 1, device = device)
  bytes_of_bins <- function() {
    before <- histboost:::engine_memory_use(where_is(device))[["bytes"]]
    binned <- hb_data(x, x[, 1], device = device)
    bytes <- histboost:::engine_memory_use(where_is(device))[["bytes"]] - before
    expect_identical(histboost(binned, trees = 2, depth = 2, seed = 1), expected)
    histboost:::engine_release(binned$pointer)
    bytes
  }
  expect_gt(under_cap(1e8, device, bytes_of_bins()), 4e6)
  expect_lt(under_cap(4e6, device, bytes_of_bins()), 2e6)
  on.exit(histboost:::engine_inject_faults())
  under_cap(Inf, device, {
    histboost:::engine_inject_faults(memory = histboost:::engine_memory_use(where_is(device))[["bytes"]] + 5e6)
    expect_lt(bytes_of_bins(), 3e6)
  })
})

test_on_devices("a cap a little under the need keeps all or most of the bins on the device", function(device) {
  set.seed(1)
  x <- matrix(sample(17, 4e5 * 32, TRUE), 4e5)
  y <- x[, 1] + rnorm(4e5)
  bins <- length(x)
  fit <- function(...) histboost(..., trees = 2, depth = 3, seed = 1, device = device)
  expected <- fit(x, y)
  resident_fraction <- function() {
    before <- histboost:::engine_memory_use(where_is(device))[["bytes"]]
    binned <- hb_data(x, y, device = device)
    on.exit(histboost:::engine_release(binned$pointer))
    resident <- histboost:::engine_memory_use(where_is(device))[["bytes"]] - before
    expect_identical(fit(binned), expected)
    resident / bins
  }
  # The bins and 32 bytes for each row need 25.6 MB.
  expect_gte(under_cap(2.4e7, device, resident_fraction()), 1)
  expect_gt(under_cap(2.15e7, device, resident_fraction()), 0.7)
})

test_on_devices("a cap that is too small, or no number, is refused", function(device) {
  expect_refusal(under_cap(100, device, histboost(mpg ~ ., mtcars, device = device)), "histboost.gpu_memory leaves too")
  old <- options(histboost.gpu_memory = "2 GB")
  on.exit(options(old))
  expect_refusal(histboost(mpg ~ ., mtcars, device = device), "must be a number of bytes")
})

test_on_devices("processes agree though only one of them streams its pages", function(device) {
  skip_without_mpi()
  work <- function(cluster, device) {
    set.seed(1)
    x <- matrix(sample(40, 18e5, TRUE), 6e4)
    y <- x[, 1] * (x[, 30] > 20) + rnorm(6e4, sd = 9) > 10
    own <- if (is.null(cluster)) TRUE else (seq_along(y) > 5e4) == cluster$rank
    if (identical(cluster$rank, 0L)) {
      histboost:::engine_cap_the_cpu(device == "cpu")
      options(histboost.gpu_memory = 1.5e6)
    }
    histboost(x[own, ], y[own], trees = 4, depth = 4, learning_rate = 1, seed = 1, device = device, cluster = cluster)
  }
  expect_identical(results_of(2, work, device), rep(list(work(NULL, device)), 2))
})
