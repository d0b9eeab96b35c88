#' Partial dependence
#'
#' Sets one or two features to each point of a grid in every row, predicts, and averages over the rows. The time taken
#' is that of one prediction for each point, so consider passing a sample of the rows.
#'
#' For a tariff, which is an additive model or one of counts or amounts, two defaults differ. The rows have the weights
#' that a formula fit had, unless `weights = NULL`. And the quantiles lie closer in the tails, and reach both ends.
#' @param fit A model from [histboost()].
#' @param newdata The rows to average over, in any form that [predict.histboost()] takes.
#' @param feature One or two names. For a formula fit a name may be a term, such as `"log(x)"`, or a column such as
#'   `"x"`, in which case every term and offset that uses the column changes with it.
#' @param grid The values to try:
#'   * `NULL`: every level of a factor that occurs in `newdata`, and up to 20 quantiles of anything else;
#'   * a count: that many quantiles, or that many of a factor's commonest levels;
#'   * a vector of values, for one feature;
#'   * a list of vectors named by feature, whose combinations are all tried. A feature left out gets the default;
#'   * a data frame with a row for each point.
#' @param type What to average: a `type` of [predict.histboost()], other than classes, leaves or terms.
#' @param weights One for each row. They are looked for in `newdata` first, and a single string names a column.
#' @param individual Whether to give each row's own curve, instead of their mean.
#' @inheritParams predict.histboost
#' @returns A data frame, which [plot()][plot.hb_partial] draws. It has a column for each `feature`; `row`, with
#'   `individual`; `output`, a factor, if a prediction has several columns; and `value`. If a feature has one of these
#'   names, the added column gets the suffix `.1`.
#' @examples
#' fit <- histboost(mpg ~ log(wt) + hp + factor(cyl), mtcars, trees = 50)
#' hb_partial(fit, mtcars, "wt", grid = 2:5)
#' hb_partial(fit, mtcars, c("hp", "factor(cyl)"), grid = list(hp = c(100, 200)))
#' @export
hb_partial <- function(
  fit,
  newdata,
  feature,
  grid = NULL,
  type = "response",
  weights = NULL,
  individual = FALSE,
  ...,
  times = NULL,
  trees = NULL,
  offset = NULL,
  unseen = "warn",
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  probs = NULL,
  strata = NULL
) {
  check_dots_empty(...)
  require_argument(missing(fit), "fit")
  require_argument(missing(newdata), "newdata")
  require_argument(missing(feature), "feature")
  newdata <- inner_rows(fit, newdata)
  fit <- check_model(fit, "fit")
  type <- check_choice(type, "type", setdiff(prediction_types(fit$response), c("class", "leaf", "terms")))
  individual <- check_flag(individual, "individual")
  feature <- check_feature_names(feature, unique(c(fit$features$name, formula_columns(fit$recipe))))
  varied <- varied_rows(fit, newdata, feature, threads)
  if (varied$rows == 0) {
    abort("{.arg newdata} has no rows to average over.", "no_rows")
  }
  of_rows <- row_argument_values(rlang::enquo(weights), "weights", newdata)
  if (missing(weights) && is_tariff(fit)) {
    of_rows <- fitted_weights(fit, newdata)
  }
  shares <- normalised_weights(of_rows, varied$rows)
  points <- grid_points(grid, varied$columns, fit$features, reaches_ends = is_tariff(fit))

  # varied_rows() has already computed the formula's terms, so predict() must not compute them again.
  bare <- revise_model(fit, recipe = NULL)
  predict_at <- function(k) {
    changed <- varied$at(lapply(points, `[`, k), offset)
    values <- flat_forecast(predict(
      bare,
      changed$x,
      type = type,
      times = times,
      probs = probs,
      strata = if (type %in% forecast_types) model_strata(fit, changed$data, strata, varied$rows) else strata,
      trees = trees,
      offset = changed$offset,
      unseen = unseen,
      device = device,
      threads = threads
    ))
    if (individual) values else t(colSums(values[shares > 0, , drop = FALSE] * shares[shares > 0]))
  }
  curves <- partial_frame(points, warning_once(lapply(seq_len(nrow(points)), predict_at)), type, if (individual) shares)
  structure(curves, scale_name = scale_name(fit, type))
}

is_tariff <- function(fit) has_rates(fit$response) || isFALSE(fit$settings$interactions)

fitted_weights <- function(fit, newdata) {
  columns <- fit$recipe$row_arguments$weights$columns
  if (length(columns) > 0 && has_columns(newdata) && all(columns %in% as_utf8(names(newdata)))) {
    return(recipe_argument(fit$recipe, "weights", as_columns(newdata, "newdata"), "newdata"))
  }
  if ("weights" %in% c(names(fit$recipe$row_arguments), fit$arguments$lost)) {
    inform(c("The model's weights are not in {.arg newdata}, so its rows count equally.", i = "Give {.arg weights}."))
  }
}

check_feature_names <- function(feature, known) {
  if (!is.character(feature) || !length(feature) %in% 1:2 || anyNA(feature) || anyDuplicated(feature)) {
    abort(c("{.arg feature} must be one name, or two different ones.", x = "It is {describe(feature)}."), "argument")
  }
  feature <- as_utf8(unname(feature))
  unknown <- setdiff(feature, known)
  if (length(unknown) > 0) {
    known <- utils::head(known[order(utils::adist(unknown[[1]], known, ignore.case = TRUE))], 5)
    abort(
      c("The model has no feature {.field {unknown[[1]]}}.", i = "The nearest {?is/are} {.field {known}}."),
      "argument"
    )
  }
  feature
}

# Weights that add up to 1.
normalised_weights <- function(weights, rows) {
  weights <- as_numbers(weights %||% rep(1, rows), "weights")
  check_row_count(weights, "weights", rows)
  if (max(check_range(weights, "weights", "finite and not negative", from = 0)) == 0) {
    abort("{.arg weights} are all 0. Give some row a positive weight.", "value")
  }
  as_proportions(weights / max(weights))
}

# `values` has a matrix for each point. `shares` is NULL unless they have a row for each row of the data.
partial_frame <- function(points, values, type, shares) {
  first <- values[[1]]
  cells <- expand.grid(point = seq_along(values), row = seq_len(nrow(first)), output = seq_len(ncol(first)))
  own <- Filter(
    length,
    list(
      row = if (!is.null(shares)) cells$row,
      output = if (ncol(first) > 1) factor(colnames(first), colnames(first))[cells$output],
      value = as.vector(do.call(rbind, lapply(values, as.vector)))
    )
  )
  columns <- c(lapply(points, `[`, cells$point), own)
  roles <- stats::setNames(make.unique(names(columns)), c(c("x", "z")[seq_along(points)], names(own)))
  structure(
    list2DF(stats::setNames(columns, roles)),
    class = c("hb_partial", "data.frame"),
    roles = roles,
    type = type,
    shares = shares
  )
}

# Selecting columns, as subset() always does, would drop the attributes that plot() needs.
#' @export
`[.hb_partial` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) {
    kept <- intersect(c("roles", "type", "shares", "scale_name"), names(attributes(x)))
    attributes(part)[kept] <- attributes(x)[kept]
  }
  part
}
