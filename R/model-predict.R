#' Predict from a model
#'
#' Columns are matched by name and factor levels by label. Extra columns are ignored, and an absent one is an error.
#' Without names, columns are matched by position.
#'
#' @section Serving models:
#' The first call with a model checks it and prepares its trees, which takes some milliseconds. Later calls reuse that
#' work, also when several models are used in turn. A model that you remove is freed within a few garbage collections,
#' usually by the second [gc()].
#' @param object A model from [histboost()].
#' @param newdata A data frame, a named list, an Arrow table, record batch or dataset, a matrix, a sparse Matrix,
#'   or the result of [hb_read_svmlight()] or [hb_device_columns()].
#' @param type The kind of prediction:
#'   * `"response"`: the mean, quantile, ranking score, relative risk or time, or the positive class's probability;
#'     and a matrix with named columns for several classes, quantiles or responses;
#'   * `"link"`: the same before the inverse link;
#'   * `"class"`: a factor of the most probable classes;
#'   * `"prob"`: a matrix with a column for each class;
#'   * `"leaf"`: an integer matrix of rows by trees, holding the `node` numbers of [hb_trees()];
#'   * `"terms"`: for an [additive model][hb_relativities], a matrix of each feature's centred effect. With the
#'     attribute `constant` they add up to the link, without its offset;
#'   * `"parameters"`: a matrix of the parameters of each row's [distribution][histboost-distributions];
#'   * `"quantile"`: a matrix of that distribution's quantiles at `probs`;
#'   * `"survival"`: for [survival models][histboost-survival], a matrix of the chance of no event by each of `times`;
#'   * `"time"`: the median time, or `NA` if a Cox model's curve never falls to a half;
#'   * `"incidence"`: for `"cox"`, an array of rows by `times` by causes, of the chance that the cause has come first.
#' @param trees The number of rounds to use, counted from the first. By default, all.
#' @param offset A number, or one for each row. A formula fit otherwise takes its offset from `newdata`, and any other
#'   model that was fitted with an offset needs this. As in [predict.glm()], a row whose offset is `NA` is predicted as
#'   `NA`, and one with no exposure, whose log offset is `-Inf`, as 0.
#' @param unseen How to handle a factor level that was not in the training data: treat it as missing, with one warning
#'   for the call (`"warn"`) or silently (`"missing"`), or stop with an error (`"error"`).
#' @inheritParams histboost
#' @param ... Must be empty.
#' @param times The times for `"survival"` and `"incidence"`. A Cox model's curves are flat after its last event.
#' @param probs The probabilities for `"quantile"`.
#' @param strata For the curves of a model with strata: each row's, or one for all. A formula fit finds them in
#'   `newdata`.
#' @param interval,level After [hb_calibrate()], `"prediction"` gives a matrix of `fit`, `lwr` and `upr` that covers
#'   the fraction `level` of responses. For several quantiles, `fit` is the median if that is among them, and otherwise
#'   the middle of the interval. Without calibration, a model that has a distribution gives its central quantiles.
#' @param se.fit Whether to give standard errors too, from the spread of a model's `bags`. [histboost-ensembles] says
#'   what they cover.
#' @returns One result for each row of `newdata`, in its order, without row names. With `se.fit`, a list of that `fit`
#'   and of `se.fit` in the same shape.
#' @examples
#' fit <- histboost(Species ~ ., iris, trees = 20)
#' predict(fit, iris[c(1, 51, 101), ])
#' predict(fit, iris[c(1, 51, 101), ], type = "class")
#' @export
predict.histboost <- function(
  object,
  newdata,
  type = "response",
  trees = NULL,
  offset = NULL,
  unseen = "warn",
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  ...,
  times = NULL,
  interval = "none",
  level = 0.9,
  se.fit = FALSE, # nolint: object_name_linter.
  probs = NULL,
  strata = NULL
) {
  check_dots_empty(...)
  if (missing(newdata)) {
    abort_no_rows("predict")
  }
  model <- unclass(check_model(object, "object")) # Each `$` on a classed list first looks for a method.
  type <- check_choice(type, "type", prediction_types(model$response))
  at <- check_forecast_points(type, times, probs)
  check_applies(strata, "strata", type %in% forecast_types, type)
  check_applies(offset, "offset", type != "terms", type)
  unseen <- check_choice(unseen, "unseen", c("warn", "missing", "error"))
  rounds <- check_count(trees %||% model$settings$trees, "trees", from = 0L, to = model$settings$trees)
  has_interval <- !identical(interval, "none") && check_choice(interval, "interval", c("none", "prediction")) != "none"
  if (!has_interval && !missing(level)) {
    abort("{.arg level} needs {.code interval = \"prediction\"}.", "argument")
  }
  wanted <- list(
    type = type,
    rounds = rounds,
    at = at,
    level = if (has_interval) check_interval(model, type, level, rounds),
    has_errors = !isFALSE(se.fit) && check_errors(se.fit, model, type, has_interval),
    unseen = unseen,
    device = device,
    threads = threads
  )
  if (is_batched(newdata)) {
    predict_batches(model, newdata, list(offset = offset, strata = strata), wanted)
  } else {
    predict_rows(model, newdata, list(offset = offset, strata = strata), wanted)
  }
}

prediction_types <- function(response) c(names(family_of(response)$types), "terms")

check_applies <- function(value, name, applies, type) {
  if (!is.null(value) && !applies) {
    abort("{.arg {name}} does not apply to {.code type = \"{type}\"}. Leave it out.", "argument")
  }
}

# The model's margins for the rows of `source`, or with an `objective` its predictions on that response scale.
score_rows <- function(model, source, offset, where, rounds = model$settings$trees, objective = NULL, by_bag = FALSE) {
  offset <- add_offsets(offset, linear_offset(model$features[["linear"]], source, where))
  engine(engine_predict(prepared_model(model)$forest, source, rounds, offset, objective, where, by_bag))
}

# `given` has the `offset` and `strata`, and `wanted` the other arguments of predict(), checked.
predict_rows <- function(model, newdata, given, wanted) {
  table <- model_table(model, newdata, "newdata")
  prepared <- prepared_model(model)
  source <- as_source(table, prepared$features, "newdata", wanted$unseen)
  where <- choose_device(wanted$device, wanted$threads, predict_cost(table, model), table$home)
  if (wanted$type == "terms") {
    return(predict_terms(model, source, wanted, where))
  }
  scale <- if (is.null(wanted$level)) family_of(model$response)$types[[wanted$type]] else "link"
  if (scale == "leaf") {
    return(engine(engine_leaves(prepared$forest, source, wanted$rounds, where)))
  }
  offset <- model_offset(model, newdata, given$offset, table$rows, "newdata")
  unknown <- if (anyNA(offset)) rowSums(is.na(as.matrix(offset))) > 0
  if (!is.null(unknown)) {
    offset[is.na(offset)] <- 0
  }
  strata <- if (wanted$type %in% forecast_types) {
    known_strata(model_strata(model, newdata, given$strata, table$rows), model$response)
  }
  objective <- if (scale == "response") model_objective(model, wanted$rounds)
  score <- function(by_bag) score_rows(model, source, offset, where, wanted$rounds, objective, by_bag)
  shape <- function(values) {
    predictions <- shape_predictions(values, model, wanted, strata, where$threads)
    # A logical index is recycled over the columns of a matrix.
    if (is.null(unknown)) predictions else replace(predictions, unknown, NA)
  }
  fit <- shape(score(by_bag = FALSE))
  if (wanted$has_errors) list(fit = fit, se.fit = spread_of_bags(score(by_bag = TRUE), model, shape)) else fit
}

shape_predictions <- function(values, model, wanted, strata, threads) {
  if (!is.null(wanted$level)) {
    prediction_intervals(values, model, wanted$level, threads)
  } else if (wanted$type %in% forecast_types) {
    forecast(values, model, wanted$type, wanted$at, strata, wanted$rounds, threads)
  } else {
    family_of(model$response)$shape(values, wanted$type, model$response)
  }
}

predict_batches <- function(model, newdata, given, wanted) {
  columns <- names(newdata)
  computed <- formula_columns(model$recipe)
  if (model$features$named) {
    needed <- c(model$features$name, model$recipe$terms, computed)
    is_needed <- as_utf8(columns) %in% needed | spell_bytes(as_utf8(columns)) %in% needed
    columns <- if (any(is_needed)) columns[is_needed] else columns[[1]]
  }
  given <- lapply(given, as_r_vector)
  by_row <- names(Filter(function(values) !is.null(values) && length(values) != 1, given))
  parts <- list()
  rows <- 0
  warning_once(for_each_batch(newdata, columns, "newdata", function(batch) {
    rows <<- rows + batch$num_rows
    if (all(rows <= vapply(given[by_row], NROW, 0))) {
      own <- replace(given, by_row, lapply(given[by_row], pick_rows, rows - batch$num_rows + seq_len(batch$num_rows)))
      parts[[length(parts) + 1]] <<- predict_rows(model, viewed_frame(batch, computed), own, wanted)
    }
  }))
  if ("offset" %in% by_row) {
    check_offset_shape(given$offset, rows)
  }
  if ("strata" %in% by_row) {
    check_row_count(given$strata, "strata", rows)
  }
  if (wanted$has_errors) do.call(Map, c(list(bind_rows), parts)) else do.call(bind_rows, parts)
}

# The CPU walks a few rows through the trees. It scores more with row masks, which cost some time for each node.
predict_cost <- function(table, model) {
  nodes <- length(model$forest$feature)
  steps <- as.double(table$rows) * length(model$forest$root) * typical_depth(model$settings)
  job_cost(
    cpu = min(steps * 3e-9, steps * 0.5e-9 + nodes * 4e-9) + table_entries(table) * 4e-9,
    gpu = 2e-4 + table_entries(table) * 0.4e-9 + nodes * 1e-9
  )
}

# For estimates of time.
typical_depth <- function(settings) min(settings$depth, 2 * log2(settings$leaves %||% Inf))

abort_no_rows <- function(name) {
  abort(
    c(
      "A model keeps no training rows, so {.fn {name}} has nothing to work on.",
      i = "Use {.code predict(fit, newdata)}."
    ),
    "no_rows"
  )
}

#' @importFrom stats fitted
#' @export
fitted.histboost <- function(object, ...) abort_no_rows("fitted")

#' @importFrom stats residuals
#' @export
residuals.histboost <- function(object, ...) abort_no_rows("residuals")
