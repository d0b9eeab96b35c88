# The variant of a fit that is saved as it grows, and resumed from the file. See fit-variants.R.
#
# A fit is a series of stages, each of which is one run of the engine. The same call always runs the same stages. The
# file holds the latest model, whose field `checkpoint` has each stage's `models` (one for each fold) at its best round.
# A resumed fit skips the boosting of the finished stages, and continues the last stage as it would continue `init`.

checkpointing <- new.env(parent = emptyenv())
checkpointing$least_seconds <- 1

#' @export
complete_request.hb_checkpointed <- function(request) {
  completed <- NextMethod()
  completed$checkpoint <- open_checkpoint(request$checkpoint, request$cluster)
  if (request$seed_is_drawn) {
    completed$settings$seed <- completed$checkpoint$saved$settings$seed %||% request$settings$seed
  }
  completed
}

#' @export
train.hb_checkpointed <- function(problem) {
  checkpoint <- problem$checkpoint
  checkpoint$fingerprint <- problem_fingerprint(problem)
  checkpoint$functions <- function_checksums(problem)
  saved <- checkpoint$saved
  if (!is.null(saved)) {
    check_same_fit(problem, checkpoint)
  }
  has_finished <- !is.null(saved) && is.null(saved$checkpoint$stages)
  if (has_finished) {
    saved$checkpoint <- NULL
    return(saved)
  }
  if (checkpoint$writes) {
    check_writable(checkpoint$path, "checkpoint")
  }
  model <- NextMethod()
  was_cut_short <- seconds_left(problem) <= 0
  write_checkpoint(checkpoint, model, if (was_cut_short) checkpoint$stages)
  model
}

check_same_fit <- function(problem, checkpoint) {
  fault <- "was saved by a fit with other data or arguments"
  if (checkpoint$saved$checkpoint$fingerprint != checkpoint$fingerprint) {
    abort_checkpoint(checkpoint$path, fault)
  }
  difference <- finer_difference(problem, checkpoint$saved, checkpoint$functions)
  if (!is.null(difference)) {
    abort_checkpoint(checkpoint$path, fault, difference)
  }
}

# A later call goes on with a fit that ran out of time, so the settings must not depend on the limit.
#' @export
is_timed.hb_checkpointed <- function(problem) FALSE

#' @export
boost.hb_checkpointed <- function(problem, plan, ...) {
  stage <- next_stage(problem$checkpoint, plan_fingerprint(plan, only_watch(plan)$split, list(problem)))
  if (stage$has_ended) {
    return(run_of_model(stage$models[[1]]))
  }
  resumed <- if (is.null(stage$models)) problem else resumed_problem(problem, stage$models[[1]])
  plan$rounds <- plan$rounds - (resumed$start$rounds - problem$start$rounds)
  boost.default(resumed, plan, saver = stage_saver(problem$checkpoint, stage, function(added) NULL))
}

# A finished stage is run again for zero rounds, to recompute its held-out margins.
#' @export
boost_folds.hb_checkpointed <- function(problem, plan, folds, workspaces = 1L, ...) {
  stage <- next_stage(problem$checkpoint, plan_fingerprint(plan, plan_splits(plan), folds))
  if (!is.null(stage$models)) {
    folds <- Map(resumed_problem, folds, stage$models)
  }
  done <- folds[[1]]$start$rounds - problem$start$rounds
  plan$rounds <- if (stage$has_ended) 0L else plan$rounds - done
  earlier <- stage$history[if (stage$has_ended) TRUE else seq_len(done * length(problem$metrics$name))]
  saver <- stage_saver(problem$checkpoint, stage, function(added) c(earlier, added))
  grown <- boost_folds.default(problem, plan, folds, workspaces, saver = saver)
  replace(grown, "history", list(c(earlier, grown$history)))
}

# The problem of continuing a saved `model` exactly as if its fit had not stopped.
resumed_problem <- function(problem, model) {
  last <- model$history[model$history$round == model$settings$trees, ]
  start <- run_of_model(model)
  start$resumes <- TRUE
  start$last_values <- as.list(stats::setNames(last$value, last$metric))
  with_variants(replace(unclass(problem), c("init", "start"), list(model, start)), "hb_problem")
}

# The next stage: its number `at`, its `key`, whether it `has_ended`, and any `models` and `history` that the file has
# for it. The key identifies the stage's plan, because a time limit or another version may have run other stages.
next_stage <- function(checkpoint, key) {
  at <- checkpoint$at <- checkpoint$at + 1
  if (at <= length(checkpoint$stages) && checkpoint$stages[[at]]$key != key) {
    checkpoint$stages <- checkpoint$stages[seq_len(at - 1)]
    if (checkpoint$writes) {
      inform(c(
        "The search for settings has changed since {.file {checkpoint$path}} was saved.",
        i = "It starts again from step {at}."
      ))
    }
  }
  saved <- if (at <= length(checkpoint$stages)) checkpoint$stages[[at]]
  list(at = at, key = key, has_ended = at < length(checkpoint$stages), models = saved$models, history = saved$history)
}

# whole_history(added) returns the history to save with the models. The saver is NULL if this process does not save.
stage_saver <- function(checkpoint, stage, whole_history) {
  save <- function(models, added) {
    checkpoint$stages[[stage$at]] <- list(key = stage$key, models = models, history = whole_history(added))
    write_checkpoint(checkpoint, models[[1]], checkpoint$stages)
  }
  if (checkpoint$writes && !stage$has_ended) list(save = save, least_seconds = checkpointing$least_seconds)
}

# An environment with the `path`, what was `saved` there, and the stages so far. Only rank 0 touches the file.
open_checkpoint <- function(path, cluster) {
  writes <- is_first(cluster)
  saved <- gather(cluster, if (writes) read_checkpoint(path))[[1]]
  list2env(list(path = path, writes = writes, saved = saved, stages = saved$checkpoint$stages, at = 0))
}

read_checkpoint <- function(path) {
  is_special <- is_string(path) && file_kind(path) %in% c("pipe", "other")
  if (!is_string(path) || !nzchar(path) || dir.exists(path) || is_special || file.access(dirname(path), 2) != 0) {
    abort(
      c(
        "{.arg checkpoint} must be the path of a file in a folder that can be written.",
        x = "It is {describe(path)}.",
        i = if (is_special) "It cannot be a pipe or a device."
      ),
      "file"
    )
  }
  if (!file.exists(path) || file.size(path) == 0) {
    return(NULL)
  }
  saved <- tryCatch(readRDS(path), error = function(e) NULL, warning = function(w) NULL)
  if (!inherits(saved, "histboost") || !is.list(saved) || !is_number(saved$checkpoint$fingerprint)) {
    abort_checkpoint(path, "is not a checkpoint, or is damaged")
  }
  for (model in unlist(lapply(saved$checkpoint$stages, `[[`, "models"), recursive = FALSE)) {
    check_model(model, "checkpoint")
  }
  check_model(saved, "checkpoint")
}

abort_checkpoint <- function(path, fault, difference = NULL) {
  abort(
    c("{.file {path}} {fault}.", x = difference, i = "Give another {.arg checkpoint}, or delete it to start afresh."),
    "checkpoint"
  )
}

write_checkpoint <- function(checkpoint, model, stages) {
  if (!checkpoint$writes) {
    return(invisible())
  }
  model$checkpoint <- list(fingerprint = checkpoint$fingerprint, functions = checkpoint$functions, stages = stages)
  write_pieces(checkpoint$path, function(write) write(serialize(model, NULL)), durable = TRUE)
}
