#' @include objective-regression.R objective-metrics.R
NULL

# An objective that the user writes as an R function.

# A trial is a step in the search for the best constant. If its derivatives are not finite, the result is NULL.
call_objective <- function(fun, y, link, query, is_trial = FALSE) {
  found <- attempt(
    if (takes_query(fun)) fun(y, link, query = query) else fun(y, link),
    "Calling `objective`",
    "objective"
  )
  found <- if (is.list(found)) list(gradient = found[["gradient"]], hessian = found[["hessian"]])
  if (
    is.null(found) ||
      !all(vapply(found, is.numeric, NA)) ||
      !all(lengths(found) == length(link) | c(FALSE, length(found$hessian) == 1))
  ) {
    abort(
      "{.arg objective} must give {.code list(gradient =, hessian =)}, each with {length(link)} number{?s}.",
      "objective"
    )
  }
  if (is_trial && !all(is.finite(found$gradient), is.finite(found$hessian))) {
    return(NULL)
  }
  list(
    gradient = check_range(as.double(found$gradient), "gradient", "finite, as given by `objective`"),
    hessian = check_range(
      as.double(found$hessian),
      "hessian",
      "finite and not negative, as given by `objective`",
      from = 0
    )
  )
}

as_links <- function(margins, outputs) if (outputs > 1) matrix(margins, ncol = outputs) else margins

# Wraps the user's function for the engine. Held-out rows have weight 0, and are not passed to it.
custom_derivatives <- function(options, targets, outputs) {
  force(targets)
  function(margins, weights, is_trial) {
    rows <- if (length(weights) > 0) weights > 0 else TRUE
    links <- pick_rows(as_links(margins, outputs), rows)
    found <- call_objective(options$fun, pick_rows(targets$labels, rows), links, targets$query[rows], is_trial)
    lapply(found, function(values) replace(numeric(length(margins)), rows, values))
  }
}

# The user supplies only derivatives, so the change in loss between rounds is integrated by the midpoint rule.
bind_loss_change <- function(options, targets, response, last_value) {
  change <- last_value %||% 0
  weights <- targets$weights %||% rep(1, NROW(targets$labels))
  last <- NULL
  function(margins, parameters) {
    if (!is.null(last)) {
      halfway <- as_links((last + margins) / 2, response$outputs)
      slope <- call_objective(options$fun, targets$labels, halfway, targets$query)$gradient
      change <<- change + sum(weights * slope * (margins - last)) / sum(weights)
    }
    last <<- margins
    change
  }
}


define_metric("loss_change", bind = bind_loss_change, only_in_fit = TRUE)

learn_custom <- function(y, options, classes) {
  if (is_censored(y)) {
    return(learn_times(y))
  }
  if (!is.factor(y) && !is.character(y)) {
    return(learn_numbers(y))
  }
  outputs <- named_outputs(if (length(check_classes(classes)) > 2) classes)
  append(outputs, list(coded_classes = classes), after = 1)
}

# Classes become 0 and 1, in a column for each class if there are more than two.
encode_custom <- function(y, response, threads) {
  if (is_censored(y)) {
    return(encode_times(y, response))
  }
  classes <- response$coded_classes
  if (is.null(classes)) {
    return(encode_numbers(y, response))
  }
  codes <- encode_classes(y, classes, seq_along(classes) - 1)
  if (length(classes) == 2) codes else as_named_columns(as.double(outer(codes, seq_along(classes) - 1, "==")), classes)
}

custom_metrics <- function(response) {
  if (isTRUE(response$is_times)) {
    return(c("loss_change", "concordance"))
  }
  c("loss_change", "rmse", "mae", if (response$outputs == 1) c("auc", "aucpr"), ordering_metrics(response))
}

check_objective_function <- function(value, name) check_user_function(value, "objective", "function(y, link)")

define_family(
  "custom",
  like = like_regression,
  options = list(fun = new_option(NULL, checked_by(check_objective_function))),
  title = function(response) "a loss of your own",
  takes = c("number", "numbers", "times"),
  learn = learn_custom,
  encode = encode_custom,
  predicts = "link",
  metrics = custom_metrics,
  calibrations = function(response) {
    if (response$outputs == 1 && is.null(response$coded_classes) && is.null(response$is_times)) "intervals"
  },
  derivatives = custom_derivatives,
  keep_options = function(options) list(fun = self_contained(options$fun)),
  xgboost = xgboost_stand_in("squared")
)
