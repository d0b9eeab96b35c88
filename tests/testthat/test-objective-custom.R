test_on_devices("a function gives the model of the objective that it spells out", function(device) {
  set.seed(1)
  d <- additive_frame()
  d$count <- rpois(400, 50 * exp(d$a + d$o))
  d$class <- factor(runif(400) < plogis(d$a + d$o))
  cases <- list(
    list("squared", cbind(count, w) ~ ., function(y, link) list(gradient = link - y, hessian = 1)),
    list("logistic", class ~ ., function(y, link) list(gradient = plogis(link) - y, hessian = dlogis(link))),
    list("poisson", count ~ a + b + offset(o), function(y, link) list(gradient = exp(link) - y, hessian = exp(link)))
  )
  for (case in cases) {
    link <- function(objective) {
      fit <- histboost(
        case[[2]],
        d,
        weights = w,
        objective = objective,
        trees = 10,
        depth = 2,
        device = device
      )
      predict(fit, d, type = "link")
    }
    expect_equal(link(hb_objective(case[[3]])), link(case[[1]]), tolerance = 1e-5)
  }
})

test_that("held-out rows are hidden from the function, and judged by the change in its loss", {
  seen <- integer()
  halved <- function(y, link) {
    seen <<- union(seen, length(y))
    list(gradient = link - y, hessian = 1)
  }
  own <- histboost(
    mpg ~ .,
    mtcars,
    objective = halved,
    trees = 10,
    validation = 0.25,
    metrics = c("loss_change", "rmse")
  )
  expect_identical(seen, c(24L, 8L))
  values <- split(own$history$value, own$history$metric)
  expect_equal(values$loss_change, (values$rmse^2 - values$rmse[[1]]^2) / 2)
})

test_that("a model keeps the function and what it names, and not its environment", {
  make <- function() {
    ballast <- runif(1e5)
    slope <- 2
    twice <- function(x, n = 1) if (n == 0) slope * x else twice(x, n - 1)
    list(function(y, link) list(gradient = twice(link - y), hessian = slope), length(ballast))
  }
  fit <- histboost(mpg ~ ., mtcars, objective = make()[[1]], trees = 5)
  kept <- fit$settings$objective$options$fun
  expect_false(exists("ballast", environment(kept)))
  expect_identical(hb_trees(histboost(mpg ~ ., mtcars, settings = fit$settings)), hb_trees(fit))
})

test_that("a function's faults are reported, and the next fit works", {
  fit <- function(fun) histboost(mpg ~ ., mtcars, objective = fun, trees = 2)
  expect_refusal(fit(function(y, link) stop("no such luck")), "no such luck")
  expect_refusal(fit(function(y, link) link - y), "list(gradient =, hessian =)")
  expect_refusal(fit(function(y, link) list(gradient = 1:3, hessian = 1)), "32 numbers")
  expect_refusal(fit(function(y, link) list(gradient = y / 0, hessian = 1)), "`gradient` must be finite")
  expect_refusal(fit(function(y, link) list(gradient = y, hessian = -1)), "not negative")
  expect_refusal(fit(function(y) y), "two arguments")
  expect_s3_class(fit(function(y, link) list(gradient = link - y, hessian = 1)), "histboost")
})

test_on_devices("a function can be a metric, and stop the fit", function(device) {
  hits <- function(y, prediction, weights) {
    weighted.mean(colnames(prediction)[max.col(prediction, "first")] == y, weights)
  }
  fit <- function(metrics) {
    histboost(
      Species ~ . - Sepal.Width,
      iris,
      weights = Sepal.Width,
      validation = 0.4,
      trees = 50,
      patience = 5,
      metrics = metrics,
      seed = 3,
      device = device
    )
  }
  own <- fit(list(hits = hb_metric(hits, maximise = TRUE), "error"))
  values <- split(own$history$value, own$history$metric)
  expect_equal(values$hits, 1 - values$error)
  expect_identical(hb_trees(own), hb_trees(fit("error")))
  expect_equal(
    hb_evaluate(own, iris, metrics = hits, device = device)[["custom"]],
    1 - hb_evaluate(own, iris, metrics = "error")[[1]]
  )
  expect_refusal(fit(function(y, prediction) 1:2), "one number")
  expect_refusal(fit(list(hits, hits)), "distinct names")
})

test_on_devices("a user's objective and metric receive the query", function(device) {
  rows <- data.frame(search = rep(c("b", "a", "c"), 20), x = rep(0:1, each = 30))
  rows$y <- 2 * rows$x + 100 * match(rows$search, letters)
  centred <- function(values, query) values - ave(values, query)
  within <- function(y, link, query) list(gradient = centred(link - y, query), hessian = rep(1, length(y)))
  spread <- function(y, prediction, query) max(abs(centred(prediction - y, query)))
  fit <- converged(
    y ~ x,
    rows,
    query = search,
    objective = hb_objective(within),
    metrics = list(spread),
    device = device
  )
  expect_equal(diff(predict(fit, data.frame(x = 0:1))), 2, tolerance = 1e-5)
  expect_lt(hb_evaluate(fit, rows, metrics = list(spread)), 1e-4)
  expect_refusal(histboost(y ~ x, rows, objective = hb_objective(within), trees = 1), "`query`")
})
