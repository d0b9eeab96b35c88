set.seed(1)
d <- data.frame(x = runif(3000), z = runif(3000), w = runif(3000))
d$amount <- rgamma(3000, 4, 4 / exp(2 * d$x))
d$count <- rnbinom(3000, mu = exp(1 + d$x), size = exp(1 + d$x) / 2)

test_on_devices("the dispersion is the mean squared Pearson residual of the held-out rows", function(device) {
  new <- d[2001:3000, ]
  fit <- histboost(
    amount ~ x + z,
    d[1:2000, ],
    weights = w,
    linear = "x",
    objective = "gamma",
    trees = 20,
    validation = new,
    device = device
  )
  expected <- weighted.mean((new$amount / predict(fit, new) - 1)^2, new$w)
  expect_equal(predict(fit, new, "parameters")[[1, "dispersion"]], expected)
  expect_equal(hb_evaluate(fit, new, metrics = "dispersion", device = device)[[1]], expected)
  fit <- histboost(
    count ~ x + z,
    d,
    objective = "poisson",
    trees = 20,
    validation = 0.3,
    metrics = "dispersion",
    device = device
  )
  expect_identical(fit$response$dispersion, fit$history$value[[20]])
  expect_output(print(fit), "Dispersion on held-out rows")
  expect_null(histboost(count ~ x + z, d, init = fit, trees = 1)$response$dispersion)
})

test_that("automatic mode and calibration find the true dispersion, though the trees overfit", {
  expect_equal(histboost(amount ~ x + z, d, objective = "gamma", seed = 1)$response$dispersion, 1 / 4, tolerance = 0.08)
  expect_equal(
    histboost(count ~ x + z, d, objective = "poisson", effort = "low", trees = 30, seed = 1)$response$dispersion,
    3,
    tolerance = 0.08
  )
  fit <- histboost(count ~ x + z, d[1:1500, ], objective = "poisson", trees = 200)
  expect_lt(hb_evaluate(fit, d[1:1500, ], metrics = "dispersion"), 2)
  expect_gt(hb_calibrate(fit, d[-(1:1500), ])$response$dispersion, 3)
})
