skip_if_not_installed("survival")
skip_if_not_installed("ggplot2")
set.seed(1)
d <- survival_frame()

test_that("the curves are the predictions, of rows or averaged by any column", {
  fit <- histboost(survival::Surv(time, event) ~ a + b + strata(arm), d, trees = 10)
  expected <- predict(fit, d, "survival", times = c(2, 9))
  expect_equal(plot(fit, "survival", d[1:3, ], times = c(2, 9))$data$value, c(t(expected[1:3, ])))
  by_site <- plot(fit, "survival", d, feature = "site", times = c(2, 9))$data
  expect_equal(by_site$value, c(t(rowsum(expected, d$site) / c(table(d$site)))))
  expect_identical(range(plot(fit, "survival", d)$data$time), c(0, max(d$time[d$event])))
  expect_identical(plot(hb_shap(fit, d), row = 1)$labels$x, "Log hazard ratio")
  expect_identical(plot(hb_partial(fit, d, "a", type = "link"))$labels$y, "Mean log hazard ratio")
  expect_no_warning(ggplot2::ggplot_build(plot(update(fit, . ~ a, d, objective = "aft"), "survival", d)))
  expect_refusal(plot(histboost(time ~ a, d, trees = 1), "survival", d), "needs a")
})

test_that("a predictor's curves come in the order of its levels in the data", {
  sized <- transform(d, size = factor(rep_len(c("small", "medium", "large"), nrow(d)), c("small", "medium", "large")))
  fit <- histboost(survival::Surv(time, event) ~ a + size, sized, trees = 10)
  expect_identical(levels(plot(fit, "survival", sized, feature = "size")$data$curve), levels(sized$size))
})

test_that("calibration at a chosen time is Kaplan-Meier's, or Aalen-Johansen's", {
  fit <- histboost(survival::Surv(start, time, event) ~ a + b, d, trees = 10)
  expected <- summary(survival::survfit(survival::Surv(start, time, event) ~ site, d), times = 7)
  points <- plot(fit, newdata = d, feature = "site", times = 7)$data
  expect_equal(points$actual, expected$surv)
  expect_equal(points$high - points$actual, 2 * expected$std.err)

  fit <- histboost(survival::Surv(time, status) ~ a + b, d, trees = 10)
  expected <- summary(survival::survfit(survival::Surv(time, status) ~ site, d), times = 7)
  points <- plot(fit, newdata = d, feature = "site", times = 7)$data
  expect_equal(points$actual, c(expected$pstate[, -1]))
  expect_equal(points$expected, c(rowsum(predict(fit, d, "incidence", times = 7)[, 1, ], d$site) / c(table(d$site))))
  expect_identical(levels(plot(fit, "survival", d[1:2, ])$data$output), c("relapse", "death"))
})
