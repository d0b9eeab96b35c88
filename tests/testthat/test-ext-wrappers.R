skip_if_not_installed("parsnip")
spec <- parsnip::set_engine(parsnip::boost_tree("regression", trees = 10), "histboost", seed = 1)

test_that("the package's functions take a parsnip fit", {
  fit <- parsnip::fit(spec, mpg ~ wt + hp, mtcars)
  expect_identical(hb_shap(fit, mtcars), hb_shap(fit$fit, mtcars))
  expect_identical(hb_trees(fit), hb_trees(fit$fit))
  expect_identical(hb_sql(fit), hb_sql(fit$fit))
  expect_identical(
    hb_evaluate(parsnip::fit_xy(spec, mtcars[c("wt", "hp")], mtcars["mpg"]), mtcars),
    hb_evaluate(fit, mtcars)
  )
  expected <- predict(hb_calibrate(fit$fit, mtcars), mtcars, interval = "prediction", level = 0.8)
  expect_identical(
    predict(hb_calibrate(fit, mtcars), mtcars, type = "pred_int", level = 0.8)$.pred_upper,
    expected[, "upr"]
  )
})

test_that("a workflow prepares the rows first", {
  skip_if_not_installed("workflows")
  skip_if_not_installed("recipes")
  recipe <- recipes::step_normalize(recipes::recipe(mpg ~ wt + hp, mtcars), wt, hp)
  for (preprocessor in list(mpg ~ log(wt) + hp, recipe)) {
    fit <- parsnip::fit(workflows::workflow(preprocessor, spec), mtcars)
    predicted <- predict(fit, mtcars)$.pred
    shap <- hb_shap(fit, mtcars[c("wt", "hp")])
    expect_equal(rowSums(shap) + attr(shap, "baseline"), predicted)
    expect_equal(
      hb_evaluate(fit, mtcars, weights = carb)[[1]],
      sqrt(weighted.mean((mtcars$mpg - predicted)^2, mtcars$carb))
    )
    expect_equal(
      predict(hb_refit(fit, transform(mtcars, mpg = mpg + 5)), mtcars)$.pred,
      predicted + 5,
      tolerance = 1e-5
    )
    expect_identical(nrow(hb_importance(fit)), 2L)
  }
  expect_warning(hb_sql(fit), "without its recipe")
  expect_refusal(hb_importance(workflows::workflow(recipe, spec)), "not been fitted")
})

test_that("censored regression predicts curves, medians and a link that rises with time", {
  skip_if_not_installed("survival")
  lung <- survival::lung
  spec <- parsnip::set_engine(parsnip::boost_tree("censored regression", trees = 20), "histboost", seed = 1)
  formula <- survival::Surv(time, status) ~ age + ph.ecog + strata(sex)
  fit <- parsnip::fit(spec, formula, lung)
  times <- c(300, 100 / 3)
  curves <- predict(fit, lung[1:2, ], type = "survival", eval_time = times)$.pred
  expected <- unname(predict(fit$fit, lung[2, ], "survival", times = times)[1, ])
  expect_identical(as.list(curves[[2]]), list(.eval_time = times, .pred_survival = expected))
  expect_identical(predict(fit, lung)$.pred_time, predict(fit$fit, lung, "time"))
  expect_identical(predict(fit, lung, type = "linear_pred")$.pred_linear_pred, -predict(fit$fit, lung, "link"))
  expect_identical(predict(fit, lung, type = "linear_pred", increasing = FALSE)[[1]], predict(fit$fit, lung, "link"))

  several <- parsnip::multi_predict(fit, lung[1:2, ], type = "survival", eval_time = times, trees = c(5, 20))$.pred[[2]]
  short <- predict(histboost(formula, lung, trees = 5, seed = 1), lung[2, ], "survival", times = times)
  expect_identical(several$.pred_survival, c(short, expected))
})
