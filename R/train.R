# Running the boosting loop: what is evaluated along the way, and for how many rounds.

automatic <- list(most_rounds = 5000L, patience = 50L, fallback_rounds = 100L, folds = 5L, rows_for_one_fold = 20000)

# Completes `model` with its forest and history. `job` has the `binned` data, their `source` if it is at hand, a model to
# continue as `init`, the `deadline`, `threads` and `verbose`.
train <- function(model, job, validation, metrics, patience) {
  response <- model$response
  job$model <- model
  job$targets <- as_targets(job$binned, response, response$objective == "lambdarank")
  job$targets$starts <- starting_margins(job, job$source, job$targets)
  job$response <- response
  job$settings <- c(model$settings, outputs = response$outputs)
  job$metrics <- model_metrics(metrics, response)
  check_gradient_range(job$targets, response$objective)
  watch <- read_validation(validation, model, job)
  run <- if (is.null(model$settings$trees)) {
    boost_automatically(job, watch, patience %||% automatic$patience)
  } else if (!is.null(watch)) {
    boost(job, model$settings$trees, watch, patience)
  } else if (is.null(patience)) {
    boost(job, model$settings$trees, if (!is.null(metrics)) watch_training(job))
  } else {
    abort(
      c(
        "{.arg patience} needs rows to judge each round on.",
        i = "Give {.arg validation} too, or leave out {.arg trees}."
      ),
      "argument"
    )
  }
  finish_model(job, run)
}

finish_model <- function(job, run) {
  model <- job$model
  model$settings$trees <- run$rounds
  model$history <- run$history
  if (!is.null(job$init)) {
    before <- job$init$history
    model$history <- list2DF(Map(c, before[before$round <= earlier_rounds(job), ], run$history))
  }
  model$forest <- run$forest
  model$checksum <- model_checksum(model)
  structure(model, class = "histboost")
}

earlier_rounds <- function(job) job$init$settings$trees %||% 0L

seconds_now <- function() proc.time()[["elapsed"]]

boost_automatically <- function(job, watch, patience) {
  if (!is.null(watch$source)) {
    return(boost(job, automatic$most_rounds, watch, patience))
  }
  watches <- if (is.null(watch)) automatic_watches(job) else list(watch)
  if (length(watches) == 0) {
    return(boost(job, automatic$fallback_rounds))
  }
  trials <- lapply(seq_along(watches), function(k) {
    # The trials left and the final fit share the time left equally.
    job$deadline <- seconds_now() + (job$deadline - seconds_now()) / (length(watches) - k + 2)
    boost(job, automatic$most_rounds, watches[[k]], patience)[c("rounds", "history")]
  })
  run <- boost(job, round(mean(vapply(trials, `[[`, 0L, "rounds"))) - earlier_rounds(job))
  run$history <- mean_history(lapply(trials, `[[`, "history"))
  run
}

# Over the rounds that every trial reached.
mean_history <- function(histories) {
  shared <- seq_len(min(vapply(histories, nrow, 0L)))
  history <- histories[[1]][shared, ]
  history$value <- Reduce(`+`, lapply(histories, function(one) one$value[shared])) / length(histories)
  history
}

boost <- function(job, rounds, watch = NULL, patience = NULL) {
  job$settings$trees <- rounds
  # Held-out rows stay in the binned data, with no weight, so nothing is binned twice.
  if (!is.null(watch$rows)) {
    job$targets$weights <- replace(job$targets$weights %||% rep(1, job$binned$rows), watch$rows, 0)
  }
  watched <- if (!is.null(watch)) {
    list(
      targets = watch$targets,
      source = watch$source,
      rows = if (!is.null(watch$rows)) watch$rows - 1L,
      metrics = job$metrics,
      patience = patience %||% 0L
    )
  }
  report <- if (job$verbose) progress_reporter(rounds, job$metrics$name[[1]], environment())
  salvage <- function(run) interrupted$model <- finish_model(job, with_history(run, job, watch))
  job$settings$seconds <- job$deadline - seconds_now()
  run <- engine(engine_boost(
    job$binned$pointer,
    job$targets,
    job$settings,
    watched,
    job$threads,
    report,
    job$init$forest,
    salvage
  ))
  with_history(run, job, watch)
}

with_history <- function(run, job, watch) {
  names <- job$metrics$name
  evaluated <- length(run$history) / length(names)
  run$history <- list2DF(list(
    round = rep(earlier_rounds(job) + seq_len(evaluated), each = length(names)),
    set = rep(watch$set %||% "", length(run$history)),
    metric = rep(names, evaluated),
    value = nan_to_na(run$history)
  ))
  run
}

# The bar closes when `frame` ends.
progress_reporter <- function(rounds, metric, frame) {
  bar <- cli::cli_progress_bar("Boosting", total = rounds, .envir = frame)
  function(round, values) {
    status <- if (length(values) > 0) paste(metric, format(values[[1]], digits = 4))
    cli::cli_progress_update(set = round, status = status, id = bar, .envir = frame)
  }
}
