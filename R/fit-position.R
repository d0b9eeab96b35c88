# The variant of a fit that learns from clicks. See fit-variants.R.
#
# A row's chance of a click is taken to be its attractiveness times the bias of the position where it was shown. A first
# fit finds the biases. The ranker then has their logarithms as an offset, so its trees need not explain them.

#' @export
complete_problem.hb_clicks <- function(problem, validation) {
  if (!family_of(problem$response)$ranks) {
    abort(c("{.arg position} is only for ranking objectives.", i = "Give {.arg query}, or leave it out."), "argument")
  }
  check_clicks(problem$targets$labels, "position")
  if (length(distinct_across(problem$cluster, problem$position)) < 2) {
    abort(c("{.arg position} has a single value.", i = "Leave it out."), "value")
  }
  NextMethod()
}

#' @export
engine_inputs.hb_clicks <- function(problem, plan, watch) {
  inputs <- NextMethod()
  targets <- with_zero_weights(inputs$targets)
  bias <- if (problem$start$resumes) problem$start$position_bias else estimate_bias(problem, plan, targets)
  inputs$position_bias <- bias
  inputs$targets <- with_bias(targets, problem$position, bias, problem$response)
  shown <- watched_values(problem, watch, "position")
  if (!is.null(shown)) {
    inputs$watched$targets <- in_kept_rows(
      watch$kept,
      with_bias(inputs$watched$targets, shown, bias, problem$response, "validation$position")
    )
  }
  inputs
}

#' @export
train.hb_clicks <- function(problem) {
  model <- NextMethod()
  revise_model(model, position_bias = with_bias_intervals(problem, model$position_bias))
}

# Out-of-fold predictions leave the bias out, as predict() does.
#' @export
fold_margins.hb_clicks <- function(problem, grown, k, split) {
  margins <- NextMethod()
  offset <- with_bias(list(), problem$position[split$test], grown$position_bias[[k]], problem$response)$offset
  margins - (offset %||% 0)
}

with_bias <- function(targets, position, bias, response, name = "position") {
  of_rows <- bias_of_positions(position, bias, name)
  if (family_of(response)$position_as == "gain") {
    targets$gains <- targets$labels / of_rows$bias
  } else {
    targets$offset <- (targets$offset %||% 0) + of_rows$log_bias
  }
  targets
}
