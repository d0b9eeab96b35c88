# What a finished model learns once besides its trees: a dispersion from held-out rows, and an additive model's volumes.

# The mean squared Pearson residual. `targets` and `margins` have an element for each set of rows.
pooled_dispersion <- function(targets, margins, objective, response, cluster = NULL) {
  pooled <- lapply(c(labels = "labels", weights = "weights"), function(field) unlist(lapply(targets, `[[`, field)))
  metric <- list(measure = "dispersion", cutoff = Inf)
  objective <- engine_objective(objective, response)
  value <- engine(engine_evaluate(
    pooled,
    unlist(margins),
    objective,
    metric,
    plain_rules(),
    on_host(cluster)
  ))
  if (is.finite(value)) value
}

# Of a trial that has `grown` on folds, or NULL.
trial_dispersion <- function(problem, plan, grown) {
  if (has_dispersion(problem$response) && !is.null(grown$margins)) {
    margins <- Map(
      function(watch, k) fold_margins(problem, grown, k, watch$split),
      plan$watches,
      seq_along(plan$watches)
    )
    pooled_dispersion(
      lapply(plan$watches, `[[`, "targets"),
      margins,
      problem$settings$objective,
      problem$response,
      problem$cluster
    )
  }
}

with_dispersion <- function(model, problem, plan) {
  if (!has_dispersion(problem$response)) {
    return(model)
  }
  watch <- only_watch(plan)
  response <- model$response
  response$dispersion <- if (identical(watch$set, "validation")) {
    margins <- watched_margins(problem, model$forest, watch)
    pooled_dispersion(list(watch$targets), list(margins), problem$settings$objective, response, problem$cluster)
  } else {
    plan$search$dispersion
  }
  revise_model(model, response = response)
}

watched_margins <- function(problem, forest, watch) {
  if (is.null(watch$source)) {
    forest_margins(problem, forest, problem$binned$source, problem$targets)[watch$split$test]
  } else {
    forest_margins(problem, forest, watched_source(problem, watch), watched_targets(problem, watch))
  }
}

# A model that was continued may have trees with interactions from before.
with_volumes <- function(model, problem, split = NULL) {
  if (!isFALSE(model$settings$interactions) || !is_additive(with_level_sets(model)$forest)) {
    return(model)
  }
  binned <- problem$binned
  source <- replace(column_source(problem), "derived", list(model$features$derived))
  is_trained <- are_trained(own_count(binned), split)
  of_all <- function(values) gather_numbers(problem$cluster, values[is_trained])
  read <- function(j) of_all(engine(engine_read_columns(source, j, binned$where)))
  revise_model(model, volumes = feature_volumes(model, read, of_all(row_volumes(problem$targets, model$response))))
}
