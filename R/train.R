# Running the boosting loop: what is evaluated along the way, and for how many rounds.

# Judged queries are few and noisy, so many small steps on varied samples do best. Their metric wanders for long before
# it peaks, and an early peak is more often luck than overfitting.
ranking_settings <- function(rows, columns) {
  list(
    learning_rate = 0.04,
    depth = as.integer(min(max(round(log2(rows) / 2) - 2, 4), 8)),
    row_sample = 0.5,
    column_sample = min(max(12 / columns, 0.3), 1)
  )
}

automatic <- list(
  ranking_patience = 150L,
  least_ranking_rounds = 300L,
  most_rounds = 5000L,
  patience = 50L,
  fallback_rounds = 100L,
  folds = 5L,
  rows_for_one_fold = 20000
)

# Gives the model that a job from with_job() describes.
train <- function(job, validation, patience) {
  watch <- read_validation(validation, job)
  trees <- job$settings$trees
  if (is.null(trees)) {
    return(boost_automatically(job, watch, patience))
  }
  if (is.null(watch) && !is.null(patience)) {
    abort(
      c(
        "{.arg patience} needs rows to judge each round on.",
        i = "Give {.arg validation} too, or leave out {.arg trees}."
      ),
      "argument"
    )
  }
  boost(job, trees, watch %||% if (job$has_metrics) watch_training(job), patience)
}

earlier_rounds <- function(job) job$init$settings$trees %||% 0L

seconds_now <- function() proc.time()[["elapsed"]]

seconds_left <- function(job) job$deadline - seconds_now()

boost_automatically <- function(job, watch, patience) {
  least_rounds <- if (is.null(patience)) job$least_rounds
  patience <- patience %||% job$patience
  if (!is.null(watch$source)) {
    return(boost(job, automatic$most_rounds, watch, patience))
  }
  watches <- if (is.null(watch)) automatic_watches(job) else list(watch)
  if (length(watches) == 0) {
    return(boost(job, least_rounds %||% automatic$fallback_rounds))
  }
  # The folds and the final fit share the time equally.
  trial <- replace(job, "deadline", seconds_now() + seconds_left(job) * length(watches) / (length(watches) + 1))
  trial <- boost_folds(trial, automatic$most_rounds, watches, patience)
  model <- boost(job, max(trial$rounds - earlier_rounds(job), least_rounds))
  model$history <- whole_history(job, trial$history, "validation")
  model
}

# What the engine needs for one fit: its `targets` and the `watched` rows; and the `bias` of positions that it uses.
prepare_fit <- function(job, watch) {
  targets <- job$targets
  # Held-out rows stay in the binned data, with no weight, so nothing is binned twice.
  split <- watch$split
  if (!is.null(split)) {
    copies <- if (is.null(split$train)) {
      replace(rep(1, job$binned$rows), split$test, 0)
    } else {
      tabulate(split$train, job$binned$rows)
    }
    targets$weights <- (targets$weights %||% 1) * copies
    if (!is.null(split$train) && !is.null(targets$query)) check_query_weights(targets$weights, targets$query)
  }
  bias <- if (!is.null(job$binned$position)) job$init$position_bias %||% estimate_bias(job, targets)
  targets <- with_bias(targets, job$binned$position, bias, job)
  targets$starts <- starting_margins(job, job$source, targets)
  if (!is.null(watch$source)) {
    watch$targets <- with_bias(watch$targets, watch$position, bias, job, "validation$position")
    watch$targets$starts <- starting_margins(job, watch$source, watch$targets)
  }
  if (!is.null(watch) && is.null(watch$source)) {
    watch$targets <- with_bias(watch$targets, job$binned$position[split$test %||% TRUE], bias, job)
  }
  watched <- if (!is.null(watch)) {
    list(
      targets = watch$targets,
      source = watch$source,
      rows = if (!is.null(split)) split$test - 1L,
      metrics = job$metrics
    )
  }
  list(targets = targets, watched = watched, bias = bias)
}

engine_settings <- function(job, rounds, patience) {
  replace(job$settings, c("trees", "patience", "seconds"), list(rounds, patience %||% 0L, seconds_left(job)))
}

boost <- function(job, rounds, watch = NULL, patience = NULL) {
  fit <- prepare_fit(job, watch)
  report <- if (job$verbose) progress_reporter(rounds, job$metrics$name[[1]], environment())
  finish <- function(run) finish_model(job, run, watch$set, fit$bias)
  salvage <- function(run) interrupted$model <- finish(run)
  settings <- engine_settings(job, rounds, patience)
  finish(engine(engine_boost(
    job$binned$pointer,
    fit$targets,
    settings,
    fit$watched,
    job$threads,
    report,
    job$init$forest,
    salvage
  )))
}

# Gives the `rounds` to keep, the folds' mean `history`, and each fold's held-out `margins`, less any position's bias.
boost_folds <- function(job, rounds, watches, patience, workspaces = 1L) {
  folds <- lapply(watches, prepare_fit, job = job)
  report <- if (job$verbose) progress_reporter(rounds, job$metrics$name[[1]], environment())
  salvage <- function(run) interrupted$model <- finish_model(job, run, NULL, folds[[1]]$bias)
  settings <- engine_settings(job, rounds, patience)
  run <- engine(engine_cross_validate(
    job$binned$pointer,
    folds,
    workspaces,
    settings,
    job$threads,
    report,
    job$init$forest,
    salvage
  ))
  run$margins <- Map(
    function(margins, fold, watch) {
      margins - (with_bias(list(), job$binned$position[watch$split$test], fold$bias, job)$offset %||% 0)
    },
    run$margins,
    folds,
    watches
  )
  run
}

finish_model <- function(job, run, set, bias) {
  model <- job$model
  model$settings$trees <- run$rounds
  model$history <- whole_history(job, run$history, set)
  model$forest <- run$forest
  model$position_bias <- bias
  model$checksum <- model_checksum(model)
  structure(model, class = "histboost")
}

# `values` has each metric in turn for each round that was added.
whole_history <- function(job, values, set) {
  names <- job$metrics$name
  evaluated <- length(values) / length(names)
  added <- list(
    round = rep(earlier_rounds(job) + seq_len(evaluated), each = length(names)),
    set = rep(set %||% "", length(values)),
    metric = rep(names, evaluated),
    value = nan_to_na(values)
  )
  before <- job$init$history
  list2DF(if (is.null(before)) added else Map(c, before[before$round <= earlier_rounds(job), ], added))
}

# The bar closes when `frame` ends.
progress_reporter <- function(rounds, metric, frame) {
  bar <- cli::cli_progress_bar("Boosting", total = rounds, .envir = frame)
  function(round, values) {
    status <- if (length(values) > 0) paste(metric, format(values[[1]], digits = 4))
    cli::cli_progress_update(set = round, status = status, id = bar, .envir = frame)
  }
}
