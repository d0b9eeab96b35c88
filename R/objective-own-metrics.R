#' A custom metric
#'
#' You can pass a function in the `metrics` of [histboost()], [hb_cv()] or [hb_evaluate()], and lower values then count
#' as better. If higher values are better, wrap it in `hb_metric()`. The results use its name in the list of `metrics`.
#' @param fun A `function(y, prediction)` that returns one number. `y` is the response; for survival, a matrix of
#'   each time's lower and upper bound, and with start times or competing risks its start and its cause, counted
#'   from 0. `prediction` is what [predict()] returns by default. If the function has an
#'   argument `weights`, it receives the row weights. If it has one named `query`, that receives a whole number for each
#'   row, which is the same within a query.
#' @param maximise Whether higher is better.
#' @returns An object to pass in `metrics`.
#' @examples
#' worst <- function(y, fit) max(abs(y - fit))
#' metrics <- list(correlation = hb_metric(cor, maximise = TRUE), worst = worst, "rmse")
#' histboost(mpg ~ ., mtcars, trees = 20, validation = 0.3, metrics = metrics)
#' @export
hb_metric <- function(fun, maximise = FALSE) {
  require_argument(missing(fun), "fun")
  fun <- check_user_function(fun, "fun", "function(y, prediction)")
  structure(list(fun = fun, maximise = check_flag(maximise, "maximise")), class = "hb_metric")
}


# Converts the metrics for one set of rows to the engine's form, with a callback for each that is computed in R. When a
# fit is resumed, `last_values` has their latest values, by name.
engine_metric_list <- function(metrics, targets, objective, response, last_values = NULL) {
  bind <- function(fun, name, measure) {
    if (!is.null(fun)) {
      bind_own_metric(fun, name, targets, objective, response)
    } else if (!is.null(metric_records[[measure]]$bind)) {
      metric_records[[measure]]$bind(objective_options(objective), targets, response, last_values[[name]])
    }
  }
  list(
    measure = metrics$measure,
    cutoff = metrics$cutoff,
    maximise = metrics$maximise,
    custom = Map(bind, metrics$fun, metrics$name, metrics$measure)
  )
}

bind_own_metric <- function(fun, name, targets, objective, response) {
  y <- if (is_censored(targets$y)) unclass(targets$y) else targets$y
  weights <- if ("weights" %in% names(formals(args(fun)))) targets$weights %||% rep(1, NROW(targets$labels))
  others <- drop_nulls(list(weights = weights, query = if (takes_query(fun)) targets$query))
  function(margins, parameters) {
    prediction <- response_predictions(margins, objective, response, parameters)
    value <- attempt(
      do.call(function(...) fun(y, prediction, ...), others),
      paste0("Calling the metric `", name, "`"),
      "metric"
    )
    if (length(value) != 1 || !is.numeric(value) && !is.logical(value)) {
      abort(c("The metric {.val {name}} must give one number.", x = "It gave {describe(value)}."), "metric")
    }
    as.double(value)
  }
}
