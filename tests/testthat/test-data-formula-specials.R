skip_if_not_installed("survival")
set.seed(1)
d <- transform(survival_frame(), id = rep(1:100, 5))
y <- survival::Surv(d$time, d$event)

test_that("strata() and cluster() are the arguments `strata` and `group`", {
  fit <- histboost(
    survival::Surv(time, event) ~ . + strata(site) + cluster(id),
    d[c("time", "event", "a", "b", "site", "id")],
    trees = 5,
    validation = 0.3,
    seed = 1
  )
  plain <- histboost(d[c("a", "b")], y, strata = d$site, group = d$id, trees = 5, validation = 0.3, seed = 1)
  expect_identical(fit[c("forest", "response", "history")], plain[c("forest", "response", "history")])
  expect_identical(predict(plain, d, "time", strata = d$site), predict(fit, d, "time"))
  expect_identical(hb_evaluate(plain, d, y, strata = d$site), hb_evaluate(fit, d))
  expect_refusal(predict(plain, d, "time"), "`strata` must be given")
  expect_output(print(fit), "in 3 strata.*whole groups")
})

test_that("cluster() keeps each subject in one fold", {
  validated <- hb_cv(survival::Surv(start, time, event) ~ a + b + strata(arm) + cluster(id), d, trees = 3)
  expect_true(all(tapply(validated$fold, d$id, function(folds) length(unique(folds))) == 1))
})

test_that("the terms stay in the formula, where update() can remove them", {
  fit <- histboost(survival::Surv(time, event) ~ a + strata(site) + strata(arm) + cluster(id), d, trees = 3, seed = 1)
  expect_setequal(attr(terms(fit), "term.labels"), c("a", "strata(site)", "strata(arm)", "cluster(id)"))
  expect_length(fit$response$strata, 6)
  expect_identical(update(fit, data = d), fit)
  expect_identical(update(fit, . ~ . - strata(site), d)$response$strata, c("1", "2"))
})

test_that("a stratum that is missing has no curve, and one that is unknown is refused", {
  fit <- histboost(survival::Surv(time, event) ~ a + strata(site), d, trees = 3)
  expect_identical(
    is.na(c(predict(fit, data.frame(a = 1, site = c("west", NA)), "survival", times = 5))),
    c(FALSE, TRUE)
  )
  expect_refusal(predict(fit, data.frame(a = 1, site = "east"), "time"), "no baseline hazard for the stratum \"east\"")
  expect_length(predict(fit, data.frame(a = 1)), 1)
  expect_refusal(hb_refit(fit, d[d$site != "west", ]), "lacks the stratum")
  expect_equal(hb_refit(fit, d)$response, fit$response, tolerance = 1e-5)
})

test_that("special terms that cannot be honoured are refused", {
  fit <- function(side, ...) histboost(stats::reformulate(side, "y"), d, trees = 1, ...)
  expect_refusal(fit("a * strata(site)"), "also add their column")
  expect_refusal(fit("a + strata(site)", strata = "arm"), "Give one")
  expect_refusal(fit("a + cluster(id) + cluster(arm)"), "one column")
  expect_refusal(fit("a + strata(site, na.group = TRUE)"), "only columns")
  expect_refusal(fit("a + strata(site)", objective = "aft"), "only for the \"cox\"")
  expect_refusal(fit("a + strata(replace(site, 7, NA))"), "number 7")
  expect_refusal(histboost(time ~ a + strata(site), d), "needs a <Surv>")
})
