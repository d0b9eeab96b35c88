# Calibrating on the out-of-fold predictions of hb_cv().

# As scored_rows() gives them.
folded_rows <- function(fit, validated, given) {
  held_out <- validated[["held_out"]]
  check_folds_suit(fit, validated, given)
  join <- function(parts) do.call(bind_rows, parts)
  targets <- lapply(rlang::set_names(names(held_out$targets[[1]])), function(field) {
    join(lapply(held_out$targets, `[[`, field))
  })
  margins <- join(lapply(held_out$margins, matrix, ncol = fit$response$outputs))
  list(targets = targets, margins = margins - (targets$offset %||% 0))
}

check_folds_suit <- function(fit, validated, given) {
  held_out <- validated[["held_out"]]
  fields <- setdiff(names(held_out$response), "parameters")
  fault <- if (is.null(held_out)) {
    "It holds no responses, since it is of another objective, from a cluster, or from an earlier version."
  } else if (!identical(held_out$response[fields], fit$response[fields])) {
    "It has another objective or response."
  } else if (
    !setequal(held_out$columns, fit$features$name) || fit$has_offset == is.null(held_out$targets[[1]]$offset)
  ) {
    "It has other predictors, or another offset."
  } else if (!all(fit$calibration$steps == "intervals")) {
    "The model's predictions have been calibrated already."
  }
  if (!is.null(fault)) {
    abort(
      c(
        "This cross-validation cannot calibrate {.arg fit}.",
        x = fault,
        i = "Use one call's data and settings for both."
      ),
      "argument"
    )
  }
  unused <- names(Filter(Negate(rlang::quo_is_null), given[c("weights", "offset")]))
  if (length(unused) > 0) {
    abort("A cross-validation has its own {.arg {unused}}. Leave {?it/them} out.", "argument")
  }
  y <- rlang::eval_tidy(given$y)
  if (!is.null(y)) {
    check_same_response(y, validated)
  }
  compared <- setdiff(names(validated$settings), "seed")
  if (!identical(comparable(validated$settings[compared]), comparable(fit$settings[compared]))) {
    inform(c(
      "The folds had other settings than the model, so they may not show how it errs.",
      i = "Fit it with {.code settings = cv$settings}."
    ))
  }
}

check_same_response <- function(y, validated) {
  y <- as_response(as_values(y, "The response"), length(validated$fold))
  labels <- encode_response(pick_rows(y, !is.na(validated$fold)), validated$held_out$response)
  if (!setequal(labels, unlist(lapply(validated$held_out$targets, `[[`, "labels")))) {
    abort("{.arg y} is not the response of the cross-validation, which has its own. Leave it out.", "argument")
  }
}
