skip_if_not_installed("survival")

centred <- function(values) as.vector(values - values[[1]])

test_on_devices(
  "late entry and strata converge to coxph(), with its curves, likelihood and concordance",
  function(device) {
    set.seed(1)
    d <- survival_frame()
    formulas <- list(
      Surv(start, time, event) ~ a + b + offset(o),
      Surv(time, event) ~ a + b + strata(site),
      Surv(start, time, event) ~ a + b + strata(site, arm) + offset(1000 * (arm == 3))
    )
    for (formula in lapply(formulas, with_survival)) {
      for (ties in c("efron", "breslow")) {
        linear <- survival::coxph(formula, d, weights = w, ties = ties, robust = FALSE)
        fit <- converged(formula, d, weights = w, objective = hb_objective("cox", ties = ties), device = device)
        expect_identical(fit$features$name, c("a", "b"))
        expect_equal(centred(predict(fit, d, "link")), centred(linear$linear.predictors), tolerance = 1e-4)
        expect_equal(
          hb_evaluate(fit, d, metrics = c("deviance", "concordance"), device = device),
          c(deviance = -2 * linear$loglik[[2]] / sum(d$w), concordance = survival::concordance(linear)$concordance),
          tolerance = 1e-6
        )
        for (row in 1:3) {
          curve <- survival::survfit(linear, d[row, ], se.fit = FALSE)
          expected <- summary(curve, times = c(1, 4.5, 12), extend = TRUE)$surv
          expect_equal(c(predict(fit, d[row, ], "survival", times = c(1, 4.5, 12))), c(expected), tolerance = 1e-4)
          expect_equal(predict(fit, d[row, ], "time"), c(quantile(curve, 0.5, conf.int = FALSE)), ignore_attr = TRUE)
        }
      }
    }
  }
)

test_on_devices("many strata stay apart, however much their risks differ", function(device) {
  set.seed(2)
  d <- survival_frame(3000)
  d$set <- sample(c(1:700, rep(701, 400)), 3000, replace = TRUE)
  formula <- with_survival(Surv(start, time, event) ~ a + b + strata(set))
  linear <- survival::coxph(formula, d)
  fit <- converged(formula, d, offset = 100 * (set %% 3), device = device)
  expect_equal(centred(predict(fit, d, "link", offset = 0)), centred(linear$linear.predictors), tolerance = 1e-4)
})

test_on_devices(
  "competing risks converge to a Cox model for each cause, and to survfit()'s incidence",
  function(device) {
    set.seed(3)
    d <- transform(survival_frame(), id = 1:500)
    breslow <- hb_objective("cox", ties = "breslow")
    for (formula in lapply(list(Surv(time, status) ~ a + b, Surv(start, time, status) ~ a + b), with_survival)) {
      linear <- survival::coxph(formula, d, id = id, ties = "breslow", robust = FALSE)
      fit <- converged(formula, d, objective = breslow, device = device)
      link <- predict(fit, data.frame(a = c(0, 1, 0), b = c(0, 0, 1)), "link")
      expect_identical(colnames(link), c("relapse", "death"))
      expect_equal(c(sweep(link[-1, ], 2, link[1, ])), unname(coef(linear)), tolerance = 1e-4)
      expect_equal(hb_evaluate(fit, d, device = device)[[1]], -2 * linear$loglik[[2]] / 500, tolerance = 1e-7)
      times <- c(20, 3, 0, 8)
      expected <- summary(survival::survfit(linear, d[1:4, ]), times = sort(times), extend = TRUE)$pstate[
        rank(times),
        ,
      ]
      incidence <- predict(fit, d[1:4, ], "incidence", times = times)
      expect_identical(dimnames(incidence), list(NULL, c("20", "3", "0", "8"), c("relapse", "death")))
      expect_equal(incidence, aperm(expected, c(2, 1, 3))[, TRUE, -1], tolerance = 1e-4, ignore_attr = TRUE)
      expect_equal(rowSums(incidence, dims = 2), 1 - predict(fit, d[1:4, ], "survival", times = times))
    }
    counts <- vapply(1:2, FUN.VALUE = numeric(5), function(k) {
      risk <- predict(fit, d)[, k]
      survival::concordance(survival::Surv(d$start, d$time, as.integer(d$status) == k + 1) ~ risk, reverse = TRUE)$count
    })
    pairs <- rowSums(counts)
    expect_equal(hb_evaluate(fit, d, metrics = "concordance")[[1]], (pairs[[1]] + pairs[[3]] / 2) / sum(pairs[1:3]))
  }
)

test_that("causes are matched by label, and splitting a row in time changes nothing", {
  set.seed(4)
  d <- survival_frame()
  fit <- histboost(survival::Surv(time, status) ~ a + b, d, trees = 5)
  expect_identical(
    hb_evaluate(fit, transform(d, status = factor(status, c("none", "death", "relapse")))),
    hb_evaluate(fit, d)
  )
  expect_refusal(hb_evaluate(fit, transform(d, status = event)), "must be a factor")
  expect_refusal(hb_evaluate(fit, transform(d, status = factor(status, labels = c("none", "relapse", "lost")))), "lost")
  halves <- rbind(transform(d, start = 0, time = time / 2, event = FALSE), transform(d, start = time / 2))
  whole <- converged(survival::Surv(time, event) ~ a + b, d)
  # The partial likelihood does not fix the level of the link.
  centred <- function(fit) c(scale(predict(fit, d, "link"), scale = FALSE))
  expect_equal(centred(converged(survival::Surv(start, time, event) ~ a + b, halves)), centred(whole), tolerance = 1e-5)
})

test_that("every survival form gives the same model on both devices", {
  skip_without_gpu()
  set.seed(5)
  d <- survival_frame(5000)
  formula <- with_survival(Surv(start, time, status) ~ a + b + o + w + strata(site))
  on <- function(device) {
    histboost(
      formula,
      d,
      trees = 20,
      validation = 0.2,
      metrics = c("deviance", "concordance"),
      seed = 1,
      device = device
    )
  }
  expect_identical(on("cuda")[c("forest", "response", "history")], on("cpu")[c("forest", "response", "history")])
})
