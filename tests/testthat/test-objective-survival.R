skip_if_not_installed("survival")

test_on_devices("Cox's model converges to coxph(), with its ties, hazard and concordance", function(device) {
  set.seed(1)
  d <- additive_frame()
  d$time <- ceiling(8 * rexp(400, exp(d$a - 0.5 * d$b + d$o)))
  d$event <- runif(400) < 0.7
  formula <- survival::Surv(time, event) ~ a + b + offset(o)
  for (ties in c("efron", "breslow")) {
    linear <- survival::coxph(formula, d, weights = w, ties = ties, robust = FALSE)
    fit <- converged(formula, d, weights = w, objective = hb_objective("cox", ties = ties), device = device)
    link <- predict(fit, d, type = "link")
    expect_equal(
      link - link[[1]],
      linear$linear.predictors - linear$linear.predictors[[1]],
      tolerance = 1e-4,
      ignore_attr = TRUE
    )
    expect_equal(predict(fit, d), exp(link))
    times <- c(0, 1, 2.5, 10)
    curves <- summary(survival::survfit(linear, d[1:4, ], se.fit = FALSE), times = times)$surv
    expect_equal(
      predict(fit, d[1:4, ], type = "survival", times = times),
      t(curves),
      tolerance = 1e-4,
      ignore_attr = TRUE
    )
    agreement <- survival::concordance(survival::Surv(d$time, d$event) ~ link, weights = d$w, reverse = TRUE)
    expect_equal(
      hb_evaluate(fit, d, metrics = c("deviance", "concordance"), device = device),
      c(deviance = -2 * linear$loglik[[2]] / sum(d$w), concordance = agreement$concordance),
      tolerance = 1e-7
    )
  }
})

test_on_devices("Cox's gradient is that of coxph()'s likelihood", function(device) {
  set.seed(2)
  y <- survival::Surv(c(1, sample(8, 24, replace = TRUE)), c(TRUE, runif(24) < 0.7))
  w <- runif(25, 0.5, 2)
  got <- row_derivatives(y, rnorm(25), "cox", device, w)
  expected <- numerical_derivatives(function(m) -survival::coxph(y ~ offset(m), weights = w)$loglik, got$link)
  expect_equal(got$gradient, ave(expected$gradient, got$leaves, FUN = sum), tolerance = 1e-4)
  expect_true(all(got$hessian >= expected$hessian))
})

interval_times <- function(time) {
  kind <- sample(4, length(time), replace = TRUE)
  cut <- rexp(length(time), 0.3)
  lower <- ifelse(kind == 1, time, ifelse(kind == 2, floor(time), ifelse(time > cut, cut, NA)))
  upper <- ifelse(kind == 1, time, ifelse(kind == 2, ceiling(time), ifelse(time > cut, NA, cut)))
  survival::Surv(replace(lower, lower == 0, NA), upper, type = "interval2")
}

test_on_devices("failure times converge to survreg() under every censoring", function(device) {
  set.seed(3)
  d <- additive_frame()
  time <- rweibull(400, 1.5, exp(1 + d$a - 0.5 * d$b))
  responses <- list(
    lognormal = interval_times(time),
    weibull = interval_times(time),
    loglogistic = survival::Surv(pmax(time, 1), time > 1, type = "left")
  )
  for (distribution in names(responses)) {
    d$y <- responses[[distribution]]
    linear <- survival::survreg(y ~ a + b, d, weights = w, dist = distribution)
    fit <- converged(
      y ~ a + b,
      d,
      weights = w,
      objective = hb_objective("aft", distribution = distribution),
      device = device
    )
    expect_equal(predict(fit, d), unname(predict(linear, d)), tolerance = 1e-4)
    expect_equal(hb_evaluate(fit, d, device = device)[[1]], -2 * linear$loglik[[2]] / sum(d$w), tolerance = 1e-7)
    curve <- 1 - survival::psurvreg(c(1, 5), linear$linear.predictors[[1]], linear$scale, distribution)
    expect_equal(
      predict(fit, d[1, ], type = "survival", times = c(0, 1, 5)),
      rbind(c(`0` = 1, `1` = curve[[1]], `5` = curve[[2]])),
      tolerance = 1e-4
    )
  }
})

test_on_devices("the gradients of failure times are those of their likelihoods, far into the tails", function(device) {
  lower <- c(1, 2, NA, 3, 0.5, 40, NA, 9, 0.01, 5)
  upper <- c(1, NA, 2, 4, 0.5, NA, 0.05, 30, 0.02, 5.5)
  y <- survival::Surv(lower, upper, type = "interval2")
  for (distribution in c("lognormal", "loglogistic", "weibull")) {
    below <- function(t, m) survival::psurvreg(t, m, 0.9, distribution)
    above <- function(t, m) if (distribution == "weibull") exp(-(t / exp(m))^(1 / 0.9)) else below(1 / t, -m)
    loss <- function(m) {
      between <- ifelse(
        is.na(upper),
        above(lower, m),
        ifelse(is.na(lower), below(upper, m), below(upper, m) - below(lower, m))
      )
      -sum(log(ifelse(
        !is.na(lower + upper) & lower == upper,
        survival::dsurvreg(lower, m, 0.9, distribution),
        between
      )))
    }
    got <- row_derivatives(
      y,
      seq(-0.2, 0.2, length.out = 10),
      hb_objective("aft", distribution = distribution, scale = 0.9),
      device
    )
    expect_equal(got[c("gradient", "hessian")], numerical_derivatives(loss, got$link), tolerance = 1e-4)
  }
})

test_that("a Surv response chooses its objective, and what cannot be fitted is refused", {
  lung <- survival::lung[c("time", "status", "age", "sex")]
  fit <- histboost(survival::Surv(time, status) ~ ., lung, trees = 5)
  expect_identical(fit$settings$objective, "cox")
  expect_identical(fit$features$name, c("age", "sex"))
  expect_identical(dim(predict(fit, lung[0, ], type = "survival", times = 1:3)), c(0L, 3L))
  left <- survival::Surv(lung$time, lung$status, type = "left")
  expect_identical(histboost(lung[3:4], left, trees = 1)$settings$objective, "aft")
  expect_refusal(histboost(lung[3:4], left, objective = "cox"), "only censoring on the right")
  expect_refusal(histboost(survival::Surv(time - 1, time, status) ~ ., lung, objective = "aft"), "no start times")
  expect_refusal(histboost(survival::Surv(time, status > 5) ~ ., lung), "no event")
  expect_refusal(histboost(survival::Surv(time - 5, status) ~ ., lung, objective = "aft"), "above 0")
  expect_refusal(histboost(survival::Surv(time, status) ~ ., lung, objective = "squared"), "cannot take a <Surv>")
  expect_refusal(predict(fit, lung, type = "survival"), "go together")
  expect_refusal(predict(fit, lung, type = "survival", times = 1, trees = 2), "all its rounds")
  lung$status[[1]] <- NA
  expect_warning(histboost(survival::Surv(time, status) ~ ., lung, trees = 1), "Dropped 1 row")
})

test_on_devices("times that differ only by rounding are tied, as in the survival package", function(device) {
  set.seed(4)
  d <- additive_frame()
  entry <- round(runif(400, 40, 80), 1)
  years <- entry + ceiling(rexp(400, 0.5 * exp(d$a))) / 10 - entry
  # In seconds, the differences are small only relative to the times.
  for (unit in c(1, 3.2e9)) {
    d$y <- survival::Surv(unit * years, runif(400) < 0.7)
    linear <- survival::coxph(y ~ a + b, d, weights = w, robust = FALSE)
    fit <- converged(y ~ a + b, d, weights = w, device = device)
    expect_equal(
      hb_evaluate(fit, d, metrics = c("deviance", "concordance"), device = device),
      c(deviance = -2 * linear$loglik[[2]] / sum(d$w), concordance = survival::concordance(linear)$concordance),
      tolerance = 1e-7
    )
    times <- unit * c(0.1, 0.15, 0.3)
    curves <- summary(survival::survfit(linear, d[1:4, ], se.fit = FALSE), times = times)$surv
    got <- predict(fit, d[1:4, ], type = "survival", times = times)
    expect_equal(got, t(curves), tolerance = 1e-4, ignore_attr = TRUE)

    fit <- histboost(y ~ a + b, d, objective = "aft", trees = 5, device = device)
    expected <- survival::concordance(d$y ~ predict(fit, d))$concordance
    expect_equal(hb_evaluate(fit, d, metrics = "concordance", device = device)[[1]], expected)
  }
})

test_on_devices("the scale of failure times stays near the truth while the trees overfit", function(device) {
  set.seed(5)
  x <- matrix(rnorm(400 * 6), 400)
  end <- rexp(400, 0.2)
  cases <- list(
    list(slope = 0.5, scale = 1, weights = NULL),
    list(slope = 0.5, scale = 1, weights = runif(400, 100, 900)),
    list(slope = 2, scale = 0.5, weights = NULL)
  )
  for (case in cases) {
    life <- exp(case$slope * x[, 1] + case$scale * rnorm(400))
    y <- survival::Surv(pmin(life, end), life < end)
    fit <- histboost(x, y, weights = case$weights, objective = "aft", trees = 100, learning_rate = 0.2, device = device)
    expect_lt(abs(log(fit$response$parameters[[101]] / case$scale)), log(1.5))
  }
})
