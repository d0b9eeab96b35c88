#' Other packages that take a model
#'
#' These need no wrapper or prediction function.
#'
#' * **shapviz**: `shapviz(fit, X_pred = rows)`, or `shapviz(hb_shap(fit, rows))`, has the baseline and any
#'   interactions. A model with several outputs gives an `mshapviz`, unless `which_class` picks one. Features that the
#'   model does not use are left out, unless `X` has them.
#' * **DALEX**: `explain(fit, data, y)` knows the task. For two classes it explains the positive one.
#' * **marginaleffects**: `predictions()`, `comparisons()` and `slopes()` need `newdata`, since a model keeps no rows.
#'   They give no standard errors. Trees are flat between their thresholds, so prefer comparisons to slopes.
#' * **riskRegression**: `predictRisk()` and `Score()` take survival models and those of two classes.
#' * **parsnip** and **workflows**: see [histboost-parsnip].
#' @name histboost-integrations
NULL

# lintr knows a generic only if its package is imported, and the arguments' names are those packages' own.
# nolint start: object_name_linter.

#' @exportS3Method shapviz::shapviz
shapviz.histboost <- function(
  object,
  X_pred = X,
  X = NULL,
  which_class = NULL,
  collapse = NULL,
  interactions = FALSE,
  ...
) {
  require_argument(is.null(X_pred), "X_pred")
  shapviz.hb_shap(hb_shap(object, X_pred, interactions, ...), X %||% X_pred, which_class, collapse)
}

#' @exportS3Method shapviz::shapviz
shapviz.hb_shap <- function(object, X = NULL, which_class = NULL, collapse = NULL, ...) {
  check_dots_empty(...)
  parts <- lapply(shapviz_arguments(object, X, which_class), function(own) {
    shapviz::shapviz(own$object, X = own$X, baseline = own$baseline, S_inter = own$S_inter, collapse = collapse)
  })
  if (length(parts) == 1) parts[[1]] else shapviz::mshapviz(parts)
}

# For each output, the arguments of shapviz's method for a matrix. It needs the values of every feature, so those that
# `X` lacks, such as a formula's terms, come from the SHAP values' own copy.
shapviz_arguments <- function(shap, X, which_class) {
  if (!is_whole_shap(shap)) {
    abort("shapviz needs the whole result of {.fn hb_shap}.", "type")
  }
  baseline <- attr(shap, "baseline")
  features <- attr(shap, "features")
  columns <- if (!is.null(X)) as.list(as.data.frame(if (inherits(X, "Matrix")) as.matrix(X) else X))
  for (j in which(!features$name %in% names(columns))) {
    columns[[features$name[[j]]]] <- decode_feature(features$values[, j], features$kind[[j]], features$detail[[j]])
  }
  names <- intersect(colnames(shap), names(columns))
  at <- match(names, colnames(shap))
  is_paired <- has_interactions(shap)
  whole <- array(shap, c(dim(shap)[1:2], if (is_paired) ncol(shap) else 1, length(baseline)))
  outputs <- stats::setNames(seq_along(baseline), names(baseline))
  if (!is.null(which_class)) {
    outputs <- outputs[
      if (is.numeric(which_class)) {
        check_count(which_class, "which_class", to = length(baseline))
      } else {
        choose_outputs(which_class, names(baseline))
      }
    ]
  }
  lapply(outputs, function(k) {
    pairs <- array(
      whole[, at, if (is_paired) at else 1, k],
      c(nrow(shap), length(at), if (is_paired) length(at) else 1)
    )
    dimnames(pairs) <- list(NULL, names, if (is_paired) names)
    list(
      object = rowSums(pairs, dims = 2),
      X = list2DF(columns[names]),
      baseline = baseline[[k]],
      S_inter = if (is_paired) pairs
    )
  })
}

#' @exportS3Method DALEX::yhat
yhat.histboost <- function(X.model, newdata, ...) {
  column <- attr(X.model, "predict_function_target_column")
  if (is.null(X.model$response$classes)) {
    values <- stats::predict(X.model, newdata, ...)
  } else {
    values <- stats::predict(X.model, newdata, "prob", ...)
    column <- column %||% if (ncol(values) == 2) X.model$response$positive %||% 2
  }
  if (is.null(column)) values else as.matrix(values)[, column]
}

#' @exportS3Method DALEX::model_info
model_info.histboost <- function(model, is_multiclass = FALSE, ...) {
  has_classes <- !is.null(model$response$classes)
  type <- if (!has_classes) {
    "regression"
  } else if (is_multiclass) {
    "multiclass"
  } else {
    "classification"
  }
  structure(
    list(package = "histboost", ver = format(utils::packageVersion("histboost")), type = type),
    class = "model_info"
  )
}

#' @exportS3Method riskRegression::predictRisk
predictRisk.histboost <- function(object, newdata, times = NULL, cause = 1, ...) {
  response <- check_model(object, "object")$response
  if (family_of(response)$has_positive) {
    return(stats::predict(object, newdata))
  }
  if (family_of(response)$predicts != "survival") {
    abort("{.fn predictRisk} needs a survival model, or one of two classes.", "argument")
  }
  if (response$outputs == 1) {
    return(unname(1 - stats::predict(object, newdata, "survival", times = times)))
  }
  # A cause is a label, or else a number.
  k <- match(as.character(cause), response$causes, nomatch = match(as.character(cause), seq_along(response$causes)))
  if (length(k) != 1 || is.na(k)) {
    abort(c("{.arg cause} must be one of {.val {response$causes}}.", x = "It is {describe(cause)}."), "argument")
  }
  incidence <- stats::predict(object, newdata, "incidence", times = times)
  matrix(incidence[, seq_along(times), k], ncol = length(times))
}

#' @exportS3Method marginaleffects::get_predict
get_predict.histboost <- function(model, newdata, type = "response", ..., times = NULL, probs = NULL) {
  type <- check_choice(
    type %||% "response",
    "type",
    setdiff(prediction_types(model$response), c("class", "leaf", "terms"))
  )
  values <- flat_forecast(stats::predict(model, as.data.frame(newdata), type, times = times, probs = probs))
  rows <- data.frame(rowid = rep(newdata[["rowid"]] %||% seq_len(nrow(values)), ncol(values)), estimate = c(values))
  rows$group <- if (ncol(values) > 1) factor(colnames(values), colnames(values))[col(values)]
  rows
}

#' @exportS3Method marginaleffects::get_coef
get_coef.histboost <- function(model, ...) NULL

#' @exportS3Method marginaleffects::set_coef
set_coef.histboost <- function(model, coefs, ...) model

#' @exportS3Method marginaleffects::get_vcov
get_vcov.histboost <- function(model, ...) NULL

# marginaleffects asks insight for a model's variables, and for its training rows.

#' @exportS3Method insight::find_predictors
find_predictors.histboost <- function(x, flatten = FALSE, ...) {
  recipe <- x$recipe
  in_terms <- unlist(lapply(c(recipe$computed, recipe$row_arguments["strata"]), `[[`, "columns"), use.names = FALSE)
  columns <- union(setdiff(recipe$terms %||% x$features$name, names(recipe$computed)), in_terms)
  if (flatten) columns else list(conditional = columns)
}

#' @exportS3Method insight::find_response
find_response.histboost <- function(x, ...) x$recipe$response$columns

#' @exportS3Method insight::get_data
get_data.histboost <- function(x, ...) NULL

# nolint end

# marginaleffects refuses a class that this option does not list.
register_with_marginaleffects <- function() {
  options(marginaleffects_model_classes = union(getOption("marginaleffects_model_classes"), "histboost"))
}
