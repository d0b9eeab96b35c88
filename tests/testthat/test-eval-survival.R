skip_if_not_installed("survival")

test_on_devices("the Brier score and AUC are riskRegression's, for one cause and for two", function(device) {
  skip_if_not_installed("riskRegression")
  set.seed(1)
  d <- survival_frame(900)
  d$code <- as.integer(d$status) - 1L
  train <- d[1:500, ]
  test <- d[501:900, ]
  times <- c(4, 10.5)
  scored <- function(fit, formula, ...) {
    environment(formula) <- asNamespace("riskRegression")
    found <- riskRegression::Score(
      list(fit = fit),
      formula,
      test,
      times = times,
      null.model = FALSE,
      se.fit = FALSE,
      ...
    )
    c(found$Brier$score$Brier, found$AUC$score$AUC)
  }
  for (objective in c("cox", "aft")) {
    fit <- histboost(survival::Surv(time, event) ~ a + b + o, train, objective = objective, trees = 20, depth = 2)
    found <- hb_evaluate(fit, test, metrics = c("brier", "auc"), times = times, device = device)
    expect_named(found, c("brier@4", "brier@10.5", "auc@4", "auc@10.5"))
    expect_equal(unname(found), scored(fit, Hist(time, event) ~ 1))
  }
  fit <- histboost(survival::Surv(time, status) ~ a + b + o + strata(site), train, trees = 20, depth = 2)
  found <- hb_evaluate(fit, test, metrics = c("brier", "auc"), times = times, device = device)
  expect_equal(unname(found[endsWith(names(found), "relapse")]), scored(fit, Hist(time, code) ~ 1, cause = 1))
  expect_equal(unname(found[endsWith(names(found), "death")]), scored(fit, Hist(time, code) ~ 1, cause = 2))
})

test_that("a weight counts as repeated rows, and late entry is allowed for", {
  set.seed(2)
  d <- data.frame(x = rnorm(40000), entry = runif(40000, 0, 0.5) * rbinom(40000, 1, 0.8), end = rexp(40000, 0.3) + 0.5)
  life <- rexp(40000, exp(d$x))
  d <- transform(d, time = pmin(life, end), event = life < end)
  fit <- histboost(survival::Surv(entry, time, event) ~ x, d[d$entry < d$time, ], trees = 30, depth = 2)
  # Everyone's true outcome is known here.
  truth <- mean((c(predict(fit, d, "survival", times = 1)) - (life > 1))^2)
  expect_message(found <- hb_evaluate(fit, d[d$entry < d$time, ], metrics = "brier", times = 1), "from time 0")
  expect_equal(found, c(brier = truth), tolerance = 0.02)

  few <- transform(d[1:200, ], entry = 0, count = rep(1:2, 100))
  evaluate <- function(...) hb_evaluate(fit, ..., metrics = c("auc", "concordance", "brier"), times = 1)
  expect_equal(evaluate(few, weights = count), evaluate(few[rep(1:200, few$count), ]))
})

test_that("times that cannot be judged are NA or refused", {
  lung <- survival::lung
  fit <- histboost(survival::Surv(time, status) ~ age + sex, lung, trees = 5)
  expect_identical(is.na(unname(hb_evaluate(fit, lung, metrics = "brier", times = c(100, 2000)))), c(FALSE, TRUE))
  expect_refusal(hb_evaluate(fit, lung, metrics = "auc"), "Give `times`")
  expect_refusal(hb_evaluate(fit, lung, times = 5), "only for")
  expect_refusal(hb_cv(survival::Surv(time, status) ~ age, lung, metrics = "brier"), "Give `times`")
})
