#' Print a model
#'
#' Says what was fitted, on how many rows, and how rows were held out. It shows any parameters that the objective fitted
#' besides the trees, and any calibration.
#'
#' The metrics are those of the model's last round. In automatic mode the model is refitted on all the rows, so they are
#' an estimate from the search. None is shown if that round was not evaluated, or if [hb_calibrate()] has changed the
#' predictions since.
#' @param x A model from [histboost()].
#' @param ... Ignored.
#' @returns `x`, invisibly.
#' @examples
#' print(histboost(mpg ~ ., mtcars, trees = 20, validation = 0.25))
#' @export
print.histboost <- function(x, ...) {
  fit <- check_model(x, "x")
  writeLines(c(
    paste0("histboost model: ", family_of(fit$response)$title(fit$response), " (", fit$response$objective, ")"),
    paste0(describe_rounds(fit$settings), if (isTRUE(fit$training$timed_out)) ", cut short by time_limit"),
    describe_choice(fit$training),
    describe_rows(fit),
    describe_parameters(fit),
    describe_calibration(fit),
    describe_metrics(fit)
  ))
  invisible(x)
}

describe_choice <- function(training) {
  holdout <- training$holdout
  if (isTRUE(training$automatic)) {
    paste(
      "Settings chosen automatically,",
      if (is.null(holdout)) "with no rows held out" else paste("on", describe_held_out(holdout))
    )
  } else if (!is.null(holdout)) {
    paste("Validated on", describe_held_out(holdout))
  }
}

describe_held_out <- function(holdout) {
  how <- c(row = "at random", query = "as whole queries", group = "as whole groups", time = "by time")
  if (holdout$by == "data") {
    cli::pluralize("{holdout$rows} row{?s} of validation data")
  } else if (holdout$folds > 1) {
    paste(holdout$folds, "folds held out", how[[holdout$by]])
  } else {
    paste(cli::pluralize("{holdout$rows} row{?s} held out"), how[[holdout$by]])
  }
}

describe_rows <- function(fit) {
  features <- cli::pluralize("{length(fit$features$name)} feature{?s}")
  if (is_imported(fit)) {
    return(paste("Read from", fit$device, "with", features))
  }
  derived <- sum(!are_hidden(fit$features$derived))
  paste0(
    cli::pluralize("Trained on {fit$device} with {fit$rows} row{?s} and "),
    features,
    if (derived > 0) paste(", from which", derived, "more", ngettext(derived, "was", "were"), "derived"),
    if (isTRUE(fit$training$refitted)) ", held-out rows included"
  )
}

describe_parameters <- function(fit) {
  values <- parameters_at(fit$response, fit$settings$trees)
  label <- family_of(fit$response)$parameter_label
  dispersion <- fit$response[["dispersion"]]
  c(
    if (!is.null(values) && !is.null(label)) paste0(label, ": ", toString(signif(values, 4), width = 80)),
    if (!is.null(dispersion)) paste("Dispersion on held-out rows:", signif(dispersion, 4)),
    describe_slopes(fit$features)
  )
}

describe_slopes <- function(features) {
  linear <- features[["linear"]]
  if (!is.null(linear)) {
    slopes <- apply(signif(linear$slopes, 4), 1, paste, collapse = " and ")
    paste("Linear terms:", toString(paste(features$name[linear$columns + 1], slopes), width = 100))
  }
}

# A model that was calibrated before it kept a record of that shows only its intervals.
describe_calibration <- function(fit) {
  steps <- fit$calibration$steps %||% if (!is.null(fit$response$scores)) "intervals"
  rows <- fit$calibration$rows %||% NROW(fit$response$scores)
  if (length(steps) > 0) paste0("Calibrated on ", rows, ngettext(rows, " row: ", " rows: "), toString(steps))
}

describe_metrics <- function(fit) {
  last <- final_metrics(fit)
  if (nrow(last) == 0) {
    missing <- if (nrow(fit$history) == 0) {
      "No validation data were used"
    } else {
      "No metric was recorded for this model as it is"
    }
    return(paste0(missing, ": see hb_evaluate()"))
  }
  paste0(
    ifelse(last$set == "train", "Training ", "Validation "),
    last$metric,
    ": ",
    signif(last$value, 4),
    if (isTRUE(fit$training$refitted)) " (estimated in the search)",
    describe_scoring(click_scoring_of(fit), " (", ")")
  )
}

# How the metrics of a fit on clicks were computed. An older model does not record it, and its validation data may have
# had positions or not.
click_scoring_of <- function(fit) {
  by_position <- if (identical(fit$training$holdout$by, "data")) "none" else family_of(fit$response)$position_as
  fit$training$clicks %||% if (!is.null(fit$position_bias) && is.null(fit$position_bias$lower)) by_position
}

describe_scoring <- function(scoring, before = "", after = "") {
  texts <- c(
    offset = "of clicks, with the position's bias added to the scores",
    gain = "of clicks, divided by the position's bias",
    propensity = "of clicks, weighted by inverse propensity and self-normalised",
    none = "with the position's bias if the validation data had positions"
  )
  if (!is.null(scoring)) paste0(before, texts[[scoring]], after)
}

describe_rounds <- function(settings) {
  size <- if (is.null(settings$leaves)) paste("depth", settings$depth) else paste("up to", settings$leaves, "leaves")
  rate <- if (!is.null(settings$learning_rate)) paste(", learning rate", signif(settings$learning_rate, 3))
  paste0(
    cli::pluralize("{settings$trees} round{?s} of "),
    size,
    rate,
    if (isFALSE(settings$interactions)) ", additive",
    if (isTRUE(settings$vector_leaves)) ", vector leaves",
    if (isTRUE(settings$bags > 1)) paste(", in each of", settings$bags, "bags")
  )
}

# The history's rows for the model as it is. Of calibrations, only intervals leave its predictions alone.
final_metrics <- function(fit) {
  is_unchanged <- all(fit$calibration$steps == "intervals")
  fit$history[fit$history$round == fit$settings$trees & is_unchanged, ]
}
