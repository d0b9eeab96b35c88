# The variant of a fit that learns from clicks with known propensities. See fit-variants.R.

#' @export
complete_problem.hb_propensities <- function(problem, validation) {
  refuse_both_biases(problem$position, problem$propensity)
  if (!family_of(problem$response)$ranks) {
    abort(c("{.arg propensity} is only for ranking objectives.", i = "Give {.arg query}, or leave it out."), "argument")
  }
  weights <- click_weights(problem$targets$labels, problem$propensity, problem$least_propensity)
  completed <- NextMethod()
  if (is.null(completed$validation$source) || !is.null(completed$validation$propensity)) {
    check_click_metrics(lapply(problem$metrics, `[`, nzchar(problem$metrics$measure)))
  }
  completed$targets$weights <- (problem$targets$weights %||% 1) * weights
  completed
}

#' @export
engine_inputs.hb_propensities <- function(problem, plan, watch) {
  inputs <- NextMethod()
  propensity <- watched_values(problem, watch, "propensity")
  if (!is.null(propensity)) {
    inputs$watched$targets <- in_kept_rows(
      watch$kept,
      with_propensities(inputs$watched$targets, propensity, problem$least_propensity, normalise = TRUE)
    )
  }
  inputs
}
