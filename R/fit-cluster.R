# The variant of a fit that runs in several processes. See fit-variants.R.
#
# Each process holds only its own rows, and a split numbers those. A decision about all the rows is made from totals or
# extremes over the processes, so that it is the one that a single process would make.
#
# Every process must make the same collective calls in the same order. So such a call must not be conditional on a
# process's own rows or clock, nor be in code that only the first runs, such as the saving of a checkpoint.

#' @export
complete_request.hb_distributed <- function(request) {
  cluster <- request$cluster
  x <- request$inputs$x
  check_alike(cluster, list(checkpoint = is.null(request$checkpoint), x = c(is_batched(x), inherits(x, "hb_data"))))
  completed <- NextMethod()
  if (request$seed_is_drawn) {
    completed$settings$seed <- gather(cluster, completed$settings$seed)[[1]]
  }
  check_alike(cluster, comparable(completed$settings))
  completed$threads <- request$threads %||% default_threads(cluster$sharing_cores)
  completed$verbose <- request$verbose && is_first(cluster)
  completed
}

# The processes on a machine are assigned its GPUs round-robin.
#' @export
choose_place.hb_distributed <- function(request, cost, home = NULL) {
  where <- choose_device(requested_device(request), request$threads, cost, home, turn = request$cluster$rank_on_host)
  c(where, list(shared = TRUE))
}

#' @export
keep_usable_rows.hb_distributed <- function(fit, set, name) {
  if (!is.null(set$recipe)) {
    set$recipe <- agreed_recipe(fit$cluster, set$recipe, set$table$rows)
  }
  sharded_rows(set, name, fit$cluster)
}

#' @export
read_response.hb_distributed <- function(request, set) {
  response <- NextMethod()
  obstacle <- family_of(response)$cluster_obstacle
  if (!is.null(obstacle)) {
    refusal <- "The {.val {response$objective}} objective cannot be divided among processes, since {obstacle[[1]]}."
    abort(c(refusal, obstacle[-1]), "cluster")
  }
  response
}

# The features of `init` are the same in every process already.
#' @export
choose_features.hb_distributed <- function(request, table) {
  features <- NextMethod()
  if (!is.null(request$init)) {
    return(features)
  }
  agree_on_features(request$cluster, features, blank_columns(table), request$inputs$name)
}

#' @export
complete_problem.hb_distributed <- function(problem, validation) {
  form <- if (is.numeric(validation)) validation else is.null(validation)
  check_alike(problem$cluster, c(comparable_arguments(problem), list(validation = form)))
  check_alike(problem$cluster, list(init = deep_checksum(problem$init$recipe)))
  completed <- NextMethod()
  limit_waiting(problem$cluster, "boosting")
  completed
}

# Every process calls a user's function on the same rows, so all must get the same `result`. Equal code does not ensure
# that, since the function may use other variables.
agreed_result <- function(cluster, result, argument) {
  checksums <- gather_numbers(cluster, engine_checksum(result))
  rank <- which(checksums != checksums[[1]])[1] - 1
  if (!is.na(rank)) {
    abort_unlike_processes(
      "{.arg {argument}} must be the same in every process.",
      "The function gives different values for the same rows in the ranks 0 and {rank}.",
      "Give the variables that it uses the same values in each, and the same {.fn set.seed} if it is random."
    )
  }
  result
}

#' @export
seconds_left.hb_distributed <- function(problem, deadline = problem$deadline) {
  min(gather_numbers(problem$cluster, deadline - seconds_now()))
}

# A metric that R computes is given all the rows, in every process.
#' @export
engine_inputs.hb_distributed <- function(problem, plan, watch) {
  inputs <- NextMethod()
  for_all_rows <- function(fun) {
    if (!is.null(fun)) {
      function(margins, parameters) {
        value <- fun(all_rows(margins, watch$shard, problem$response$outputs), parameters)
        agreed_result(problem$cluster, nan_to_na(value), "metrics")
      }
    }
  }
  if (!is.null(watch)) {
    inputs$watched$metrics$custom <- lapply(inputs$watched$metrics$custom, for_all_rows)
  }
  inputs
}

# An objective that R computes is also given all the rows.
#' @export
engine_settings.hb_distributed <- function(problem, plan) {
  settings <- NextMethod()
  shard <- problem$binned$shard
  differentiate <- settings$options$differentiate
  if (!is.null(differentiate)) {
    settings$options$differentiate <- function(margins, weights, is_trial) {
      found <- differentiate(all_rows(margins, shard, problem$response$outputs), all_rows(weights, shard), is_trial)
      lapply(agreed_result(problem$cluster, found, "objective"), own_rows, shard)
    }
  }
  settings
}

#' @export
read_folds.hb_distributed <- function(problem, folds) {
  cluster <- problem$cluster
  if (!is.atomic(folds)) {
    abort("With a {.arg cluster}, {.arg folds} must be a count or a label for each row.", "folds")
  }
  # A process with one row has one label, which looks like a count.
  is_count <- all(gather_numbers(cluster, is_number(folds)))
  check_alike(cluster, list(folds = if (is_count) as.double(folds)))
  if (is_count) {
    return(counted_folds(problem, folds))
  }
  given_folds(agreed_values(cluster, folds, "folds", rows_before_dropping(problem$binned)), problem$binned)
}

# Each process has only its own held-out rows, which would calibrate its model differently from the others'.
#' @export
kept_for_calibration.hb_distributed <- function(problem, plan, grown) NULL
