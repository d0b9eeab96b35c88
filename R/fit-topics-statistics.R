#' Survival analysis
#'
#' A `survival::Surv()` response gives a Cox model, or an accelerated failure time model if some time is censored on the
#' left or in an interval. [hb_objective()] has their options, and `vignette("survival", "histboost")` an example.
#'
#' @section The forms of a Cox model:
#' | In the formula | Meaning |
#' | --- | --- |
#' | `Surv(start, stop, event)` | A row is at risk only after `start`: for late entry, or predictors that change. |
#' | `strata(a, b)` | Each combination has its own baseline hazard. It is not a predictor, unless it is added as one. |
#' | `cluster(id)` | A subject's rows are held out together. Use it whenever a subject has several. |
#' | A factor as the status | Competing risks. The first level is censoring, and each other cause has its own trees. |
#'
#' With `x` and `y`, give `strata` and `group` as arguments. Competing risks are cause-specific hazards, as in
#' `coxph()`. Every event ends its row's risk, so transitions between further states are not modelled. `"aft"` takes
#' only `cluster()`. A Cox model cannot be divided among processes.
#'
#' @section Predictions:
#' [predict.histboost()] gives `"survival"`, `"incidence"`, the median `"time"` and any other `"quantile"`. Each holds a
#' row's predictors constant from time 0, as `survfit()` does for a row of new data. With competing risks, survival and
#' its quantiles are of the first event of any cause, and survival and the incidences add up to 1.
#'
#' @section Validation:
#' `"deviance"` and `"concordance"` compare the rows that are at risk together in a stratum, and count all causes.
#'
#' With `times`, [hb_evaluate()] also gives `"brier"` and `"auc"` for an event by each time, for each cause. Rows are
#' weighted by the inverse of their chance of being observed, from the Kaplan-Meier estimate, as in
#' `riskRegression::Score()`. That assumes that censoring and entry do not depend on the predictors. The result is `NA`
#' at a time beyond the last row, if that was censored. They do not suit predictors that change, since a later row's
#' values were not known at time 0.
#'
#' `plot(fit, "survival", newdata)` draws curves, and `plot(fit, "actual", newdata, times = )` their calibration.
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#' library(survival)
#' fit <- histboost(Surv(start, stop, event) ~ age + transplant + strata(surgery) + cluster(id), heart, trees = 30)
#' predict(fit, heart[1:3, ], type = "survival", times = c(30, 365))
#' @name histboost-survival
NULL

#' Predictive distributions
#'
#' These objectives give each row a whole distribution. `predict()` has its `"parameters"` and any `"quantile"`, and
#' `interval = "prediction"` its central band. The response is still the mean.
#'
#' | Objective | Parameters | The spread |
#' | --- | --- | --- |
#' | `"normal"` | `mean`, `sd` | Has trees of its own |
#' | `"negbin"` | `mean`, `size`, as in [dnbinom()] | Has trees of its own |
#' | `"poisson"`, `"gamma"` | `mean`, `dispersion` | Is one number, from held-out rows |
#' | `"aft"` | `location`, `scale` of the log time | Is one number |
#'
#' The metric `"crps"` judges a distribution in the response's units: the mean distance of a draw from the response,
#' less half that between two draws. For a distribution with no spread it is the absolute error.
#'
#' @section A spread with trees of its own:
#' The link has a second column, the logarithm of the `sd` or `size`. An offset and `linear` apply only to the first.
#' `monotone` applies to both.
#'
#' Training residuals shrink as a mean overfits. So these models have five `bags`, each of which leaves out a fifth of
#' the rows, and the spread is fitted to each row's error in the bag that left it out. Its trees slow down whenever they
#' stop helping on the rows that they leave out. More rounds therefore do not make the model overconfident, but a round
#' costs ten trees. One bag errs more than the average of all, so the spread is a little wide where the noise is small;
#' `bags = 10` narrows that gap.
#'
#' The left-out rows are drawn at random, by `group` if there is one. With `time` they are whole periods, each a
#' twentieth of the training rows, so that the spread allows for drift. It cannot foresee a change of a new kind, so
#' check a forecast's bands on later rows.
#'
#' @section A dispersion:
#' It is the mean squared Pearson residual of rows that the model was not fitted on. Automatic mode, `validation` and
#' [hb_calibrate()] each estimate it. A fit with `trees` and none of those has no dispersion, and so no quantiles; its
#' `"crps"` uses that of the rows being evaluated, as the history of every fit does. Weights only average the residuals,
#' whereas [glm()] takes them for precisions.
#'
#' Counts are negative binomial with a variance of `dispersion` times the mean, or Poisson if it is below 1. Amounts are
#' gamma with a shape of `1 / dispersion`.
#' @examples
#' fit <- histboost(stations ~ ., quakes[1:800, ], objective = "negbin", trees = 60, depth = 3)
#' predict(fit, quakes[801:803, ], type = "parameters")
#' predict(fit, quakes[801:803, ], type = "quantile", probs = c(0.05, 0.5, 0.95))
#' hb_evaluate(fit, quakes[801:1000, ], metrics = "crps")
#' @name histboost-distributions
NULL

#' Trends and forecasts
#'
#' Trees are flat beyond their training range, and a date is one number to them. To forecast, give three arguments:
#' `linear` carries a trend on, `derive = "calendar"` repeats the weekdays and seasons, and `time` makes automatic mode
#' judge on the latest rows. `vignette("forecasting", "histboost")` has examples.
#'
#' @section Linear terms:
#' The slopes are fitted before the trees, as in a GLM with the model's objective. The quantile, absolute, Huber and
#' normal losses use least squares, and `"negbin"` uses Poisson's. The trees then learn what is left, and may split on
#' the same columns. Each fold learns its own slopes. `print()` shows them, per day for a date and per second for a
#' time.
#'
#' So that a slope does not take up what another column explains, that fit also has main effects of the other columns:
#' up to about 20, those most related to the linear ones first. It leaves out any that explains over 70% of a linear
#' column's variance, as the year does of the date. It uses at most about 100,000 rows.
#'
#' A missing or infinite value counts as the column's training mean. A slope against a `monotone` direction is 0.
#' Ranking objectives, [hb_data()] and Arrow datasets cannot have linear terms, and XGBoost's format cannot hold them.
#' @examples
#' air <- data.frame(date = seq(as.Date("1949-01-01"), by = "month", length.out = 144), passengers = c(AirPassengers))
#' past <- air[1:120, ]
#' fit <- histboost(log(passengers) ~ date, past, linear = "date", derive = "calendar", time = date, threads = 1)
#' exp(predict(fit, air[121:126, ]))
#' @name histboost-trends
NULL
