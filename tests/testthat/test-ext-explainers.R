cars <- transform(mtcars, am = factor(am, labels = c("auto", "manual")), cyl = factor(cyl))
numeric_fit <- histboost(mpg ~ log(hp) + wt + cyl, cars, trees = 20, depth = 2)
binary_fit <- histboost(am ~ wt + hp, cars, trees = 20)
class_fit <- histboost(Species ~ ., iris, trees = 10)

test_that("what shapviz is given adds up to the link, with a value for each feature", {
  own <- histboost:::shapviz_arguments(hb_shap(numeric_fit, cars, interactions = TRUE), cars, NULL)[[1]]
  expect_equal(rowSums(own$object) + own$baseline, predict(numeric_fit, cars))
  expect_equal(rowSums(own$S_inter, dims = 2), own$object)
  expect_identical(own$X, data.frame(`log(hp)` = log(cars$hp), wt = cars$wt, cyl = cars$cyl, check.names = FALSE))
  own <- histboost:::shapviz_arguments(hb_shap(class_fit, iris), NULL, "virginica")
  expect_equal(rowSums(own$virginica$object) + own$virginica$baseline, predict(class_fit, iris, "link")[, 3])
})

test_that("shapviz takes a model or its SHAP values, with the baseline", {
  skip_if(!requireNamespace("shapviz", quietly = TRUE), "no shapviz")
  found <- shapviz::shapviz(numeric_fit, X_pred = cars)
  expect_equal(rowSums(found$S) + found$baseline, predict(numeric_fit, cars))
  expect_identical(shapviz::shapviz(hb_shap(numeric_fit, cars), X = cars), found)
  expect_named(shapviz::shapviz(class_fit, iris), levels(iris$Species))
})

test_that("DALEX knows each task", {
  skip_if_not_installed("DALEX")
  explain <- function(fit, data, y, ...) DALEX::explain(fit, data, y, verbose = FALSE, ...)
  binary <- explain(binary_fit, cars, mtcars$am)
  expect_identical(binary$model_info$type, "classification")
  expect_equal(DALEX::model_performance(binary)$measures$auc, hb_evaluate(binary_fit, cars, metrics = "auc")[[1]])
  expect_identical(explain(class_fit, iris, iris$Species)$model_info$type, "multiclass")
  one <- explain(class_fit, iris, iris$Species == "setosa", predict_function_target_column = "setosa")
  expect_identical(one$y_hat, predict(class_fit, iris)[, "setosa"])
  regression <- explain(numeric_fit, cars, cars$mpg)
  expect_equal(DALEX::model_performance(regression)$measures$rmse, hb_evaluate(numeric_fit, cars)[[1]])
})

test_that("marginaleffects gives predictions and comparisons", {
  skip_if_not_installed("marginaleffects")
  expect_equal(marginaleffects::predictions(numeric_fit, newdata = cars)$estimate, predict(numeric_fit, cars))
  at <- function(fit, ...) mean(predict(fit, transform(cars, ...)))
  found <- marginaleffects::avg_comparisons(numeric_fit, newdata = cars)
  expect_setequal(found$term, c("hp", "wt", "cyl"))
  expect_equal(found$estimate[found$term == "wt"], at(numeric_fit, wt = wt + 1) - at(numeric_fit))
  expect_equal(found$estimate[found$contrast == "8 - 4"], at(numeric_fit, cyl = "8") - at(numeric_fit, cyl = "4"))
  found <- marginaleffects::avg_predictions(binary_fit, newdata = cars, by = "cyl")
  expect_equal(found$estimate, c(tapply(predict(binary_fit, cars), cars$cyl, mean)), ignore_attr = TRUE)
  expect_equal(
    marginaleffects::avg_predictions(class_fit, newdata = iris)$estimate,
    unname(colMeans(predict(class_fit, iris)))
  )
  expect_identical(
    nrow(marginaleffects::avg_slopes(histboost(cars[c("wt", "hp")], cars$mpg, trees = 3), newdata = cars)),
    2L
  )
})

test_that("riskRegression takes a model of two classes", {
  skip_if_not_installed("riskRegression")
  found <- riskRegression::Score(list(fit = binary_fit), am ~ 1, mtcars, null.model = FALSE, se.fit = FALSE)
  expect_equal(found$Brier$score$Brier, hb_evaluate(binary_fit, cars, metrics = "brier")[[1]])
  expect_refusal(riskRegression::predictRisk(numeric_fit, cars), "needs a survival model")
})

test_that("nobs() and terms() are as for lm()", {
  formula <- Ozone ~ log(Wind) + Temp + offset(Day)
  fit <- suppressWarnings(histboost(formula, airquality, trees = 1))
  expect_identical(nobs(fit), nobs(lm(formula, airquality)))
  for (name in c("term.labels", "offset", "variables")) {
    expect_identical(attr(terms(fit), name), attr(terms(formula), name))
  }
  expect_refusal(terms(histboost(cars[1], cars$wt, trees = 1)), "not fitted with a formula")
})
