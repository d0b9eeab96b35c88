#' Predict from a model
#'
#' Columns are matched by name and factor levels by label. Extra columns are ignored, and a lacking one is an error.
#' Without names, columns are matched by position.
#' @param object A model from [histboost()].
#' @param newdata A data frame, a named list, an Arrow table or record batch, a matrix, a sparse Matrix, or the result
#'   of [hb_read_svmlight()] or [hb_device_columns()].
#' @param type What to give:
#'   * `"response"`: the mean, the ranking score, the positive class's probability, or a matrix of probabilities for a
#'     `"softmax"` model;
#'   * `"link"`: the same before the inverse link;
#'   * `"class"`: a factor of the likeliest classes;
#'   * `"prob"`: a matrix with a column for each class;
#'   * `"leaf"`: an integer matrix of rows by trees, holding the `node` numbers of [hb_trees()].
#' @param trees Use only the first so many rounds.
#' @param offset A number, or one for each row. A formula fit otherwise takes its offset from `newdata`, and any other
#'   model that was fitted with an offset needs this.
#' @param unseen What a factor level that training did not see does. It counts as missing, with one warning for the call
#'   (`"warn"`) or silently (`"missing"`), or it is refused (`"error"`).
#' @inheritParams histboost
#' @param ... Must be empty.
#' @returns One result for each row of `newdata`, in its order, without row names.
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
  ...
) {
  check_dots_empty(..., unbuilt = c("interval", "level", "times"))
  if (missing(newdata)) {
    abort_no_rows("predict")
  }
  check_model(object, "object")
  object <- unclass(object) # Each `$` on a classed list first looks for a method.
  response <- object$response
  type <- check_choice(type, "type", c("response", "link", if (!is.null(response$classes)) c("class", "prob"), "leaf"))
  unseen <- check_choice(unseen, "unseen", c("warn", "missing", "error"))
  rounds <- check_count(trees %||% object$settings$trees, "trees", from = 0L, to = object$settings$trees)
  table <- new_table(object, newdata, "newdata")
  source <- new_source(object, table, newdata, "newdata", unseen)
  where <- choose_device(device, threads, predict_cost(table, object), table$home)
  if (type == "leaf") {
    return(engine(engine_leaves(object$forest, source, rounds, where)))
  }
  offset <- new_offset(object, newdata, offset, table$rows, "newdata")
  if (!is.null(offset)) {
    check_range(offset, "offset", "finite")
  }
  inverted <- if (type %in% c("response", "prob")) response$objective
  shape_predictions(engine(engine_predict(object$forest, source, rounds, offset, inverted, where)), type, response)
}

shape_predictions <- function(values, type, response) {
  if (response$outputs == 1 && type %in% c("response", "link")) {
    return(values)
  }
  labels <- class_labels(response$classes)
  if (response$outputs == 1) {
    # The negative class comes first here, so that it wins a tie, as it does in the error rate.
    labels <- labels[c(3 - response$positive, response$positive)]
    values <- c(if (type == "prob") 1 - values else numeric(length(values)), values)
  }
  by_class <- structure(values, dim = c(length(values) / length(labels), length(labels)), dimnames = list(NULL, labels))
  if (type == "class") {
    return(factor(labels[max.col(by_class, "first")], class_labels(response$classes), ordered = response$ordered))
  }
  if (isTRUE(response$positive == 1)) by_class[, 2:1, drop = FALSE] else by_class
}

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
