test_on_devices("a leaf is the quantile of its residuals", function(device) {
  set.seed(1)
  d <- data.frame(g = rep(1:4, c(10, 31, 400, 5000)))
  d$y <- 1e3 * d$g + 100 * rexp(nrow(d))
  d$copies <- sample(3, nrow(d), replace = TRUE)
  probs <- c(0.9, 0.1, 0.5)
  fit <- function(data, ...) {
    histboost(
      y ~ g,
      data,
      objective = hb_objective("quantile", probs = probs),
      trees = 12,
      depth = 3,
      learning_rate = 1,
      device = device,
      ...
    )
  }
  expected <- function(data) unname(t(vapply(split(data$y, data$g), quantile, probs, probs = probs, type = 2)))
  got <- predict(fit(d), list(g = 1:4))
  expect_identical(colnames(got), c("90%", "10%", "50%"))
  expect_equal(unname(got), expected(d), tolerance = 1e-12)
  repeated <- d[rep(seq_len(nrow(d)), d$copies), ]
  expect_equal(unname(predict(fit(d, weights = copies), list(g = 1:4))), expected(repeated), tolerance = 1e-12)
  median_fit <- histboost(y ~ g, d, objective = "absolute", trees = 5, learning_rate = 1, device = device)
  expect_equal(predict(median_fit, list(g = 1:4)), unname(c(tapply(d$y, d$g, median))), tolerance = 1e-12)
})

test_that("quantiles never cross, though their links do", {
  set.seed(2)
  d <- data.frame(x = runif(300), y = rnorm(300))
  fit <- histboost(y ~ x, d, objective = hb_objective("quantile", probs = c(0.45, 0.5, 0.55)), trees = 40)
  link <- predict(fit, d, type = "link")
  expect_true(any(link[, 1] > link[, 2]))
  expect_equal(unname(predict(fit, d)), unname(t(apply(link, 1, sort))))
})

test_on_devices("Huber's loss reaches the location that optimize() finds", function(device) {
  set.seed(3)
  d <- data.frame(g = rep(0:1, 200))
  d$y <- 5 * d$g + rexp(400) + 1e4 * (runif(400) < 0.05)
  fit <- converged(y ~ g, d, objective = hb_objective("huber", delta = 1), device = device)
  loss <- function(m, y) sum(ifelse(abs(y - m) < 1, (y - m)^2 / 2, abs(y - m) - 0.5))
  expected <- vapply(split(d$y, d$g), function(y) optimize(loss, c(-1, 9), y = y, tol = 1e-8)$minimum, 0)
  expect_equal(predict(fit, list(g = 0:1)), unname(expected), tolerance = 1e-3)
  by_default <- histboost(y ~ g, d, objective = "huber", trees = 1, device = device)
  expect_equal(by_default$response$parameters[[1]], 1.345 * mad(d$y), tolerance = 1e-4)
})

test_on_devices("log links converge to glm(), with exposure and weights", function(device) {
  set.seed(4)
  d <- additive_frame()
  mean <- exp(0.5 + d$a - 0.7 * d$b + d$o)
  tweedie <- quasi(
    "log",
    list(
      name = "mu^1.3",
      varfun = function(mu) mu^1.3,
      validmu = function(mu) all(mu > 0),
      initialize = expression(mustart <- y + 0.1),
      dev.resids = function(y, mu, wt) 2 * wt * (y^0.7 / (-0.3 * 0.7) + y * mu^-0.3 / 0.3 + mu^0.7 / 0.7)
    )
  )
  cases <- list(
    list("poisson", poisson(), rpois(400, mean)),
    list("gamma", Gamma("log"), rgamma(400, 2, 2 / mean)),
    list(hb_objective("tweedie", power = 1.3), tweedie, rgamma(400, 2 * rpois(400, mean), 2))
  )
  for (case in cases) {
    d$y <- case[[3]]
    linear <- glm(y ~ a + b + offset(o), case[[2]], d, weights = w, epsilon = 1e-12)
    fit <- converged(y ~ a + b + offset(o), d, weights = w, objective = case[[1]], device = device)
    expect_equal(predict(fit, d), unname(fitted(linear)), tolerance = 1e-4)
    expect_equal(hb_evaluate(fit, d, device = device), c(deviance = deviance(linear) / sum(d$w)), tolerance = 1e-7)
    constant <- glm(y ~ offset(o), case[[2]], d, weights = w, epsilon = 1e-12)
    expect_equal(attr(hb_trees(fit), "baseline"), unname(coef(constant)), tolerance = 1e-6)
  }
})

test_on_devices("the gradients of log links are those of their likelihoods", function(device) {
  set.seed(5)
  y <- rgamma(30, 2)
  link <- rnorm(30, sd = 0.5)
  losses <- list(
    poisson = function(m) sum(exp(m) - y * m),
    gamma = function(m) -sum(dgamma(y, 1, exp(-m), log = TRUE)),
    tweedie = function(m) sum(2 * y * exp(-m / 2) + 2 * exp(m / 2))
  )
  for (objective in names(losses)) {
    got <- row_derivatives(y, link, objective, device)
    expect_equal(got[c("gradient", "hessian")], numerical_derivatives(losses[[objective]], got$link), tolerance = 1e-4)
  }
})

test_on_devices("the gradients of robust losses choose the split that their slopes do", function(device) {
  set.seed(6)
  d <- data.frame(x = 1:60, y = rnorm(60) + (1:60 > 25))
  losses <- list(
    list(hb_objective("quantile", probs = 0.3), function(m) sum((d$y - m) * (0.3 - (d$y < m)))),
    list(hb_objective("huber", delta = 0.5), function(m) {
      sum(ifelse(abs(d$y - m) < 0.5, (d$y - m)^2 / 2, abs(d$y - m) / 2 - 1 / 8))
    })
  )
  for (case in losses) {
    nodes <- hb_trees(histboost(y ~ x, d, objective = case[[1]], trees = 1, depth = 1, l2 = 0, device = device))
    g <- numerical_derivatives(case[[2]], rep(attr(nodes, "baseline"), 60), 1e-6)$gradient
    left <- cumsum(g)[-60]
    expect_equal(nodes$gain[[1]], max(left^2 / 1:59 + (sum(g) - left)^2 / 59:1) - sum(g)^2 / 60, tolerance = 1e-4)
  }
})

test_that("a rare huge count does not make the fit diverge", {
  d <- data.frame(g = c(1, rep(0, 2000)), y = c(1e5, rep(0:1, 1000)))
  fit <- histboost(y ~ g, d, objective = "poisson", trees = 100, learning_rate = 0.5)
  expect_equal(predict(fit, list(g = 0:1)), c(0.5, 1e5), tolerance = 1e-3)
})

test_that("several responses are fitted as each would be alone", {
  for (objective in c("squared", "absolute", "huber", "gamma")) {
    fit <- function(formula) histboost(formula, mtcars, objective = objective, trees = 10)
    both <- fit(cbind(mpg, hp) ~ wt + qsec)
    alone <- cbind(mpg = predict(fit(mpg ~ wt + qsec), mtcars), hp = predict(fit(hp ~ wt + qsec), mtcars))
    expect_identical(predict(both, mtcars), alone)
    expect_equal(hb_evaluate(both, mtcars, metrics = "mae")[[1]], mean(abs(alone - cbind(mtcars$mpg, mtcars$hp))))
  }
  expect_identical(dim(predict(both, mtcars[0, ])), c(0L, 2L))
  by_matrix <- histboost(mtcars[c("wt", "qsec")], mtcars[c("mpg", "hp")], objective = "gamma", trees = 10)
  expect_identical(hb_evaluate(by_matrix, mtcars, mtcars[c("hp", "mpg")]), hb_evaluate(both, mtcars))
  expect_warning(dropped <- histboost(cbind(Ozone, Solar.R) ~ ., airquality, trees = 2), "42 rows")
  expect_identical(dropped$features$name, c("Wind", "Temp", "Month", "Day"))
})

test_on_devices("ordered classes converge to polr()", function(device) {
  skip_if_not_installed("MASS")
  set.seed(7)
  d <- additive_frame()
  d$y <- cut(1.5 * d$a - d$b + d$o + rlogis(400), c(-Inf, -1, 0, 0.3, 2, Inf), letters[5:1], ordered_result = TRUE)
  linear <- suppressWarnings(MASS::polr(y ~ a + b + offset(o), d, weights = w, control = list(reltol = 1e-14)))
  fit <- converged(y ~ a + b + offset(o), d, weights = w, objective = "ordinal", device = device)
  expected <- structure(fitted(linear), dimnames = list(NULL, letters[5:1]))
  expect_equal(predict(fit, d), expected, tolerance = 1e-4)
  expect_identical(predict(fit, d, type = "class"), ordered(letters[5:1][max.col(expected, "first")], letters[5:1]))
  expect_equal(
    hb_evaluate(fit, d, metrics = "deviance", device = device)[[1]],
    deviance(linear) / sum(d$w),
    tolerance = 1e-7
  )
  shares <- predict(fit, d, trees = 0, offset = 0)
  expect_equal(shares[1, ], c(tapply(d$w, d$y, sum)) / sum(d$w), tolerance = 0.02)

  y <- d$y[1:30]
  got <- row_derivatives(droplevels(y), d$o[1:30], "ordinal", device)
  k <- as.integer(droplevels(y))
  loss <- function(m) -sum(log(plogis(c(got$parameters, Inf)[k] - m) - plogis(c(-Inf, got$parameters)[k] - m)))
  expect_equal(got[c("gradient", "hessian")], numerical_derivatives(loss, got$link), tolerance = 1e-4)
})

test_that("every objective continues, stops early, cross-validates and chooses its rounds", {
  set.seed(8)
  problem <- example_predictors("factor", 300, distinct = 8)
  for (objective in varied_objectives()) {
    y <- response_for(objective, problem$signal)
    fit <- function(...) histboost(problem$x, y, objective = objective, seed = 1, ...)
    whole <- fit(trees = 10, row_sample = 0.8)
    continued <- fit(trees = 6, init = fit(trees = 4, row_sample = 0.8))
    expect_identical(continued[c("forest", "response")], whole[c("forest", "response")])
    expect_identical(predict(whole, problem$x, trees = 4), predict(fit(trees = 4, row_sample = 0.8), problem$x))

    stopped <- fit(
      trees = 200,
      learning_rate = 0.5,
      patience = 3,
      validation = list(x = problem$x[1:100, ], y = histboost:::pick_rows(y, c(2, 1, 4, 3, 5:50, 100:51)))
    )
    unvalidated <- fit(trees = stopped$settings$trees, learning_rate = 0.5)$response
    expect_identical(stopped$response[names(stopped$response) != "dispersion"], unvalidated)
    validated <- hb_cv(problem$x, y, objective = objective, trees = 15, depth = 2, seed = 1, folds = 3)
    expect_identical(dim(validated$predictions), dim(predict(whole, problem$x)))
    expect_false(anyNA(validated$predictions))
    expect_lt(validated$history$value[[15]], validated$history$value[[1]])
    expect_gt(fit(depth = 2)$settings$trees, 5)
  }
})

test_that("every objective gives the CPU's model, history and predictions [gpu]", {
  skip_without_gpu()
  set.seed(9)
  for (form in all_forms) {
    problem <- example_predictors(form, 9000, distinct = 300)
    weights <- runif(9000)
    for (objective in varied_objectives()) {
      y <- response_for(objective, problem$signal)
      fits <- lapply(c("cpu", "cuda"), function(device) {
        fit <- histboost(
          problem$x,
          y,
          weights = weights,
          objective = objective,
          trees = 9,
          row_sample = 0.8,
          validation = 0.2,
          seed = 1,
          device = device
        )
        suitable <- histboost:::family_of(fit$response)$metrics(fit$response)
        families <- setdiff(suitable, c(histboost:::ranking_metrics(), "auc", "aucpr", "loss_change"))
        list(
          fit[c("forest", "response", "history")],
          predict(fit, problem$x, device = device),
          hb_evaluate(fit, problem$x, y, weights = weights, metrics = families, device = device),
          hb_cv(problem$x, y, objective = objective, trees = 8, folds = 2, seed = 1, device = device)$predictions
        )
      })
      expect_identical(fits[[2]], fits[[1]])
    }
  }
})

test_that("responses and options that do not suit an objective are refused", {
  fit <- function(y, objective) histboost(mtcars[2:3], y, objective = objective, trees = 1)
  expect_refusal(fit(mtcars$mpg - 20, "poisson"), "not negative")
  expect_refusal(fit(mtcars$am, "gamma"), "above 0")
  expect_refusal(fit(0 * mtcars$am, "tweedie"), "all 0")
  expect_refusal(fit(factor(mtcars$gear), "ordinal"), "have an order")
  expect_refusal(fit(mtcars$mpg, "cox"), "needs a <Surv>")
  expect_refusal(fit(cbind(mtcars$mpg, mtcars$hp), "quantile"), "takes one response")
  expect_refusal(hb_objective("quantile", probs = c(0.5, 1)), "between 0 and 1")
  expect_refusal(hb_objective("tweedie", power = 2), "`power`")
  expect_refusal(hb_objective("huber", delta = 0), "`delta`")
  median <- fit(mtcars$mpg, "quantile")
  expect_refusal(
    histboost(mtcars[2:3], mtcars$mpg, init = median, objective = hb_objective("quantile", probs = 0.1)),
    "other options"
  )
})

test_on_devices("a large group with one response does not hold back the others", function(device) {
  tier <- rep(1:5, c(600, 250, 100, 40, 10))
  fees <- c(0, 10, 100, 1e3, 1e4)
  for (objective in list("absolute", "huber", hb_objective("quantile", probs = c(0.1, 0.9)))) {
    for (sign in c(1, -1)) {
      fit <- histboost(cbind(tier), sign * fees[tier], objective = objective, trees = 400, device = device)
      expect_lt(max(abs(predict(fit, cbind(tier = 1:5)) - sign * fees)), 0.01)
    }
  }
})

test_on_devices("Huber's loss reaches its minimum when almost half the residuals are clipped", function(device) {
  d <- data.frame(g = rep(0:1, each = 100), y = rep(c(0, 100, 500), c(51, 49, 100)))
  fit <- converged(y ~ g, d, objective = hb_objective("huber", delta = 1), device = device)
  # By hand: 51 rows pull down by m each, and 49 pull up by delta.
  expect_equal(predict(fit, list(g = 0)), 49 / 51, tolerance = 1e-4)
})

test_that("rounding in the offsets does not set Huber's delta", {
  set.seed(10)
  fee <- rep(c(0.1, 10), c(80, 20))
  offset <- rnorm(100, sd = 50)
  fit <- histboost(cbind(fee), fee + offset, offset = offset, objective = "huber", trees = 1)
  expect_equal(fit$response$parameters[[1]], 1.345 / 0.6745 * mean(fee - 0.1))
})

test_that("whole weights fit quantiles of tied responses as repeated rows do", {
  set.seed(11)
  d <- data.frame(x = sample(20, 200, replace = TRUE), copies = sample(3, 200, replace = TRUE))
  d$y <- rpois(200, d$x / 3)
  weighted <- histboost(y ~ x, d, weights = copies, objective = "absolute", trees = 30, depth = 2)
  repeated <- histboost(y ~ x, d[rep(1:200, d$copies), ], objective = "absolute", trees = 30, depth = 2)
  expect_equal(predict(weighted, d), predict(repeated, d), tolerance = 1e-6)
})
