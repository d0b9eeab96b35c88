coverage <- function(fit, rows) {
  band <- predict(fit, rows, "quantile", probs = c(0.05, 0.95))
  mean(rows$y >= band[, 1] & rows$y <= band[, 2])
}

test_on_devices("the normal objective finds each group's mean and standard deviation", function(device) {
  set.seed(1)
  d <- data.frame(g = factor(sample(3, 6000, replace = TRUE)), o = rnorm(6000))
  d$y <- d$o + rnorm(6000, c(0, 3, 10)[d$g], c(1, 0.2, 4)[d$g])
  fit <- histboost(y ~ g + offset(o), d, objective = "normal", trees = 300, seed = 1, device = device)
  found <- predict(fit, data.frame(g = factor(1:3), o = 0), "parameters")
  expect_equal(found[, "mean"], c(tapply(d$y - d$o, d$g, mean)), tolerance = 1e-3, ignore_attr = TRUE)
  expect_equal(found[, "sd"] / c(tapply(d$y - d$o, d$g, sd)), rep(1, 3), tolerance = 0.01, ignore_attr = TRUE)
  all <- predict(fit, d, "parameters")
  expect_identical(predict(fit, d), all[, "mean"])
  expect_equal(
    hb_evaluate(fit, d, metrics = "deviance", device = device)[[1]],
    -2 * mean(dnorm(d$y, all[, 1], all[, 2], log = TRUE))
  )
  expect_equal(hb_evaluate(fit, d, metrics = "rmse", device = device)[[1]], sqrt(mean((d$y - all[, 1])^2)))
})

test_on_devices("the negative binomial objective agrees with glm.nb()", function(device) {
  skip_if_not_installed("MASS")
  set.seed(2)
  d <- additive_frame(8000)
  d$y <- rnbinom(8000, mu = exp(1 + d$a - 0.5 * d$b + d$o), size = 2)
  linear <- MASS::glm.nb(y ~ a + b + offset(o), d)
  fit <- histboost(
    y ~ a + b + offset(o),
    d,
    objective = "negbin",
    trees = 300,
    depth = 1,
    learning_rate = 0.2,
    seed = 1,
    device = device
  )
  found <- predict(fit, d, "parameters")
  expect_equal(found[, "mean"], unname(fitted(linear)), tolerance = 0.005)
  # The trees let the size vary between rows, which glm.nb() does not.
  expect_lt(abs(exp(mean(log(found[, "size"]))) - linear$theta), 2 * linear$SE.theta)
  expected <- -2 * mean(dnbinom(d$y, mu = found[, 1], size = found[, 2], log = TRUE))
  expect_equal(hb_evaluate(fit, d, device = device), c(deviance = expected))
})

test_that("counts that vary no more than Poisson's get a large size", {
  set.seed(3)
  d <- data.frame(x = runif(3000))
  d$y <- rbinom(3000, 20, 0.2 + 0.3 * d$x)
  fit <- histboost(y ~ x, d, objective = "negbin", trees = 100, depth = 2, seed = 1)
  expect_gt(min(predict(fit, d, "parameters")[, "size"]), 100)
})

test_that("more rounds do not make either overconfident", {
  set.seed(4)
  d <- data.frame(matrix(runif(5500 * 5), ncol = 5))
  mean <- 3 + sin(6 * d$X1) + d$X2
  responses <- list(
    normal = rnorm(5500, mean, 0.2 + d$X3),
    negbin = rnbinom(5500, mu = exp(mean), size = 2 + 20 * d$X3)
  )
  for (objective in names(responses)) {
    d$y <- responses[[objective]]
    for (trees in c(40, 600)) {
      fit <- histboost(y ~ ., d[1:1500, ], objective = objective, trees = trees, learning_rate = 0.2, seed = 1)
      new <- d[-(1:1500), ]
      expect_lt(abs(coverage(fit, new) - 0.9), 0.035)
      expect_lt(abs(coverage(fit, new[new$X3 < 0.3, ]) - coverage(fit, new[new$X3 > 0.7, ])), 0.12)
    }
  }
})

test_on_devices("a fit goes on exactly, and is the same on every device", function(device) {
  set.seed(5)
  d <- transform(additive_frame(), y = rnbinom(400, mu = exp(a + o), size = 1 + b))
  for (objective in c("normal", "negbin")) {
    fit <- function(..., on = device) {
      histboost(y ~ a + b + o, d, weights = w, objective = objective, seed = 1, device = on, ...)
    }
    whole <- fit(trees = 30, metrics = c("crps", "deviance"))
    expect_identical(fit(trees = 18, init = fit(trees = 12))[c("forest", "response")], whole[c("forest", "response")])
    kept <- c("forest", "response", "history")
    expect_identical(fit(trees = 30, metrics = c("crps", "deviance"), on = "cpu", threads = 1)[kept], whole[kept])
    folds <- function(on) {
      hb_cv(y ~ a + b + o, d, objective = objective, trees = 10, seed = 1, device = on)[c("history", "predictions")]
    }
    expect_identical(folds(device), folds("cpu"))
  }
})

test_that("with `time`, the spread allows for a level that drifts", {
  set.seed(1)
  # The level holds for 50 days at a time, so only a day within a known stretch can be predicted to within the noise.
  days <- data.frame(day = 1:2000, y = rep(rnorm(40), each = 50) + rnorm(2000, sd = 0.1))
  spread <- function(...) {
    fit <- histboost(y ~ day, days, objective = "normal", trees = 100, depth = 4, seed = 1, ...)
    stats::median(predict(fit, days, "parameters")[, "sd"])
  }
  expect_lt(spread(), 0.3)
  expect_gt(spread(time = days$day), 0.7)
  expect_identical(spread(time = days$day %/% 1000), spread())
})

test_that("they work with the rest of the package, or say why not", {
  fit <- histboost(stations ~ ., quakes, objective = "normal", effort = "low", seed = 1)
  expect_identical(fit$settings$bags, 5L)
  expect_identical(histboost(stations ~ ., quakes, settings = fit$settings)$forest, fit$forest)
  expect_identical(colnames(predict(fit, quakes, "link")), c("mean", "log_sd"))
  expect_equal(predict(fit, quakes, offset = 2), predict(fit, quakes) + 2)
  expect_identical(predict(fit, quakes, "parameters", offset = 2)[, "sd"], predict(fit, quakes, "parameters")[, "sd"])
  expect_equal(
    unname(predict(fit, quakes, interval = "prediction")[, -1]),
    unname(predict(fit, quakes, "quantile", probs = c(0.05, 0.95)))
  )
  shap <- hb_shap(fit, quakes[1:5, ])
  expect_equal(sweep(apply(shap, c(1, 3), sum), 2, -attr(shap, "baseline")), predict(fit, quakes[1:5, ], "link"))
  expect_equal(
    predict(hb_refit(fit, transform(quakes, stations = stations + 9)), quakes),
    predict(fit, quakes) + 9,
    tolerance = 0.03
  )
  expect_true(all(is.finite(predict(
    without_splits(histboost(quakes[1], rep(2, 1000), objective = "normal", trees = 50)),
    quakes,
    "parameters"
  ))))
  expect_refusal(hb_write_xgboost(fit, tempfile()), "cannot hold a \"normal\" model")
  expect_refusal(histboost(mag ~ ., quakes, objective = "negbin"), "whole number")
  expect_refusal(histboost(mag ~ ., quakes, objective = "normal", vector_leaves = TRUE), "vector_leaves")
})
