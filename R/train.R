# Running the boosting loop: what is evaluated along the way, and for how many rounds.

automatic <- list(most_rounds = 5000L, patience = 50L, fallback_rounds = 100L, folds = 5L, rows_for_one_fold = 20000)

# Completes `model` with its forest and history.
train <- function(model, binned, validation, metrics, patience, threads, verbose) {
  response <- model$response
  job <- list(
    binned = binned,
    targets = as_targets(binned, response, response$objective == "lambdarank"),
    response = response,
    settings = c(model$settings, outputs = response$outputs),
    metrics = model_metrics(metrics, response),
    threads = threads,
    verbose = verbose
  )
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
  model$settings$trees <- run$rounds
  model$history <- run$history
  model$forest <- run$forest
  model
}

boost_automatically <- function(job, watch, patience) {
  if (!is.null(watch$source)) {
    return(boost(job, automatic$most_rounds, watch, patience))
  }
  watches <- if (is.null(watch)) automatic_watches(job) else list(watch)
  if (length(watches) == 0) {
    return(boost(job, automatic$fallback_rounds))
  }
  trials <- lapply(watches, function(watch) boost(job, automatic$most_rounds, watch, patience)[c("rounds", "history")])
  run <- boost(job, round(mean(vapply(trials, `[[`, 0L, "rounds"))))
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
  run <- engine(engine_boost(job$binned$pointer, job$targets, job$settings, watched, job$threads, report))
  names <- job$metrics$name
  evaluated <- length(run$history) / length(names)
  run$history <- list2DF(list(
    round = rep(seq_len(evaluated), each = length(names)),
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
