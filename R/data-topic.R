#' How data are read
#'
#' What [histboost()] makes of columns, missing values and formulas.
#'
#' @section Columns:
#' * Numbers, logicals, dates, times and ordered factors are split at a threshold. Factors and character columns are
#'   split into two sets of levels, however many levels they have.
#' * A factor with many levels can seem to give a good split by chance alone. So a node splits on a factor of over 64
#'   levels only if their means differ by more than chance would explain, and it shrinks the means of rare levels.
#'   `l2 = 0` turns this off, and any `smoothing` above 0 applies it from 17 levels up.
#' * A matrix column `m` gives the predictors `m.1`, `m.2` and so on. If it has column names, they follow the dot.
#' * Names and labels are matched whatever their encoding and the locale. In the C locale, text with no declared
#'   encoding is read as UTF-8.
#'
#' @section Classes:
#' These rules apply to predictors, responses, weights, offsets and the other row arguments, in fitting and prediction.
#' * lubridate's periods, durations and intervals are their whole length in seconds. A month is 30.4375 days.
#' * A model remembers the unit of a `difftime` predictor, and of a predictor, response or offset from the units
#'   package. New data are converted to it, and a predictor or response that cannot be is refused. In place of a `units`
#'   column, plain numbers are taken to be in its unit. Predictions are plain numbers in the response's unit.
#' * haven's labelled columns are their codes. Codes that SPSS declares missing are missing.
#' * Any other class is read as the numbers that it stores, as `ts` is. It is refused if it is an S4 class, or if
#'   `as.double()` or `is.na()` disagrees with those numbers.
#' * A character column gets a message if nine tenths of it are numbers or dates, or if it has nearly as many distinct
#'   values as rows. To say that it does hold categories, make it a factor. A factor gets the message only if it has 100
#'   levels or more, and all but a few stray values are numbers or dates.
#'
#' @section Missing values and weights:
#' * `NA` and `NaN` are missing, and each split learns which way to send them. `Inf` is an ordinary value. An entry that
#'   a sparse matrix does not store is 0.
#' * Rows with a missing response are dropped with a warning. A row of weight 0 is dropped silently.
#' * Gradients are rounded to 20 bits. If a tenth of the weights are over 2^14 times smaller than the largest, they get
#'   up to 60 bits, which is slower on a GPU.
#'
#' @section Formulas:
#' * `.` leaves out the columns that are mentioned in `query`, `weights`, `offset`, `position`, `group`, `time` or an
#'   `offset()` term.
#' * Trees find interactions themselves, so `a * b` and `a:b` mean `a + b`.
#' * A term that is removed must exist, so a misspelt `- x` is an error.
#' * As in [glm()], `scale()`, `poly()` and splines keep the constants that they computed in training, in the response
#'   too. The model also keeps the constants and functions that a term takes from outside the data, such as `limits$k`.
#' * A term that depends on the other rows gets a warning: for example `x - mean(x)`, a lag, or `as.integer()` of a
#'   factor. So does one that computes with SPSS missing codes, or with only the seconds of a period.
#' * With `objective = "logistic"`, `cbind(successes, failures)` is a binomial response: the proportion of successes,
#'   with the number of trials multiplying its weight. Objectives for numbers fit the columns as separate responses.
#' * The specials of `survival::coxph()` are refused: `strata()`, `cluster()`, `tt()`, `frailty()`, `pspline()` and
#'   `ridge()`.
#'
#' A model runs its formula's code whenever it reads new data. Trust a model from [readRDS()] as you would a script. A
#' file from [hb_save()] holds no code.
#' @name histboost-data
NULL
