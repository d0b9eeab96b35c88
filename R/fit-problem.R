# A problem is everything that a fit learns from and is held to. It never changes once it is made.

# * `binned`, `response`, `targets`, `gain`: the training rows, and their response as the model and the engine see it.
# * `settings`, of which automatic mode may change those not `fixed`; and their `constraints` in the engine's terms.
# * `metrics`, whether the call `has_metrics` of its own, its `patience` and `effort`, and the `validation` watch or
#   NULL.
# * `start`: the run that boosting adds to, which is empty. See fit-run.R.
# * `arguments`: what update() will need.
# * `learnt_slopes`: a cache for fit-linear.R.
new_problem <- function(request, task, binned) {
  settings <- with_needed_bags(replace(request$settings, "objective", list(task$objective)), task$response)
  gain <- objective_options(task$objective)[["gain"]] %||% "exponential"
  fields <- list(
    binned = binned,
    response = task$response,
    settings = settings,
    fixed = request$fixed,
    constraints = engine_constraints(settings, binned$features),
    gain = gain,
    targets = as_targets(binned, task$response, needs_query(task$objective), gain, request$threads),
    metrics = task$metrics,
    has_metrics = !is.null(request$metrics),
    patience = if (!is.null(request$patience)) check_count(request$patience, "patience"),
    effort = request$effort,
    validation = NULL,
    start = new_run(),
    arguments = kept_arguments(request, binned),
    threads = request$threads,
    deadline = request$deadline,
    verbose = request$verbose,
    position = binned$position,
    propensity = binned$propensity,
    least_propensity = request$least_propensity,
    learnt_slopes = new.env(parent = emptyenv())
  )
  require_propensity(request$least_propensity, binned$propensity)
  problem <- with_variants(c(fields, variant_fields(request)), "hb_problem")
  in_kept_rows(binned$kept, complete_problem(problem, request$validation))
}

# Checks the problem, and reads the `validation` argument.
complete_problem <- function(problem, validation) UseMethod("complete_problem")

#' @export
complete_problem.default <- function(problem, validation) {
  check_ensemble(problem$settings, problem$response)
  require_inputs(problem, lapply(problem$settings$derive, function(kind) list(kind = kind)))
  linear_columns(problem)
  check_gradient_range(problem$targets, problem$settings$objective, problem$cluster)
  replace(problem, "validation", list(read_validation(problem, validation)))
}

check_ensemble <- function(settings, response) {
  if (settings$vector_leaves && has_spread(response)) {
    abort(c("{.arg vector_leaves} does not suit a mean and a spread.", i = "Leave it out."), "argument")
  }
  if (settings$vector_leaves && response$outputs == 1) {
    abort(
      c(
        "{.arg vector_leaves} is for several classes, quantiles or responses, and this model has one output.",
        i = "Leave it out."
      ),
      "argument"
    )
  }
}

# What update() needs of a call beyond the model's settings: the names of those `fixed` in automatic mode, the `trees`
# that patience may cut short, the plain `values` of other arguments, and the names of those that are `lost`.
kept_arguments <- function(request, binned) {
  given <- drop_nulls(unclass(request)[c("validation", "metrics", "patience", "effort", "least_propensity")])
  is_plain <- vapply(given, is.atomic, NA)
  row_values <- if (is.null(binned$recipe)) names(drop_nulls(unclass(binned)[row_argument_names]))
  trees <- request$settings$trees
  list(
    fixed = if (is_automatic(request)) setdiff(intersect(names(tuning), request$fixed), if (is.null(trees)) "trees"),
    trees = if (!is.null(request$patience)) trees,
    values = lapply(given[is_plain], as.vector),
    lost = c(names(given)[!is_plain], row_values)
  )
}

# `fit` is a request or a problem.
is_automatic <- function(fit) is.null(fit$settings$trees) || !is.null(fit$effort)

seconds_left <- function(problem, deadline = problem$deadline) UseMethod("seconds_left")

#' @export
seconds_left.default <- function(problem, deadline = problem$deadline) deadline - seconds_now()
