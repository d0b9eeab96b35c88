#' An objective with options
#'
#' Sets the options of a loss function. To use the default options, pass just the name to [histboost()].
#'
#' @section Regression:
#' | Name | Predicts | Options |
#' | --- | --- | --- |
#' | `"squared"` | The mean | |
#' | `"absolute"` | The median | |
#' | `"huber"` | The mean, with errors beyond `delta` counting linearly | `delta = NULL` |
#' | `"quantile"` | One quantile or several, which never cross | `probs = 0.5` |
#' | `"poisson"` | The mean of counts, or of any non-negative values | |
#' | `"gamma"` | The mean of positive amounts | |
#' | `"tweedie"` | The mean of amounts that are often 0 | `power = 1.5`, between 1 and 2 |
#' | `"normal"` | The mean and the standard deviation: see [histboost-distributions] | |
#' | `"negbin"` | The mean and the size of counts, likewise | |
#'
#' All but `"quantile"` and the last two also take several responses, as in `cbind(a, b) ~ .`, and grow a tree for each.
#'
#' Under `"absolute"`, `"huber"` and `"quantile"` the gradients choose the splits. Each leaf is then refitted to the
#' residuals of its sampled rows, without `l1` or `l2`. Its value is their weighted quantile ([quantile()]'s type 2, if
#' the weights are equal). For `"huber"` it is the result of four steps from their median towards Huber's estimate, and
#' `delta` defaults to 1.345 times the response's [mad()]. With several `probs`, each row's predictions are sorted so
#' that they never cross; `type = "link"` returns them unsorted.
#'
#' Under `"absolute"` and `"quantile"`, the gradient is smoothed near each response, more widely the more rows share
#' that value, and differently in each round. This lets the splits separate rows that have almost reached their quantile
#' from those that have not. A small group can still be missed if no tree of the given `depth` isolates it.
#'
#' `"poisson"`, `"gamma"`, `"tweedie"` and `"negbin"` have a log link, so give exposure as `offset(log(exposure))`. For
#' these, and for `"cox"` and `"aft"`, a `max_step` of `Inf` is replaced by 3, because Newton steps can overshoot on a
#' log scale.
#'
#' @section Classification:
#' `"logistic"` and `"softmax"` are the log loss for two classes and for several. `"ordinal"` is the proportional odds
#' model of `MASS::polr()`, for an ordered factor or whole numbers. It grows one tree in each round, and then refits the
#' thresholds.
#'
#' @section Survival:
#' The response is a `survival::Surv()` object. [histboost-survival] describes its forms and the predictions.
#'
#' | Name | Censoring | Predicts | Options |
#' | --- | --- | --- | --- |
#' | `"cox"` | Right | The relative risk | `ties = "efron"` or `"breslow"` |
#' | `"aft"` | Left, right, interval | The time, as `survreg()` does | `distribution = "lognormal"`, `scale = NULL` |
#'
#' The other distributions are `"loglogistic"` and `"weibull"`. Without a `scale`, it is refitted after each round. It
#' falls only as far as the round's splits gain more than splits on noise would, so it does not shrink with the training
#' residuals when the trees overfit. Once a model with few parameters has converged, it is `survreg()`'s estimate. In
#' deciding what is noise, weights count as repeated rows if all are whole numbers and some are 1, and otherwise as
#' relative.
#'
#' `"cox"` and the `"concordance"` metric treat times that differ only by rounding as tied, by the rule of
#' `survival::aeqSurv()`, as `coxph()` does.
#'
#' @section Ranking:
#' | Name | Loss | Options |
#' | --- | --- | --- |
#' | `"lambdarank"` | LambdaMART | `metric = "ndcg"` or `"map"`, `top = 32`, `gain = "exponential"` |
#' | `"pairwise"` | RankNet | `top = 32` |
#' | `"xendcg"` | XE-NDCG | `gain = "exponential"` |
#' | `"yetirank"` | YetiRank | `samples = 10`, `decay = 0.85` |
#'
#' RankNet is a logistic loss on pairs of a query's rows, and LambdaMART weights each pair by the change in the metric
#' if they swapped. XE-NDCG is the cross-entropy between the softmax of the scores and a target that is proportional to
#' `2^relevance` minus a uniform random number. YetiRank draws rankings by adding noise to the scores, and applies a
#' logistic loss to adjacent rows.
#'
#' * `top`: a pair counts only if one of its rows is among this many top ranks. `Inf` uses all pairs, at a cost that
#' grows with the square of a query's size.
#' * `gain`: `"exponential"`, `"linear"`, or a vector of the gains of the grades 0, 1, 2, .... The metrics in a fit's
#' `history` use it too.
#' * `samples`: the number of rankings drawn in each round.
#' * `decay`: a pair's weight is multiplied by this for each rank that it lies further down.
#'
#' In `"lambdarank"` a pair's weight is also divided by 0.01 plus the difference between its scores. In
#' `"lambdarank"` and `"pairwise"`, a query's gradients are multiplied by `log2(1 + s) / s`, where `s` is the sum of
#' their absolute values. These are XGBoost's conventions.
#'
#' @section Custom losses:
#' Pass a `function(y, link)` that returns `list(gradient =, hessian =)`: the unweighted derivatives of the loss with
#' respect to `link`, for each training row. Hessians must not be negative. With two classes, `y` is 0 or 1. With
#' several responses it is a matrix, and with more than two classes a matrix of indicator columns. The function is
#' called a few times to find the best constant, and then once in each round. The model predicts on the link scale. It
#' stores the function, and the local variables that the function uses. If it has an argument `query`, that receives a
#' whole number for each row, which is the same within a query.
#'
#' Unless `metrics` are given, held-out rows are evaluated by `"loss_change"`: the change in their mean loss since the
#' first round, integrated from the gradients.
#' @param name The objective's name, or a function.
#' @param ... Its options, by name.
#' @returns An object to pass as the `objective` of [histboost()].
#' @references Burges (2010), From RankNet to LambdaRank to LambdaMART: an overview. Bruch (2021), An alternative cross
#'   entropy loss for learning-to-rank. Gulin, Kuralenok and Pavlov (2011), Winning the transfer learning track of
#'   Yahoo!'s learning to rank challenge with YetiRank.
#' @examples
#' deciles <- hb_objective("quantile", probs = c(0.1, 0.9))
#' fit <- histboost(mpg ~ ., mtcars, objective = deciles, trees = 30)
#' predict(fit, mtcars[1:3, ])
#'
#' log_cosh <- hb_objective(function(y, link) {
#'   list(gradient = tanh(link - y), hessian = rep(1, length(y)))
#' })
#' histboost(mpg ~ ., mtcars, objective = log_cosh, trees = 30)
#' @export
hb_objective <- function(name, ...) {
  require_argument(missing(name), "name")
  if (is.function(name)) {
    check_dots_empty(...)
    return(new_objective("custom", list(fun = name)))
  }
  new_objective(check_choice(name, "name", named_objectives()), list(...))
}

#' @export
print.hb_objective <- function(x, ...) {
  writeLines(c(
    paste("histboost objective:", x$name),
    sprintf("  %s = %s", names(x$options), vapply(x$options, deparse1, ""))
  ))
  invisible(x)
}


named_objectives <- function() family_names(function(family) is.null(family$derivatives))

new_objective <- function(name, given) {
  family <- families[[name]]
  options <- family$defaults
  unknown <- setdiff(rlang::names2(given), names(options))
  if (length(unknown) > 0) {
    abort(
      c(
        "The {.val {name}} objective has no option {.val {unknown[1]}}.",
        i = if (length(options) > 0) "Its options, given by name, are {.arg {names(options)}}." else "It has none."
      ),
      "argument"
    )
  }
  options[names(given)] <- Map(function(value, name) family$options[[name]]$check(value, name), given, names(given))
  structure(list(name = name, options = options), class = "hb_objective")
}

# Returns the objective in the form that `settings` stores: a name, unless it has options other than the defaults.
check_objective <- function(value, name) {
  if (is.function(value)) {
    value <- hb_objective(value)
  }
  if (!inherits(value, "hb_objective")) {
    return(if (!is.null(value)) check_choice(value, name, named_objectives()))
  }
  value <- new_objective(check_choice(value$name, name, family_names()), value$options)
  if (identical(value$options, families[[value$name]]$defaults)) value$name else value
}

# The objective in the form that a model stores.
kept_objective <- function(objective) {
  keep_options <- objective_family(objective)$keep_options
  if (!is.null(keep_options)) {
    objective$options <- keep_options(objective$options)
  }
  objective
}
