# Running the engine's boosting loop, for one model or for folds.

# Gives a run. A `saver` has the function `save(models, history)`, and the `least_seconds` between its calls.
boost <- function(problem, plan, ...) UseMethod("boost")

#' @export
boost.default <- function(problem, plan, saver = NULL, ...) {
  inputs <- engine_inputs(problem, plan, only_watch(plan))
  observers <- observe(list(problem), list(plan), list(inputs), saver)
  settings <- engine_settings(problem, plan)
  grown <- engine(engine_boost(
    problem$binned$pointer,
    inputs$targets,
    settings,
    inputs$watched,
    problem$threads,
    observers,
    inputs$init
  ))
  extended_run(problem, grown, inputs)
}

# Grows a model for each of the plan's watches, in step. Together they may use the workspaces of so many fits. `folds`
# has each one's problem, and these may differ in their start and their derived predictors.
#
# Gives the `rounds` to keep, whether it `timed_out`, the folds' mean `history` and `start_values`, and the first fold's
# `forest`; and for each fold its held-out `margins`, their metrics' `values`, its `parameters` and its `position_bias`.
boost_folds <- function(problem, plan, folds, workspaces = 1L, ...) UseMethod("boost_folds")

#' @export
boost_folds.default <- function(problem, plan, folds, workspaces = 1L, saver = NULL, ...) {
  boost_abreast(problem, list(plan), folds, workspaces, saver)[[1]]
}

# Like `boost_folds()`, for several plans at once. Each gets the result that it would get alone. A GPU grows all their
# models abreast, which on small data takes little longer than one of them.
boost_abreast <- function(problem, plans, folds, workspaces = length(plans), saver = NULL) {
  contenders <- lapply(plans, function(plan) {
    list(
      folds = Map(function(fold, watch) engine_inputs(fold, plan, watch), folds, plan$watches),
      settings = engine_settings(folds[[1]], plan)
    )
  })
  first <- contenders[[1]]$folds
  observers <- observe(folds, plans, first, saver)
  grown <- engine(engine_cross_validate(problem$binned$pointer, contenders, workspaces, problem$threads, observers))
  Map(function(own, of) c(own, list(position_bias = lapply(of$folds, `[[`, "position_bias"))), grown, contenders)
}

# `problems` and `inputs` have an element for each fold. The models are those of the first plan.
observe <- function(problems, plans, inputs, saver) {
  as_model <- function(grown, k) {
    fitted_model(problems[[k]], plans[[1]], extended_run(problems[[k]], grown, inputs[[k]]))
  }
  engine_observers(
    report = progress_reporter(problems[[1]], plans),
    salvage = function(grown) interrupted$model <- as_model(grown, 1),
    save = if (!is.null(saver)) function(grown, history) saver$save(Map(as_model, grown, seq_along(grown)), history),
    least_seconds = saver$least_seconds %||% Inf
  )
}
