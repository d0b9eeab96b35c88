# A model whose link is its offset, with the given spread.
with_spread <- function(objective, spread) {
  flat <- data.frame(x = rep(1, 9))
  # nolint next: object_usage_linter.
  fit <- without_splits(histboost(flat, 1:9, objective = objective, trees = 1, offset = numeric(9)))
  fit$forest$value[] <- 0
  fit$forest$baseline[] <- if (fit$response$outputs == 2) c(0, log(spread)) else 0
  fit$response$dispersion <- if (fit$response$outputs == 1) spread
  histboost:::revise_model(fit)
}

# Each case has R's own quantile and distribution functions of the mean.
spread_cases <- function() {
  case <- function(objective, spread, name, arguments) {
    of <- function(prefix) function(at, mean) do.call(paste0(prefix, name), c(list(at), arguments(mean)))
    list(
      fit = with_spread(objective, spread),
      quantile = of("q"),
      below = of("p"),
      is_count = objective %in% c("poisson", "negbin"),
      link = if (objective == "normal") identity else log
    )
  }
  c(
    lapply(c(0.05, 3, 5e4), function(size) case("negbin", size, "nbinom", function(mean) list(mu = mean, size = size))),
    lapply(c(0.01, 0.6, 4), function(phi) {
      case("gamma", phi, "gamma", function(mean) list(1 / phi, scale = mean * phi))
    }),
    list(
      case("normal", 2, "norm", function(mean) list(mean, 2)),
      case("poisson", 0.9, "pois", list),
      case("negbin", 1e12, "pois", list),
      case("poisson", 2.5, "nbinom", function(mean) list(mu = mean, size = mean / 1.5))
    )
  )
}

test_that("quantiles are those of R's distributions", {
  means <- c(0.003, 0.7, 12, 480, 2e5)
  probs <- c(0.001, 0.3, 0.5, 0.95, 0.9999)
  for (case in spread_cases()) {
    found <- predict(case$fit, data.frame(x = means), "quantile", probs = probs, offset = case$link(means))
    expect_identical(colnames(found), c("0.1%", "30%", "50%", "95%", "99.99%"))
    expect_scores(unname(found), t(outer(probs, means, case$quantile)), case$fit$response$objective)
  }
})

test_on_devices("the CRPS is the integral of the squared error of the distribution function", function(device) {
  for (case in spread_cases()) {
    for (pair in list(c(0.02, 1), c(3, 1), c(3, 9), c(400, 370))) {
      error <- function(at) (case$below(at, pair[[1]]) - (at >= pair[[2]]))^2
      ends <- sort(c(pair[[2]], case$quantile(c(1e-12, 0.5, 1 - 1e-12), pair[[1]])))
      expected <- if (case$is_count) {
        sum(error(0:ends[[4]]))
      } else {
        sum(mapply(function(from, to) integrate(error, from, to, rel.tol = 1e-9)$value, ends[-4], ends[-1]))
      }
      found <- hb_evaluate(
        case$fit,
        data.frame(x = 1),
        pair[[2]],
        offset = case$link(pair[[1]]),
        metrics = "crps",
        device = device
      )
      expect_equal(found[[1]], expected, tolerance = 1e-6)
    }
  }
})

test_that("the quantiles of failure times are survreg()'s", {
  skip_if_not_installed("survival")
  set.seed(1)
  d <- survival_frame()
  for (distribution in c("lognormal", "loglogistic", "weibull")) {
    linear <- survival::survreg(survival::Surv(time, event) ~ a + b, d, dist = distribution)
    fit <- converged(
      survival::Surv(time, event) ~ a + b,
      d,
      objective = hb_objective("aft", distribution = distribution)
    )
    expected <- predict(linear, d[1:5, ], type = "quantile", p = c(0.1, 0.5))
    expect_equal(
      predict(fit, d[1:5, ], "quantile", probs = c(0.1, 0.5)),
      expected,
      tolerance = 1e-4,
      ignore_attr = TRUE
    )
    expect_equal(predict(fit, d[1:5, ], "time"), unname(expected[, 2]), tolerance = 1e-4)
    expect_equal(predict(fit, d[1, ], "parameters")[[1, "scale"]], linear$scale, tolerance = 1e-4)
  }
})

test_that("a curve that never falls to a half has no median, and no rows give no forecasts", {
  skip_if_not_installed("survival")
  fit <- histboost(survival::Surv(time, status == 2 & time < 100) ~ sex, survival::lung, trees = 3)
  expect_identical(predict(fit, data.frame(sex = 1:2), "time"), c(NA_real_, NA_real_))
  expect_identical(dim(predict(fit, data.frame(sex = double()), "incidence", times = 1:3)), c(0L, 3L, 1L))
})

test_that("arguments that do not go with the type are refused", {
  fit <- histboost(stations ~ ., quakes, objective = "poisson", trees = 3)
  expect_refusal(predict(fit, quakes, "quantile", probs = 0.5), "no dispersion")
  expect_refusal(predict(fit, quakes, "quantile"), "go together")
  expect_refusal(predict(fit, quakes, probs = 0.5), "go together")
  expect_refusal(predict(fit, quakes, "quantile", probs = 1), "between 0 and 1")
  expect_refusal(predict(fit, quakes, strata = 1), "does not apply")
  expect_refusal(predict(histboost(mag ~ ., quakes, trees = 1), quakes, "parameters"), "must be one of")
})
