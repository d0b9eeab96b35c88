#' Automatic mode
#'
#' With `trees = NULL`, [histboost()] chooses the number of rounds and every tuning argument that is not given, by the
#' first metric on held-out rows. The model's `settings` show what was used, and fit the same model again. How they are
#' chosen may improve between releases.
#'
#' @section The search:
#' It races some sets of tree settings at a high learning rate, as [hb_tune()] does, and fits the best with a lower
#' rate. `effort` says how hard it tries:
#'
#' | `effort` | Candidates | Time | The model |
#' | --- | --- | --- | --- |
#' | `"low"` | 1 | About a tenth of `"medium"`'s | A plain forest over your columns |
#' | `"medium"` | 6 | | The same |
#' | `"high"` | 10 | About five times `"medium"`'s | May have derived predictors, vector leaves or bags |
#'
#' See [histboost-derived] and [histboost-ensembles].
#' With `trees` beside an `effort`, the learning rate is chosen to suit that many rounds.
#'
#' A ranking objective instead gets settings that suit the size of the data, and at least 300 rounds; `"high"` gives it
#' five bags. An additive model gets ten. If the data are too small to hold any rows out, the model gets 100 rounds.
#'
#' @section Held-out rows:
#' Data passed as `validation` are the held-out rows, and are never trained on. Otherwise the package holds out rows
#' itself, and afterwards fits again on all the rows. It holds out the `validation` fraction if one is given, and
#' otherwise a fifth. If a fifth has too few rows, it uses up to five of the folds of [hb_cv()] instead: enough for
#' 1,000, 4,000 or 20,000 rows, by `effort`. A heavy-tailed response needs more rows, and many classes get fewer.
#'
#' If no rows can be held out, a warning says why. If they are held out at random though a predictor is a date, a
#' message points to `time`.
#'
#' Validation scores are optimistic on rows that `init` was trained on, so give a continued fit either `trees` or new
#' `validation` data.
#'
#' @section Time limits:
#' Under `time_limit`, the search measures how long a round takes, and chooses a learning rate at which the fit can
#' finish. If time is too short even for the search, the model is trained once, without the held-out rows, and a warning
#' says so. A fit with a `checkpoint` ignores the limit when it chooses, since a later call can go on with it.
#'
#' @section The history:
#' The model's `history` has the metrics of the held-out rows. If `validation` or `patience` is given, they were
#' measured at the model's own learning rate. Otherwise they come from the search at the higher rate, and their round
#' numbers are scaled up to match the final model's.
#' @name histboost-automatic
NULL

#' Vector leaves and bags
#'
#' Two ways to change what a round grows. Both work with every objective that they suit, on every device.
#'
#' @section Vector leaves:
#' A round usually grows a tree for each class, quantile or response. With `vector_leaves = TRUE` it grows one tree,
#' whose leaves hold a value for each. Its splits are searched on a random weighted sum of the outputs' gradients, which
#' changes every round, so the search costs the same for any number of outputs. The leaves are then fitted to each
#' output's own gradients. Such a model often needs more rounds or deeper trees, and gains most with many outputs.
#'
#' @section Bags:
#' With `bags = 10`, ten models grow side by side and their links are averaged. The rows are dealt into ten parts, with
#' groups and queries kept whole, and each bag leaves out another part. Further bags get a new deal. Each bag also draws
#' its own samples of rows and columns. The bags stop together, by the metric of their average.
#'
#' Bags cost as many fits, or less on a GPU. They help most with noisy data or a high learning rate.
#'
#' @section Standard errors:
#' `predict(se.fit = TRUE)` gives the jackknife's estimate from the bags' predictions, on the scale of `type`. Use ten
#' bags or more. It says how much the prediction would vary between training samples like yours. It errs on the high
#' side, typically by a factor of 1.2 to 2, and by 3 with a high learning rate and heavy sampling. It does not cover:
#'
#' * the noise in a new response. For that, use [hb_calibrate()] and `interval = "prediction"`;
#' * bias, such as from too few rounds, shallow trees or a missing predictor;
#' * rows unlike the training rows. Beyond their range all bags stay flat, and agree however wrong they are;
#' * the choice of settings, rounds, bins and derived predictors, which all bags share;
#' * dependence between rows, unless `group` or `query` describes it.
#' @references Iosipoi and Vakhrushev (2022). SketchBoost: fast gradient boosted decision tree for multioutput problems.
#'   *Advances in Neural Information Processing Systems* 35.
#' @examples
#' histboost(Species ~ ., iris, trees = 50, vector_leaves = TRUE)
#'
#' fit <- histboost(mpg ~ wt + hp, mtcars, trees = 50, bags = 10)
#' predict(fit, mtcars[1:3, ], se.fit = TRUE)
#' @name histboost-ensembles
NULL

#' Derived predictors
#'
#' A tree splits on one column at a time, so it needs many splits for a ratio or a weekly pattern. `derive`, or
#' `effort = "high"`, lets the package make further predictors from your columns. The model stores their formulas, and
#' [predict()] takes your columns as before.
#'
#' | Kind | Predictors | Named like |
#' | --- | --- | --- |
#' | `"levels"` | The mean response and the count of each level, and of each pair of levels | `mean by shop and item` |
#' | `"arithmetic"` | Sums, differences, products and ratios of the eight most used columns | `price / area` |
#' | `"projections"` | A ridge regression, principal components, and sums of scaled columns | `linear score` |
#' | `"calendar"` | The weekday, month, day of the month and of the year, and hour, all in UTC | `weekday of date` |
#'
#' [hb_trees()], [hb_importance()] and [hb_shap()] show them under such names, as features of their own.
#'
#' @section Which are kept:
#' Short pilot fits on folds of the training rows try one group of candidates at a time. A group is kept if it lowers
#' the held-out loss by more than noise is likely to. So a model may have none. The pilots take a few times as long as a
#' usual fit.
#'
#' No predictor is derived from a column in `monotone`, or from columns that `interactions` keeps apart.
#'
#' @section No response leaks:
#' A training row's means and linear score come from the other nine tenths of the rows, with groups and queries kept
#' whole. With `time` they come from earlier rows only. Held-out rows take no part: each fold of [hb_cv()] and
#' [hb_tune()] chooses and learns from its own training rows. A mean is of the objective's gradients, shrunk as if the
#' level had five more average rows.
#'
#' `factor_splits = "held_out"` uses the same means and counts to order a factor's levels. Its splits are still sets of
#' levels, so the model stays a plain forest.
#'
#' @section Limits:
#' * [hb_data()] and Arrow datasets keep only bins, so they allow only `"levels"`.
#' * `init` keeps the model's derived predictors. On other data, its new trees do not use those that were learnt from
#'   responses, since some of the rows may be among those that they were learnt from.
#' * XGBoost's format cannot hold them.
#' @examples
#' fit <- histboost(stations ~ ., quakes, trees = 50, derive = c("arithmetic", "projections"), seed = 1, threads = 1)
#' hb_importance(fit)
#' @name histboost-derived
NULL

#' Learning to rank from clicks
#'
#' A result that is shown higher gets more clicks, however relevant it is. Give [histboost()] each row's known
#' `propensity`, or else the `position` at which it was shown, and it corrects for that bias.
#'
#' @section Known propensities:
#' A propensity is a row's chance of being looked at, as measured by an experiment that swaps results. Each click is
#' weighted by its inverse. That is right however the results were ordered, but a few rare clicks can get very large
#' weights. `least_propensity`, such as 0.05, limits them at the cost of some bias.
#'
#' @section Estimated bias:
#' With `position`, a first fit models a row's chance of a click as the bias of its position times a function of its
#' predictors. The ranker is then fitted with the logarithm of the bias as an offset, which prediction leaves out.
#' `"xendcg"` instead divides each click by its bias. A fit with `init` estimates the bias again, from its own data.
#'
#' The model's `position_bias` is a data frame of each `position`, its `bias` relative to the first position, the
#' `log_bias`, and the `lower` and `upper` ends of an approximate 95% interval. `plot(fit, "position")` draws it.
#'
#' The bias can be separated from relevance only if rows with similar predictors were shown in several positions. If the
#' predictors nearly decide each query's order, as under a deterministic ranker, a warning says so. The estimate and its
#' interval are then not to be trusted, and raw clicks may rank better.
#'
#' @section Validation:
#' `print()` and `plot()` say which of these a fit's history holds:
#' * For rows with a position, the metrics of the clicks with the log bias added to the scores. That is higher than what
#'   [hb_evaluate()] gives, which uses the scores alone.
#' * For rows with a propensity, the self-normalised estimates of [hb_rank_metrics()].
#' * For `validation` data with neither, such as judged grades, the plain metrics.
#' @name histboost-clicks
NULL

#' Checkpoints
#'
#' With `checkpoint`, [histboost()] saves the best model so far to a file as it grows, and a later call resumes from it.
#'
#' @section Saving:
#' The model is saved every second, or less often if saving would take over a twentieth of the time. The file is
#' replaced in one step, and [readRDS()] gives a model that can predict.
#'
#' @section Resuming:
#' The same call resumes from the file, on any device and any number of processes, and ends with the model that an
#' uninterrupted fit would give. A call without a `seed` takes the file's. If the fit had finished, the call returns its
#' model. If `time_limit` had stopped it, the call goes on with it.
#'
#' A file that was saved with other data or arguments is refused, and left as it is. Labels, a formula's constants, and
#' the variables that your own objective or metric uses all count. A value that it fetches with `get()` or
#' `getOption()` is not seen. A read-only file of an unfinished fit is refused, and so is a pipe.
#'
#' If a later version searches for settings differently, an unfinished automatic fit starts again from the first step
#' that differs, with a message.
#' @name histboost-checkpoints
NULL
