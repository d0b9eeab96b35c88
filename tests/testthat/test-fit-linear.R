# The change in the link for a unit of x, far beyond the training range.
slope_beyond <- function(fit, rows) {
  unname(predict(fit, transform(rows[1, ], x = 101), "link") - predict(fit, transform(rows[1, ], x = 100), "link"))
}

set.seed(1)
d <- data.frame(g = factor(sample(4, 2000, replace = TRUE)), w = runif(2000, 0.5, 2), o = rnorm(2000, sd = 0.2))
d$x <- rnorm(2000) + as.integer(d$g) / 2
link <- 0.4 * d$x - 0.5 * as.integer(d$g) + d$o

test_on_devices("the slope is that of the GLM that also has the other columns", function(device) {
  responses <- list(
    squared = rnorm(2000, link),
    poisson = rpois(2000, exp(link)),
    logistic = rbinom(2000, 1, plogis(link)),
    gamma = rgamma(2000, 2, 2 / exp(link))
  )
  families <- list(squared = gaussian(), poisson = poisson(), logistic = quasibinomial(), gamma = Gamma("log"))
  for (objective in names(responses)) {
    d$y <- responses[[objective]]
    fit <- histboost(
      y ~ x + g + offset(o),
      d,
      weights = w,
      linear = "x",
      objective = objective,
      trees = 5,
      device = device
    )
    expect_equal(
      slope_beyond(fit, d),
      coef(glm(y ~ x + g + offset(o), families[[objective]], d, weights = w))[["x"]],
      tolerance = 1e-3
    )
  }
})

test_that("survival, ordered and several classes, and other losses have slopes too", {
  skip_if_not_installed("survival")
  skip_if_not_installed("MASS")
  slope <- function(objective) {
    c(slope_beyond(histboost(y ~ x + g, d, linear = "x", objective = objective, trees = 2), d))
  }
  d$y <- survival::Surv(rexp(2000, exp(link)), runif(2000) < 0.7)
  expect_equal(slope("cox"), coef(survival::coxph(y ~ x + g, d))[["x"]], tolerance = 1e-3)
  expect_equal(slope("aft"), coef(survival::survreg(y ~ x + g, d, dist = "lognormal"))[["x"]], tolerance = 1e-3)
  d$y <- ordered(findInterval(rlogis(2000, link), c(-1, 0)))
  expect_equal(slope("ordinal"), coef(MASS::polr(y ~ x + g, d))[["x"]], tolerance = 1e-3)
  d$y <- factor(d$y > 0)
  expect_equal(diff(slope("softmax")), coef(glm(y ~ x + g, binomial, d))[["x"]], tolerance = 1e-3)
  d$y <- rnorm(2000, link)
  least_squares <- coef(lm(y ~ x + g, d))[["x"]]
  expect_equal(slope(hb_objective("quantile", probs = c(0.2, 0.8))), rep(least_squares, 2), tolerance = 1e-3)
  expect_equal(slope("normal"), c(least_squares, 0), tolerance = 1e-3)
  own <- function(y, link) list(gradient = link - y, hessian = 1)
  expect_equal(slope(own), least_squares, tolerance = 1e-3)
})

test_on_devices("histories, folds, continued fits and explanations all include the terms", function(device) {
  d$y <- rpois(2000, exp(link))
  d$x[1:20] <- c(Inf, rep(NA, 19))
  fit <- function(rows = d[1:1500, ], ...) {
    histboost(y ~ x + g + offset(o), rows, linear = "x", objective = "poisson", seed = 1, device = device, ...)
  }
  new <- d[1501:2000, ]
  whole <- fit(trees = 10, validation = new, metrics = c("deviance", "gini"))
  expect_equal(whole$history$value[19:20], unname(hb_evaluate(whole, new, metrics = c("deviance", "gini"))))
  expect_identical(fit(trees = 6, init = fit(trees = 4))[c("forest", "features")], whole[c("forest", "features")])
  expect_identical(
    histboost(y ~ x + g + offset(o), d[1:1500, ], settings = whole$settings, device = "cpu")[c("forest", "features")],
    whole[c("forest", "features")]
  )
  folds <- function(rows) {
    hb_cv(y ~ x + g + offset(o), rows, settings = whole$settings, folds = list(1501:2000), device = device)$predictions
  }
  expect_identical(folds(transform(d, y = replace(y, 1501:2000, 50))), folds(d))

  expected <- predict(whole, d[10:40, ], "link", offset = 0)
  for (shap in list(
    hb_shap(whole, d[10:40, ]),
    hb_shap(whole, d[10:40, ], interactions = TRUE),
    hb_shap(whole, d[10:40, ], background = new),
    hb_shap(whole, d[10:40, ], sparse = TRUE)
  )) {
    expect_equal(rowSums(if (is.array(shap)) shap else as.matrix(shap)) + attr(shap, "baseline"), expected)
  }
  expect_equal(predict(hb_refit(whole, d[1:1500, ]), new), predict(whole, new), tolerance = 1e-5)
  classes <- histboost(y > 0 ~ x + g, d, linear = "x", trees = 5)
  expect_equal(cor(predict(hb_calibrate(classes, new), new, "link"), predict(classes, new, "link")), 1)
})

test_that("a column that no tree uses still counts, and a year does not take a date's trend", {
  days <- data.frame(date = as.Date("2020-01-01") + 0:1460)
  days$year <- as.integer(format(days$date, "%Y"))
  days$y <- 0.01 * 0:1460 + 3 * sinpi(0:1460 / 182.625)
  fit <- without_splits(histboost(y ~ date + year, days, linear = "date", trees = 1, min_gain = 1e9))
  expect_equal(predict(fit, days), unname(fitted(lm(y ~ date, days))), tolerance = 1e-6)
  expect_equal(
    hb_shap(fit, days, background = days[1:9, ])[, "date"],
    predict(fit, days) - mean(predict(fit, days[1:9, ]))
  )
  expect_identical(hb_importance(fit, days, "permutation")$change > 0, c(TRUE, FALSE))
  expect_output(print(fit), "Linear terms: date")
})

test_that("what cannot have a linear term is refused, and a slope keeps to `monotone`", {
  d$y <- link
  expect_refusal(histboost(y ~ x + g, d, linear = "g"), "has levels")
  expect_refusal(histboost(y ~ x + g, d, linear = "z"), "not a predictor")
  expect_refusal(histboost(hb_data(d["x"], d$y), linear = "x"), "only bins")
  expect_refusal(histboost(y > 0 ~ x, d, query = g, linear = "x"), "ranking")
  expect_refusal(hb_write_xgboost(histboost(y ~ x, d, linear = "x", trees = 1), tempfile()), "`linear`")
  expect_identical(slope_beyond(histboost(y ~ x + g, d, linear = "x", monotone = c(x = -1), trees = 2), d), 0)
})

test_that("a trend and the seasons forecast better than lm()", {
  skip_if_not_installed("modeldata")
  skip_if_not_installed("ggplot2")
  error_ratio <- function(formula, linear, rows, is_later) {
    fit <- histboost(
      formula,
      rows[!is_later, ],
      linear = "date",
      derive = "calendar",
      time = date,
      effort = "low",
      seed = 1
    )
    error <- function(model) sqrt(mean((rows$y[is_later] - predict(model, rows[is_later, ]))^2))
    error(fit) / error(lm(linear, rows[!is_later, ]))
  }
  trains <- data.frame(y = modeldata::Chicago$ridership, date = modeldata::Chicago$date)
  expect_lt(error_ratio(y ~ date, y ~ date + weekdays(date), trains, trains$date >= "2015-01-01"), 0.8)
  homes <- with(ggplot2::txhousing, na.omit(data.frame(y = log(sales), city, date = as.Date(ISOdate(year, month, 1)))))
  expect_lt(error_ratio(y ~ city + date, y ~ city * date, homes, homes$date >= "2013-01-01"), 0.8)
  expect_message(histboost(y ~ date, trains[1:200, ], effort = "low"), "give it as `time`")
})
