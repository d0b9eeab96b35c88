# Choosing which derived predictors to keep, by pilot fits on folds of the training rows.
#
# The pilots have settings and a metric of their own. So the choice depends only on the rows, the seed, the constraints
# and the kinds, and a model's `settings` make it again.

pilot <- list(
  settings = list(
    learning_rate = 0.2,
    depth = 6L,
    row_sample = 0.8,
    node_sample = 0.6,
    split_points = 16,
    l2 = 1,
    smoothing = 10,
    min_leaf_weight = 0
  ),
  ranking_rate = 0.1,
  rounds = 300L,
  patience = 20L,
  tolerance = 2e-4,
  # Folds are added until they hold out this many rows.
  held_out_rows = 20000,
  folds = 5L,
  # A group is cut down to the candidates that the trees use most, and must then lower the loss.
  least_kept = 8,
  # The most cells that a group of candidates may add.
  cells = 1e8,
  expected_trials = 8
)

nothing_derived <- list(predictors = list(), timed_out = FALSE)

# The plan with the predictors that each of its models will derive, unless it has them already.
with_chosen_derived <- function(problem, plan) {
  if (is.null(plan$settings$derive) || !is.null(plan$derived)) {
    return(plan)
  }
  splits <- plan_splits(plan)
  plan$derived <- vector("list", length(splits))
  for (k in seq_along(splits)) {
    deadline <- deadline_for(problem, 1 / (length(splits) - k + 1) / 2)
    choice <- choose_derived(problem, plan$settings$derive, splits[[k]], deadline)
    plan$derived[k] <- list(choice$predictors)
    plan$timed_out <- plan$timed_out || choice$timed_out
  }
  plan
}

# The `predictors` of these `kinds` that help on the rows that the split trains on, and whether the choice `timed_out`.
choose_derived <- function(problem, kinds, split, deadline) UseMethod("choose_derived")

#' @export
choose_derived.default <- function(problem, kinds, split, deadline) {
  columns <- seq_along(problem$binned$features$name)
  problem$metrics <- pilot_metrics(problem)
  watches <- if (length(kinds) > 0 && length(candidate_groups(problem, kinds, columns)) > 0) {
    pilot_watches(problem, split)
  }
  if (length(watches) == 0) {
    return(nothing_derived)
  }
  run_pilot <- function(predictors, watches, ...) {
    derived <- rep(list(predictors), length(watches))
    run_trial(
      problem,
      new_plan(
        pilot_settings(problem),
        pilot$rounds,
        deadline,
        watches,
        pilot$patience,
        tolerance = pilot$tolerance,
        derived = derived,
        ...
      )
    )
  }
  kept <- list()
  best <- trial <- run_pilot(kept, watches)
  most_kept <- max(pilot$least_kept, min(length(columns), 32))
  for (group in candidate_groups(problem, kinds, by_gain(best$forest, columns))) {
    group <- utils::head(group, max(pilot$least_kept, pilot$cells / problem$binned$rows))
    if (length(group) > most_kept && !trial$timed_out) {
      trial <- run_pilot(c(kept, group), watches[length(watches)])
      before <- length(columns) + length(kept)
      group <- group[sort(utils::head(by_gain(trial$forest, before + seq_along(group)), most_kept)) - before]
    }
    if (trial$timed_out) {
      break
    }
    loss_to_beat <- loss_to_displace(best$loss, watches)
    trial <- run_pilot(c(kept, group), watches, loss_to_beat = loss_to_beat)
    if (!trial$timed_out && isTRUE(trial$loss < loss_to_beat)) {
      kept <- c(kept, group)
      best <- trial
    }
  }
  list(predictors = kept, timed_out = trial$timed_out)
}

# The `features`, which count from 1, in order of their total gain.
by_gain <- function(forest, features) {
  features[order(-group_totals(forest$gain, forest$feature + 1L, length(forest$levels))[features])]
}

# Only the caller knows what measures their own objective.
pilot_metrics <- function(problem) {
  is_custom <- !is.null(family_of(problem$response)$derivatives)
  if (is_custom) problem$metrics else model_metrics(NULL, problem$response, in_fit = TRUE)
}

pilot_settings <- function(problem) {
  settings <- c(pilot$settings, problem$settings[c("objective", "seed", "monotone", "interactions", "class_weights")])
  settings[c("l2", "smoothing")] <- lapply(settings[c("l2", "smoothing")], `*`, signif(mean_weight(problem), 2))
  settings$vector_leaves <- problem$response$outputs > 2
  if (family_of(problem$response)$ranks) {
    settings$learning_rate <- pilot$ranking_rate
  }
  with_needed_bags(replace(default_settings, names(settings), settings), problem$response)
}

# With `time`, each fold trains on earlier parts only, and the latest parts are tested.
pilot_watches <- function(problem, split) {
  part <- deal_parts(problem, split, pilot$folds, stream = 2)
  trained <- split$train %||% which(part > 0)
  count <- min(ceiling(pilot$held_out_rows / total_count(problem$cluster, sum(part > 0)) * pilot$folds), pilot$folds)
  splits <- lapply(utils::tail(seq_len(pilot$folds), count), function(k) {
    is_used <- if (is.null(problem$binned$time)) part[trained] != k else part[trained] < k
    list(test = which(part == k), train = trained[is_used])
  })
  is_usable <- function(split) has_rows(problem, split$test) && has_rows(problem, split$train)
  watches <- lapply(Filter(is_usable, splits), watch_split, problem)
  Filter(function(watch) can_evaluate_on(watch, problem), watches)
}
