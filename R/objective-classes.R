#' @include objective-family.R
NULL

# Objectives for classes.

check_whole_classes <- function(y, classes) {
  if (is.numeric(y) && is.numeric(classes) && any(classes != trunc(classes))) {
    check_rows(any(y != trunc(y)), y != trunc(y), y, "y", "classes, so a factor or whole numbers")
  }
}

class_metrics <- c("logloss", "error", "brier", "deviance")

shape_classes <- function(values, type, response) {
  by_class <- as_named_columns(values, class_labels(response$classes))
  if (type == "class") likeliest_class(by_class, response) else by_class
}

likeliest_class <- function(by_class, response) {
  factor(colnames(by_class)[max.col(by_class, "first")], class_labels(response$classes), ordered = response$ordered)
}

like_classes <- list(
  takes = "classes",
  encode = function(y, response, threads) {
    check_whole_classes(y, response$classes)
    encode_classes(y, class_labels(response$classes), seq_along(response$classes) - 1, threads)
  },
  predicts = "probability",
  scale_names = c(link = "log odds", response = "probability"),
  types = c(response = "response", link = "link", class = "link", prob = "response", leaf = "leaf"),
  calibrations = function(response) "probabilities"
)

learn_two_classes <- function(y, options, classes) {
  is_proportion <- is.matrix(y) || is.numeric(y) && min(y) >= 0 && max(y) <= 1
  classes <- if (is_proportion) c(0, 1) else check_classes(classes)
  if (length(classes) > 2) {
    abort(
      c(
        "The {.val logistic} objective needs two classes, or proportions from 0 to 1.",
        x = "The response has {length(classes)} distinct values.",
        i = "Use {.val softmax} for more classes."
      ),
      "response"
    )
  }
  list(outputs = 1L, classes = classes)
}

encode_two_classes <- function(y, response, threads) {
  if (!identical(response$classes, c(0, 1)) || is.factor(y) || is.character(y)) {
    return(encode_classes(y, class_labels(response$classes), as.double(1:2 == response$positive), threads))
  }
  proportions <- check_range(as_numbers(y, "y"), "y", "from 0 to 1", 0, 1)
  if (response$positive == 2) proportions else 1 - proportions
}

shape_two_classes <- function(values, type, response) {
  if (type %in% c("response", "link")) {
    return(values)
  }
  # The negative class comes first here, so that it wins a tie, as it does in the error rate.
  labels <- class_labels(response$classes)[c(3 - response$positive, response$positive)]
  if (type == "class") {
    return(likeliest_class(as_named_columns(c(numeric(length(values)), values), labels), response))
  }
  by_class <- as_named_columns(c(1 - values, values), labels)
  if (response$positive == 1) by_class[, 2:1, drop = FALSE] else by_class
}

define_family(
  "logistic",
  like = like_classes,
  title = function(response) paste0("probability of \"", class_labels(response$classes)[[response$positive]], "\""),
  takes = c("classes", "trials"),
  several_outputs = FALSE,
  has_positive = TRUE,
  learn = learn_two_classes,
  encode = encode_two_classes,
  is_whole = function(response, options) length(response$classes) == 2 && isTRUE(response$positive %in% 1:2),
  shape = shape_two_classes,
  metrics = function(response) c(class_metrics, "rmse", "mae", "auc", "aucpr", ordering_metrics(response)),
  lightgbm = lightgbm_equivalent(c("binary", "cross_entropy")),
  xgboost = xgboost_equivalent(c("binary:logistic", "reg:logistic"))
)

define_family(
  "softmax",
  like = like_classes,
  title = function(response) paste(response$outputs, "classes"),
  several_outputs = TRUE,
  offset_per_class = TRUE,
  learn = function(y, options, classes) {
    list(outputs = length(check_classes(classes)), classes = classes)
  },
  is_whole = function(response, options) length(response$classes) == response$outputs,
  shape = shape_classes,
  metrics = function(response) class_metrics,
  lightgbm = lightgbm_equivalent("multiclass"),
  xgboost = xgboost_equivalent(
    c("multi:softprob", "multi:softmax"),
    write = function(options, parameters, response) list(softmax_multiclass_param = list(num_class = response$outputs))
  )
)

learn_ordered_classes <- function(y, options, classes) {
  check_classes(classes)
  if (is.character(y) || is.factor(y) && !is.ordered(y)) {
    abort(
      c("The {.val ordinal} objective needs classes that have an order.", i = "Make the response with {.fn ordered}."),
      "response"
    )
  }
  list(outputs = 1L, classes = classes, ordered = TRUE)
}

define_family(
  "ordinal",
  like = like_classes,
  title = function(response) paste(length(response$classes), "ordered classes"),
  several_outputs = FALSE,
  learn = learn_ordered_classes,
  is_whole = function(response, options) length(response$classes) > 1,
  count_parameters = function(response) length(response$classes) - 1,
  parameter_label = "Thresholds",
  response_width = function(response) length(response$classes),
  types = replace(like_classes$types, "class", "response"),
  shape = function(values, type, response) if (type == "link") values else shape_classes(values, type, response),
  metrics = function(response) c(class_metrics, ordering_metrics(response)),
  calibrations = function(response) "thresholds",
  xgboost = xgboost_stand_in(
    "squared",
    "The file has no place for an ordinal model's thresholds, so it gives the link and not probabilities."
  )
)
