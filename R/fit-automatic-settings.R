# The candidates that automatic mode and hb_tune() choose among. inst/bench/suite.R, accuracy.R and ranking.R measure
# them.
#
# A candidate is written for a small table with unit weights, and `suited_settings()` adapts it to the data. `columns`
# is the fraction of them that a node sees.

portfolio <- utils::read.table(
  header = TRUE,
  text = "
    depth  split_points  row_sample  columns  l2   smoothing
    5      8             0.7         0.6      2    20         # Most data.
    7      1             0.9         1        0.1  2          # Curved boundaries with little noise.
    3      3             0.7         0.4      2    40         # Smooth trends with much noise.
    7      Inf           0.9         0.6      0.1  3          # Sharp patterns.
    6      24            0.8         0.5      0.1  300        # Weak interactions among many rows.
    9      4             0.8         0.25     3    10         # Many columns that each tell a little.
  "
)

# An additive model has few, random thresholds in each tree, and averages bags. Both make its curves smooth, and the
# bags give their bands.
additive_portfolio <- utils::read.table(
  header = TRUE,
  text = "
    depth  split_points  row_sample  columns  l2  smoothing
    2      3             0.7         1        2   20
    1      1             0.7         1        2   0
    3      8             0.9         1        1   10
  "
)

additive_bags <- 10L

# The values from which further candidates are drawn.
candidate_ranges <- list(
  depth = 2:9,
  split_points = c(1, 2, 4, 8, 24, Inf),
  row_sample = c(0.5, 0.7, 0.9, 1),
  columns = c(0.2, 0.35, 0.5, 0.7, 1),
  l2 = c(0.03, 0.1, 1, 3, 10),
  smoothing = c(0, 3, 10, 30, 100, 300)
)

# With more outputs, a tree for each would take most of a search's time.
most_separate_outputs <- 30

# The settings of at most `count` candidates, the likeliest first. They differ in what the caller has not fixed.
candidate_settings <- function(problem, count, tries_vector_leaves = FALSE) {
  first <- if (isFALSE(problem$settings$interactions)) additive_portfolio else portfolio
  shapes <- rbind(first, drawn_shapes(2 * count, problem$settings$seed))
  if (isFALSE(problem$settings$interactions)) {
    shapes[c("depth", "split_points")] <- list(pmin(shapes$depth, 3), pmin(shapes$split_points, 8))
  }
  suited <- lapply(seq_len(nrow(shapes)), function(k) suited_settings(shapes[k, ], problem))
  outputs <- problem$response$outputs
  if (tries_vector_leaves && outputs > 2) {
    as_vectors <- seq_along(suited) > if (outputs > most_separate_outputs) 0 else nrow(first)
    suited[as_vectors] <- lapply(suited[as_vectors], c, vector_leaves = TRUE)
  }
  if (family_of(problem$response)$ranks) {
    suited <- c(list(ranking_settings(problem)), suited)
  }
  utils::head(unique(lapply(suited, with_free_settings, problem)), count)
}

# Each value of a range is used about equally often, and the ranges are shuffled apart: a Latin hypercube.
drawn_shapes <- function(count, seed) {
  shuffled <- function(values, stream) {
    places <- engine(engine_deal_rows(NULL, NULL, count, count, count, seed %% 2^52 + stream, count, on_host(NULL)))
    values[(unlist(places) - 1) %% length(values) + 1]
  }
  list2DF(Map(shuffled, candidate_ranges, seq_along(candidate_ranges)))
}

suited_settings <- function(shape, problem) {
  rows <- problem$binned$rows
  deeper <- if (isFALSE(problem$settings$interactions)) 0L else findInterval(rows, c(3e3, 3e4, 3e5))
  unit <- hessian_unit(problem)
  probs <- problem$response$probs
  # With many columns, sampling them by tree and not by node also saves building their histograms.
  by_tree <- length(problem$binned$features$name) > 100
  list(
    depth = shape$depth + deeper,
    split_points = shape$split_points * 2^max(deeper - 1, 0),
    row_sample = shape$row_sample,
    column_sample = if (by_tree) 0.6 * shape$columns else 1,
    node_sample = if (by_tree) 1 else shape$columns,
    l2 = shape$l2 * unit,
    smoothing = min(shape$smoothing, rows / 4) * unit,
    # To estimate a quantile, a leaf needs enough rows for one to lie beyond it.
    min_leaf_weight = if (is.null(probs)) 0 else unit * round(min(1 / min(probs, 1 - probs), rows / 10)),
    factor_splits = if (suits_held_out_splits(problem$binned)) "held_out" else "sorted"
  )
}

# Each fold bins the data again with the levels' statistics, and explanations list the levels of every split.
suits_held_out_splits <- function(binned) {
  levels <- level_counts(binned$features)
  any(has_many_levels(binned$features)) && max(levels) <= 1e4 && as.double(binned$rows) * length(levels) <= 2e7
}

# The problem's settings, with those of `chosen` that the caller has not fixed.
with_free_settings <- function(chosen, problem) {
  free <- setdiff(names(chosen), problem$fixed)
  replace(problem$settings, free, chosen[free])
}

# Ranking data have few queries and noisy labels, so a low learning rate with heavy sampling does best. A
# search among settings would mostly follow the noise, so spare time goes to bags of deeper and smoother trees.
ranking_settings <- function(problem, is_bagged = FALSE) {
  rows <- problem$binned$rows
  columns <- length(problem$binned$features$name)
  usual <- list(
    learning_rate = 0.04,
    depth = as.integer(min(max(round(log2(rows) / 2) - 2, 4), 8)),
    row_sample = 0.5,
    column_sample = min(max(12 / columns, 0.3), 1)
  )
  if (!is_bagged) {
    return(usual)
  }
  smoother <- list(split_points = 3 * 4^findInterval(rows, c(1e5, 1e6)), smoothing = 20 * hessian_unit(problem))
  c(replace(usual, "depth", usual$depth + 1L), smoother, bags = 5L)
}

# A typical row's hessian. Penalties are scaled by it, so that they do not depend on the units of weights or amounts.
hessian_unit <- function(problem) {
  unit <- mean_weight(problem)
  power <- variance_power(problem$settings$objective)
  if (!is.null(power)) {
    labels <- problem$targets$labels
    centre <- exact_mean(problem$cluster, labels)
    dispersion <- exact_mean(problem$cluster, (labels - centre)^2) / centre^power
    unit <- unit * if (dispersion > 0) dispersion else 1
  }
  signif(unit, 2)
}

mean_weight <- function(problem) {
  if (is.null(problem$targets$weights)) 1 else exact_mean(problem$cluster, problem$targets$weights)
}
