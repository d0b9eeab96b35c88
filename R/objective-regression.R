#' @include objective-family.R util-domains.R
NULL

# Regression objectives, with the identity link.

# One output for each column of the response, named after it.
learn_numbers <- function(y, options, classes) {
  names <- as_utf8(colnames(y)) %||% character(NCOL(y))
  named_outputs(make.unique(ifelse(is.na(names) | names == "", paste0("Y", seq_along(names)), names)))
}

named_outputs <- function(names) {
  if (length(names) > 1) list(outputs = length(names), names = names) else list(outputs = 1L)
}

# The response as doubles. If `y` has all the column names seen in training, its columns are matched by name.
response_numbers <- function(y, response, columns = response$outputs) {
  if (!is.numeric(y) && !is.logical(y)) {
    abort(
      c(
        "The {.val {response$objective}} objective needs a numeric response.",
        x = "It is {describe(y)}.",
        i = "Convert it to numbers, or for classes use {.val logistic} or {.val softmax}."
      ),
      "response"
    )
  }
  if (NCOL(y) != columns) {
    abort("The response must have {columns} column{?s}, as in training, and has {NCOL(y)}.", "response")
  }
  if (!is.matrix(y)) {
    return(as.double(y))
  }
  picks <- match(response[["names"]], as_utf8(colnames(y)))
  if (anyNA(picks)) y else y[, picks, drop = FALSE]
}

encode_numbers <- function(y, response, threads) check_range(response_numbers(y, response), "y", "finite")

shape_numbers <- function(values, type, response) {
  if (response$outputs == 1) values else as_named_columns(values, response[["names"]])
}

response_range <- function(labels, options) diff(engine_range(labels))

distribution_types <- c(parameters = "link", quantile = "link")

like_regression <- list(
  title = function(response) {
    paste0("regression", if (response$outputs > 1) paste(" of", response$outputs, "responses"))
  },
  takes = c("number", "numbers"),
  several_outputs = TRUE,
  learn = learn_numbers,
  encode = encode_numbers,
  is_whole = function(response, options) length(response$classes) == 0,
  predicts = "mean",
  types = c(response = "response", link = "link", leaf = "leaf"),
  shape = shape_numbers,
  scale_names = c(link = "prediction", response = "prediction"),
  calibrations = function(response) if (response$outputs == 1) "intervals"
)

define_family(
  "squared",
  like = like_regression,
  metrics = function(response) c("rmse", "mae", "deviance", ordering_metrics(response)),
  gradient_size = response_range,
  lightgbm = lightgbm_equivalent(c("regression", "custom")),
  xgboost = xgboost_equivalent(c("reg:squarederror", "reg:linear", "reg:squaredlogerror", "binary:logitraw"))
)

define_family(
  "absolute",
  like = like_regression,
  predicts = "quantile",
  quantile_levels = function(response) rep(0.5, response$outputs),
  slopes_from = "squared",
  metrics = function(response) c("mae", "rmse", "pinball", ordering_metrics(response)),
  lightgbm = lightgbm_equivalent(c("regression_l1", "fair", "mape")),
  xgboost = xgboost_equivalent("reg:absoluteerror")
)

define_family(
  "huber",
  like = like_regression,
  options = list(delta = new_option(NULL, positive_numbers("a number above 0, or NULL", list(NULL)), fixed = TRUE)),
  count_parameters = function(response) response$outputs,
  parameter_option = "delta",
  parameter_label = "Delta",
  slopes_from = "squared",
  metrics = function(response) c("mae", "rmse", ordering_metrics(response)),
  gradient_size = response_range,
  lightgbm = lightgbm_equivalent("huber", delta = "alpha"),
  xgboost = xgboost_equivalent(
    "reg:pseudohubererror",
    read = function(name, stored) list(delta = stored$numbers("pseudo_huber_param", "huber_slope") %||% 1),
    write = function(options, parameters, response) {
      list(pseudo_huber_param = list(huber_slope = min(max(parameters[[1]], 1e-30), 1e30)))
    }
  )
)

check_probs <- function(value, name) {
  if (!is.numeric(value) || length(value) == 0 || !isTRUE(all(value > 0 & value < 1)) || anyDuplicated(value)) {
    abort(c("{.arg {name}} must be distinct numbers between 0 and 1.", x = "It is {describe(value)}."), "argument")
  }
  as.double(value)
}

percent_names <- function(probs) with_plain_numbers(names(stats::quantile(0, probs)))

define_family(
  "quantile",
  like = like_regression,
  options = list(probs = new_option(0.5, checked_by(check_probs), fixed = TRUE)),
  title = function(response) paste("regression at", toString(paste0(signif(100 * response$probs, 7), "%"), width = 60)),
  takes = "number",
  learn = function(y, options, classes) {
    outputs <- named_outputs(percent_names(options$probs))
    append(outputs, options["probs"], after = 1)
  },
  encode = function(y, response, threads) check_range(response_numbers(y, response, columns = 1), "y", "finite"),
  is_whole = function(response, options) {
    length(response$classes) == 0 &&
      length(response$probs) == response$outputs &&
      identical(response$probs, options$probs)
  },
  predicts = "quantile",
  quantile_levels = function(response) response$probs,
  slopes_from = "squared",
  metrics = function(response) c("pinball", if (response$outputs == 1) c("mae", "rmse"), ordering_metrics(response)),
  calibrations = function(response) "intervals",
  lightgbm = lightgbm_equivalent("quantile", probs = "alpha"),
  xgboost = xgboost_equivalent(
    "reg:quantileerror",
    read = function(name, stored) list(probs = stored$numbers("quantile_loss_param", "quantile_alpha") %||% NA),
    write = function(options, parameters, response) list(quantile_loss_param = list(quantile_alpha = I(options$probs)))
  )
)
