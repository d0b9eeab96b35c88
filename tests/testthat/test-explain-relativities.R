set.seed(1)
d <- data.frame(
  area = sample(letters[1:4], 4000, TRUE),
  age = sample(c(18:80, NA), 4000, TRUE),
  car = rbinom(4000, 1, 0.3),
  years = runif(4000)
)
d$claims <- rpois(4000, d$years * exp(match(d$area, letters) / 4 + 0.5 * d$car + (d$age %in% 18:30)))

test_on_devices("an additive tariff converges to glm()'s relativities and terms", function(device) {
  formula <- claims ~ area + car + offset(log(years))
  linear <- glm(formula, poisson, d)
  fit <- histboost(
    formula,
    d,
    objective = "poisson",
    interactions = FALSE,
    trees = 300,
    learning_rate = 0.5,
    l2 = 0,
    device = device
  )
  table <- hb_relativities(fit)
  expect_identical(table$level[1:4], letters[1:4])
  expect_equal(
    table$relativity[c(2:4, 6)] / table$relativity[c(1, 1, 1, 5)],
    unname(exp(coef(linear)[-1])),
    tolerance = 1e-4
  )
  expect_equal(table$cover, c(tapply(d$years, d$area, sum), tapply(d$years, d$car, sum)), ignore_attr = TRUE)
  terms <- predict(fit, d, "terms", device = device)
  expect_equal(scale(terms, scale = FALSE), predict(linear, type = "terms"), tolerance = 1e-4, ignore_attr = TRUE)
  expect_equal(rowSums(terms) + attr(terms, "constant"), predict(fit, d, "link", offset = 0))
})

test_that("the table alone gives every prediction", {
  fit <- histboost(
    claims ~ area + age + car + offset(log(years)),
    d,
    objective = "poisson",
    interactions = FALSE,
    linear = "age",
    bags = 3,
    trees = 40
  )
  table <- hb_relativities(fit)
  age <- table[table$feature == "age" & !is.na(table$lower), ]
  slope <- table[startsWith(table$level, "per unit above") %in% TRUE, ]
  of_age <- age$effect[findInterval(d$age, age$lower)] + slope$effect * (d$age - as.double(sub(".* ", "", slope$level)))
  of_age[is.na(d$age)] <- table$effect[is.na(table$level)]
  rest <- table$relativity[match(d$area, table$level)] * table$relativity[table$feature == "car"][d$car + 1]
  expect_equal(d$years * exp(attr(table, "constant") + of_age) * rest, predict(fit, d))
  errors <- predict(fit, d, "terms", se.fit = TRUE)$se.fit
  expect_equal(errors[, "area"], table$se[match(d$area, table$level)])
})

test_that("automatic mode gives smooth curves whose bands hold the truth", {
  set.seed(2)
  rows <- data.frame(x = runif(2000), z = runif(2000))
  rows$y <- sin(5 * rows$x) + rows$z^2 + rnorm(2000, sd = 0.5)
  fit <- histboost(y ~ x + z, rows, interactions = FALSE, seed = 1)
  grid <- data.frame(x = seq(0.02, 0.98, 0.002), z = 0.5)
  found <- predict(fit, grid, "terms", se.fit = TRUE)
  truth <- sin(5 * grid$x) - mean(sin(5 * rows$x))
  expect_lt(sum(abs(diff(found$fit[, "x"]))), 1.3 * sum(abs(diff(truth))))
  expect_gt(mean(abs(found$fit[, "x"] - truth) < 2 * found$se.fit[, "x"]), 0.8)
  expect_true(all(is.na(hb_relativities(fit)$relativity)))
})

test_that("several outputs each have terms, and a model with interactions has none", {
  fit <- histboost(Species ~ ., iris, interactions = FALSE, trees = 5)
  terms <- predict(fit, iris, "terms")
  expect_equal(sweep(apply(terms, c(1, 3), sum), 2, -attr(terms, "constant")), predict(fit, iris, "link"))
  expect_identical(unique(hb_relativities(fit)$output), levels(iris$Species))
  expect_refusal(hb_relativities(histboost(mag ~ ., quakes, trees = 3)), "interactions = FALSE")
  expect_refusal(predict(histboost(mag ~ ., quakes, trees = 3), quakes, "terms"), "additive")
})

test_that("a tariff's partial dependence has its weights and reaches both ends", {
  fit <- histboost(claims / years ~ area + age, d, weights = years, objective = "poisson", trees = 10)
  curve <- hb_partial(fit, d, "age")
  expect_identical(range(curve$age), c(18L, 80L))
  expect_equal(curve$value[[1]], weighted.mean(predict(fit, transform(d, age = 18)), d$years))
  expect_equal(hb_partial(fit, d, "age", weights = NULL)$value[[1]], mean(predict(fit, transform(d, age = 18))))
  expect_message(hb_partial(fit, d[c("area", "age")], "age"), "count equally")
})
