# The terms of an additive model, in which each tree splits on one feature.

is_additive <- function(forest) {
  splits <- which(forest$feature >= 0)
  all(forest$feature[splits] == forest$feature[forest$root[findInterval(splits - 1, forest$root)] + 1])
}

# Of a model or its plain trees: the used features, or the first if there are none.
explained_features <- function(trees) {
  used <- used_features(trees$forest, trees$features)
  if (length(used) == 0) 0L else used
}

# SHAP values for a matrix of the `used` features' values: an array of rows by those features by outputs.
shap_of_values <- function(forest, values, used, rounds, where) {
  forest$levels <- forest$levels[used + 1]
  forest$feature <- match(forest$feature, used, nomatch = 0L) - 1L
  shap <- engine(engine_shap(forest, matrix_source(values, forest$levels), rounds, FALSE, list(rows = 0), NULL, where))
  structure(array(shap, c(dim(values), length(forest$baseline))), baseline = attr(shap, "baseline"))
}

# The `features` and a `forest` of simple trees; the same trees `by_bag`, with outputs for each bag; and the features
# that are `used`, counted from 0.
additive_parts <- function(model, what) {
  trees <- with_level_sets(model)
  by_bag <- scalar_leaves(trees$forest)
  if (!is_additive(by_bag)) {
    abort(c("{what} an additive model.", i = "Refit with {.code interactions = FALSE}."), "argument")
  }
  list(
    features = trees$features,
    forest = mean_of_bags(by_bag),
    by_bag = by_bag[names(by_bag) != "bags"],
    used = explained_features(trees)
  )
}

# In an additive model a feature's SHAP value is its term, centred on its mean in training. Gives the `fit` as
# shap_of_values() does, and if wanted its `se.fit`.
additive_effects <- function(model, parts, values, where, rounds = model$settings$trees, has_errors = FALSE) {
  of_forest <- function(forest) shap_of_values(forest, values, parts$used, rounds, where)
  fit <- of_forest(parts$forest)
  list(fit = fit, se.fit = if (has_errors) array(spread_of_bags(c(of_forest(parts$by_bag)), model, identity), dim(fit)))
}

predict_terms <- function(model, source, wanted, where) {
  parts <- additive_parts(model, "Terms need")
  source$derived <- parts$features$derived
  values <- engine(engine_read_columns(source, parts$used, where))
  effects <- additive_effects(model, parts, values, where, wanted$rounds, wanted$has_errors)
  linear <- model$features[["linear"]]
  labels <- drop_nulls(list(shown_features(model$features)$name, output_names(model$response)))
  widen <- function(narrow) {
    whole <- array(0, c(nrow(values), length(labels[[1]]), model$response$outputs))
    whole[, parts$used + 1, ] <- narrow
    array(whole, c(nrow(values), lengths(labels)), c(list(NULL), labels))
  }
  fit <- widen(with_linear_effects(effects$fit, parts$used, linear, centred_columns(linear, source, where)))
  attr(fit, "constant") <- stats::setNames(attr(effects$fit, "baseline"), output_names(model$response))
  if (wanted$has_errors) list(fit = fit, se.fit = widen(effects$se.fit)) else fit
}

# The thresholds at which the forest splits a feature that counts from 0.
feature_breaks <- function(forest, feature) setdiff(sort(forest$threshold[forest$feature == feature]), -Inf)

# For each used feature of an additive model, the `range` of its finite values, and the `volume` of the rows in each of
# its levels or intervals, followed by that of its missing values. read(feature) gives its values.
feature_volumes <- function(model, read, volumes) {
  parts <- additive_parts(model, "Volumes need")
  shown <- shown_features(model$features)
  of_feature <- function(j) {
    values <- read(j)
    has_levels <- shown$kind[[j + 1]] %in% c("factor", "ordered")
    breaks <- if (has_levels) seq_along(shown$detail[[j + 1]])[-1] - 1 else feature_breaks(parts$forest, j)
    places <- replace(findInterval(values, breaks) + 1, is.na(values), length(breaks) + 2)
    finite <- values[is.finite(values)]
    # Rounding hides how the platform adds.
    volume <- signif(group_totals(volumes, places, length(breaks) + 2), 12)
    list(range = if (length(finite) > 0) range(finite) else c(0, 0), volume = volume)
  }
  stats::setNames(lapply(parts$used, of_feature), shown$name[parts$used + 1])
}

# What each row counts for in a tariff: its weight, times any exposure.
row_volumes <- function(targets, response) {
  (targets$weights %||% rep(1, NROW(targets$labels))) * exp(log_exposures(targets, response) %||% 0)
}
