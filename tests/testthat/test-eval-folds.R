set.seed(1)
d <- data.frame(x = runif(5200), years = runif(5200, 0.5, 2))
d$y <- rnorm(5200, sin(6 * d$x))
d$claims <- rpois(5200, d$years * exp(3 * d$x))
study <- d[1:200, ]

test_that("out-of-fold errors give the intervals of a model that is fitted to all the rows", {
  validated <- hb_cv(y ~ x, study, trees = 100, seed = 1)
  fit <- hb_calibrate(histboost(y ~ x, study, settings = validated$settings), validated)
  range <- predict(fit, d[-(1:200), ], interval = "prediction", level = 0.8)
  # Of 200 errors, the conformal rank is 161.
  expect_equal(range[[1, "upr"]] - range[[1, "fit"]], sort(abs(study$y - validated$predictions))[[161]])
  expect_equal(mean(abs(d$y[-(1:200)] - range[, "fit"]) <= range[, "upr"] - range[, "fit"]), 0.8, tolerance = 0.07)
  expect_identical(hb_calibrate(fit, validated, study$y), fit)
})

test_that("they also give totals, a dispersion, whole intervals and probabilities", {
  formula <- claims ~ x + offset(log(years))
  validated <- hb_cv(formula, study, objective = "poisson", trees = 10, seed = 1)
  fit <- histboost(formula, study, settings = validated$settings)
  calibrated <- hb_calibrate(fit, validated)
  ratio <- sum(study$claims) / sum(validated$predictions)
  expect_equal(predict(calibrated, d), predict(fit, d) * ratio)
  expect_equal(
    calibrated$response$dispersion,
    mean((study$claims - ratio * validated$predictions)^2 / (ratio * validated$predictions))
  )
  range <- predict(calibrated, d, interval = "prediction")
  expect_identical(range[, -1], round(range[, -1]))
  expect_gt(mean(d$claims >= range[, "lwr"] & d$claims <= range[, "upr"]), 0.88)
  expect_refusal(hb_calibrate(calibrated, validated), "calibrated already")

  validated <- hb_cv(y > 0 ~ x, study, trees = 200, seed = 1)
  fit <- histboost(y > 0 ~ x, study, settings = validated$settings)
  expect_lt(hb_evaluate(hb_calibrate(fit, validated), d), hb_evaluate(fit, d))
})

test_that("a cross-validation of something else is refused", {
  fit <- histboost(y ~ x, study, trees = 5)
  expect_refusal(hb_calibrate(fit, hb_cv(y ~ years, study, trees = 5)), "other predictors")
  expect_refusal(hb_calibrate(fit, hb_cv(y > 0 ~ x, study, trees = 5)), "another objective")
  expect_refusal(hb_calibrate(fit, hb_cv(y ~ x, study, trees = 5), study$x), "not the response")
  expect_message(hb_calibrate(fit, hb_cv(y ~ x, study, trees = 6)), "other settings")
})
