#' Renew a model's leaves
#'
#' Keeps every split, and fits the baseline and the leaves again on other rows, round by round, with the model's own
#' objective and settings. That is faster than a new fit, and suits data whose levels drift while their patterns stay.
#'
#' All the rows are used in every round, whatever `row_sample` was. A leaf that no row reaches takes its parent's value.
#' Any thresholds, scale or baseline hazard are renewed too, but not the slopes of `linear`. The model's history,
#' intervals and dispersion are dropped. The work is
#' done on the CPU.
#'
#' Means of levels and linear scores are not learnt again. They make the refit overconfident on rows that they were
#' learnt from, so give such a model new rows.
#' @inheritParams hb_evaluate
#' @param keep The share of each old value that stays, from 0 to 1.
#' @param position,propensity For a ranker of clicks, as in [histboost()]. A `position` has the bias that the model
#'   estimated. A formula fit finds either in `newdata`.
#' @param settings Tuning arguments to use in place of the model's, such as `list(l2 = 10)`. A model from another
#'   package needs its `learning_rate` here, and has the defaults of [histboost()] for the rest.
#' @returns The model, with new values.
#' @examples
#' fit <- histboost(stations ~ ., quakes[1:500, ], trees = 50, depth = 3)
#' later <- transform(quakes[501:1000, ], stations = 1.5 * stations)
#' c(before = hb_evaluate(fit, later), after = hb_evaluate(hb_refit(fit, later), later))
#' @export
hb_refit <- function(
  fit,
  newdata,
  y = NULL,
  ...,
  keep = 0,
  query = NULL,
  weights = NULL,
  offset = NULL,
  position = NULL,
  propensity = NULL,
  settings = NULL,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  strata = NULL
) {
  check_dots_empty(...)
  require_argument(missing(fit), "fit")
  require_argument(missing(newdata), "newdata")
  wrapper <- fit
  newdata <- inner_rows(fit, newdata)
  fit <- check_model(fit, "fit")
  keep <- check_number(keep, "keep", "from 0 to 1", function(x) x >= 0 && x <= 1)
  check_device(device)
  settings <- refit_leaf_settings(fit, settings)
  given <- rlang::enquos(
    y = y,
    query = query,
    weights = weights,
    offset = offset,
    position = position,
    propensity = propensity,
    strata = strata
  )
  for (name in intersect(c("position", "propensity"), names(drop_nulls(fit$recipe$row_arguments)))) {
    kept <- fit$recipe$row_arguments[[name]]
    if (rlang::quo_is_null(given[[name]])) given[[name]] <- rlang::new_quosure(kept$expression, kept_environment(kept))
  }
  set <- evaluation_rows(fit, newdata, given, !missing(weights), needs_query(settings$objective))
  response <- without_calibration(fit$response)
  problem <- list(
    settings = settings,
    response = response,
    targets = refit_targets(fit, set, settings),
    constraints = widen_constraints(
      list(constraints = engine_constraints(settings, fit$features), binned = fit),
      fit$features$derived
    ),
    start = new_run(),
    threads = check_threads(threads),
    binned = list(source = set$source, where = choose_device("cpu", threads, NULL))
  )
  of_rows <- problem
  linear <- linear_offset(fit$features[["linear"]], set$source, problem$binned$where)
  problem$targets["offset"] <- list(add_offsets(problem$targets$offset, linear))
  renewed <- engine(engine_renew_leaves(
    fit$forest,
    as.double(fit$response$parameters),
    set$source,
    problem$targets,
    engine_settings(problem, new_plan(settings, fit$settings$trees, Inf)),
    keep,
    problem$threads
  ))
  if (!is.null(response$parameters)) {
    response$parameters[] <- renewed$parameters
  }
  if (family_of(response)$has_hazard && keep < 1) {
    require_same_strata(set[["strata"]], response)
    response$hazard <- baseline_hazard(problem, new_run(forest = renewed$forest))
  }
  fit[c("calibration", "training")] <- NULL
  rows <- if (is_imported(fit)) fit$rows else set$table$rows
  fit <- revise_model(fit, forest = renewed$forest, response = response, history = new_history(), rows = rows)
  with_inner_model(wrapper, with_volumes(fit, of_rows))
}

# The baseline hazards come from the new rows alone.
require_same_strata <- function(strata, response) {
  known_strata(strata, response)
  lacking <- setdiff(response$strata, strata)
  if (length(lacking) > 0) {
    abort(c("{.arg newdata} lacks the strat{?um/a} {.val {lacking}}.", i = "Give rows of every stratum."), "no_rows")
  }
}

leaf_settings <- c("learning_rate", "l2", "l1", "max_step", "smoothing", "class_weights", "monotone")

refit_leaf_settings <- function(fit, given) {
  check_settings_list(given)
  other <- setdiff(names(given), leaf_settings)
  if (length(other) > 0) {
    abort(c("{.arg {other}} cannot change while the splits stay.", i = "Only {.arg {leaf_settings}} can."), "argument")
  }
  if (is.null(given$learning_rate %||% fit$settings$learning_rate)) {
    abort(
      c(
        "A model from {fit$device} does not record its learning rate.",
        i = "Give {.code settings = list(learning_rate = )}."
      ),
      "argument"
    )
  }
  own <- c(Map(check_tuning, given, names(given)), fit$settings, list(seed = 0))
  replace(default_settings, unique(names(own)), own[unique(names(own))])
}

refit_targets <- function(fit, set, settings) {
  gain <- objective_options(settings$objective)[["gain"]] %||% "exponential"
  targets <- as_targets(set, fit$response, needs_query(settings$objective), gain)
  check_gradient_range(targets, settings$objective)
  refuse_both_biases(set$position, set$propensity)
  if (is.null(set$position) != is.null(fit$position_bias)) {
    abort("{.arg position} must be given if the model was fitted with it, and only then.", "argument")
  }
  if (!is.null(set$position)) {
    check_clicks(targets$labels, "position")
    targets <- with_bias(targets, set$position, fit$position_bias, fit$response)
  }
  if (!is.null(set$propensity)) {
    least <- fit$arguments$values$least_propensity
    targets$weights <- (targets$weights %||% 1) * click_weights(targets$labels, set$propensity, least)
  }
  if (!is.null(settings$class_weights)) {
    targets <- with_class_weights(targets, weights_of_classes(settings$class_weights, fit$response, targets))
  }
  if (!is.null(targets$query)) {
    targets$unit_of_row <- numbered(targets$query)
  }
  targets
}
