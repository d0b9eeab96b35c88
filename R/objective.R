#' An objective with options
#'
#' | Name | Loss | Options |
#' | --- | --- | --- |
#' | `"squared"` | Squared error | |
#' | `"logistic"`, `"softmax"` | Log loss of two classes, or of several | |
#' | `"lambdarank"` | LambdaMART: a logistic loss on pairs of a query's rows, weighted by the change in the metric if
#' they swapped | `metric = "ndcg"` or `"map"`, `top = 32`, `gain = "exponential"` | | `"pairwise"` | The same loss with
#' equal weights, as in RankNet | `top = 32` | | `"xendcg"` | XE-NDCG: the cross-entropy of the scores' softmax against
#' shares of `2^relevance` less a uniform draw | `gain = "exponential"` | | `"yetirank"` | YetiRank: a logistic loss on
#' neighbours in rankings drawn around the scores | `samples = 10`, `decay = 0.85` |
#'
#' * `top`: only pairs with a row among so many top ranks count. `Inf` takes all, at a cost that grows with the square
#' of a query's size.
#' * `gain`: `"exponential"`, `"linear"`, or a vector of the gains of the grades 0, 1, 2, .... The metrics in a fit's
#' `history` use it too.
#' * `samples`: the rankings drawn in each round. `decay`: the factor on a pair's weight from one rank to the next.
#'
#' In `"lambdarank"` a pair's weight is also divided by 0.01 plus its gap in score. There and in `"pairwise"`, a query
#' whose gradients' sizes add up to `s` is scaled by `log2(1 + s) / s`. These are XGBoost's conventions.
#' @param name The objective's name.
#' @param ... Its options, by name.
#' @returns An object to pass as the `objective` of [histboost()].
#' @references Burges (2010), From RankNet to LambdaRank to LambdaMART: an overview. Bruch (2021), An alternative cross
#'   entropy loss for learning-to-rank. Gulin, Kuralenok and Pavlov (2011), Winning the transfer learning track of
#'   Yahoo!'s learning to rank challenge with YetiRank.
#' @examples
#' hb_objective("lambdarank", metric = "map", top = 10)
#' @export
hb_objective <- function(name, ...) {
  require_argument(missing(name), "name")
  if (is.function(name)) {
    abort("An objective of your own is not available in this version of histboost.", "unavailable")
  }
  new_objective(check_choice(name, "name", names(objective_defaults)), list(...))
}

#' @export
print.hb_objective <- function(x, ...) {
  writeLines(c(
    paste("histboost objective:", x$name),
    sprintf("  %s = %s", names(x$options), vapply(x$options, deparse1, ""))
  ))
  invisible(x)
}

objective_defaults <- list(
  squared = list(),
  logistic = list(),
  softmax = list(),
  lambdarank = list(metric = "ndcg", top = 32, gain = "exponential"),
  pairwise = list(top = 32),
  xendcg = list(gain = "exponential"),
  yetirank = list(samples = 10, decay = 0.85)
)

ranking_objectives <- c("lambdarank", "pairwise", "xendcg", "yetirank")

option_checks <- list(
  metric = function(value) check_choice(value, "metric", c("ndcg", "map")),
  top = function(value) check_count_or_inf(value, "top"),
  gain = function(value) check_gain(value, allow_function = FALSE),
  samples = function(value) as.double(check_count(value, "samples", to = 1000L)),
  decay = function(value) check_fraction(value, "decay")
)

new_objective <- function(name, given) {
  options <- objective_defaults[[name]]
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
  options[names(given)] <- Map(function(check, value) check(value), option_checks[names(given)], given)
  structure(list(name = name, options = options), class = "hb_objective")
}

# As `settings` holds it: a name, unless it has options other than the defaults.
check_objective <- function(value, name) {
  if (!inherits(value, "hb_objective")) {
    return(if (!is.null(value)) check_choice(value, name, names(objective_defaults)))
  }
  value <- new_objective(check_choice(value$name, name, names(objective_defaults)), value$options)
  if (identical(value$options, objective_defaults[[value$name]])) value$name else value
}

objective_name <- function(objective) if (is.list(objective)) objective$name else objective

objective_options <- function(objective) if (is.list(objective)) objective$options else objective_defaults[[objective]]
