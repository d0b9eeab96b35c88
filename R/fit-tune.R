#' Compare many settings
#'
#' Bins the data once, and cross-validates each candidate on the same folds. It serves every objective, and ranks the
#' candidates by the first metric. A GPU grows many of them at once, and gives the same results as the CPU.
#'
#' Unless `trees` is given, each candidate stops when `patience` rounds, by default 50 or for a ranker 150, have not
#' improved on its best. The candidates run in heats that double in size. One that gains too slowly on the best of the
#' earlier heats is stopped early, so put likely settings first in a `grid`.
#'
#' The best of many scores is optimistic. Judge the final model on other rows.
#' @inheritParams hb_cv
#' @param validation Rows to judge the candidates on in place of folds, as in [histboost()].
#' @param init A model that each candidate adds rounds to.
#' @param checkpoint,effort Must be `NULL`.
#' @param time_limit Seconds after which to return the candidates tried so far, with a warning.
#' @param cluster The result of [hb_mpi()], to use several processes.
#' @param grid A data frame with a row for each candidate and a column for each tuning argument that varies. `NA` leaves
#'   an argument as it is in the call. The candidates share `objective`, `bins`, `monotone`, `interactions`,
#'   `class_weights`, `derive`, `linear` and `seed`.
#' @param trials Without a `grid`, the number of candidates. The first few are those of automatic mode, and the rest are
#'   drawn by `seed` from ranges that suit the data. A tuning argument that the call gives is not varied.
#' @returns A list of class `hb_tune`, which [plot()][plot.hb_tune] draws:
#'   * `results`: a data frame with a row for each candidate, best first. It has the settings that vary, the number of
#'     `trees` kept, the folds' `mean` and its standard error `se`, and whether the candidate was `stopped` while it
#'     trailed another. Such a candidate might have done a little better with more rounds;
#'   * `settings`: the best candidate's, to pass to [histboost()];
#'   * `metric`, `device`, and the number of `folds`.
#' @examples
#' tuned <- hb_tune(mpg ~ ., mtcars, trials = 6, seed = 1, threads = 1)
#' tuned
#' fit <- histboost(mpg ~ ., mtcars, settings = tuned$settings)
#'
#' hb_tune(Species ~ ., iris, grid = expand.grid(depth = 1:2, l2 = c(1, 10)), seed = 1, threads = 1)$results
#' @include fit-cv.R
#' @export
hb_tune <- rlang::new_function(
  c(formals(hb_cv), list(grid = NULL, trials = 30)),
  quote({
    together(cluster, {
      check_dots_empty(...)
      given <- names(match.call())
      check_tune_call(given, checkpoint, effort, validation, grid)
      candidates <- if (is.null(grid)) check_count(trials, "trials") else read_grid(grid, given, !is.null(init))
      with_problem(read_call(environment()), function(problem) tune(problem, candidates, folds))
    })
  })
)

check_tune_call <- function(given, checkpoint, effort, validation, grid) {
  if (!is.null(checkpoint)) {
    abort("{.fn hb_tune} takes no {.arg checkpoint}, since it keeps no model. Leave it out.", "argument")
  }
  if (!is.null(effort)) {
    abort("{.fn hb_tune} takes no {.arg effort}. Give the number of {.arg trials} instead.", "argument")
  }
  if (!is.null(validation) && "folds" %in% given) {
    abort("{.arg validation} and {.arg folds} both say which rows to hold out. Give one.", "argument")
  }
  if (!is.null(grid) && "trials" %in% given) {
    abort("{.arg grid} and {.arg trials} both say which candidates to try. Give one.", "argument")
  }
}

# `candidates` is their number, or a list of the settings that each one changes.
tune <- function(problem, candidates, folds) {
  watches <- if (is.null(problem$validation)) {
    lapply(read_folds(problem, folds), watch_split, problem)
  } else {
    require_defined_metric(problem, problem$validation)
    list(problem$validation)
  }
  settings <- if (is.list(candidates)) {
    lapply(candidates, grid_settings, problem)
  } else {
    tuning_candidates(problem, candidates)
  }
  pilots <- expected_trials(problem, length(watches), is_searched = FALSE)
  problem <- with_progress(problem, length(settings) + pilots, has_final_fit = FALSE)
  shared <- with_chosen_derived(problem, new_plan(problem$settings, NULL, problem$deadline, watches))
  plans <- lapply(settings, candidate_plan, shared, problem)
  trials <- race(problem, plans)
  if (shared$timed_out || is_out_of_time(problem, trials)) {
    warn(
      c(
        "{.arg time_limit} stopped the search in candidate {length(trials)} of {length(plans)}.",
        i = "Allow more time, or try fewer candidates."
      ),
      "time_limit"
    )
  }
  varied <- if (is.list(candidates)) unique(unlist(lapply(candidates, names))) else varying_names(settings)
  tuning_result(problem, plans[seq_along(trials)], trials, setdiff(varied, "trees"))
}

# The rounds decide how good a learning rate is, so it varies only if they are given.
tuning_candidates <- function(problem, count) {
  rates <- if (is.null(problem$settings$trees)) 0.04 else signif(pmin(c(16, 5, 40) / problem$settings$trees, 0.5), 2)
  with_rate <- function(settings, rate) replace(settings, "learning_rate", fixed_rate(problem) %||% rate)
  candidates <- candidate_settings(problem, count)
  Map(with_rate, candidates, rep_len(rates, length(candidates)))
}

candidate_plan <- function(settings, shared, problem) {
  usual <- if (family_of(problem$response)$ranks) searching$ranking_patience else automatic$patience
  patience <- problem$patience %||% if (is.null(settings$trees)) usual
  replace(
    shared,
    c("settings", "rounds", "patience"),
    list(settings, settings$trees %||% automatic$most_rounds, patience)
  )
}

varying_names <- function(settings) {
  Filter(function(name) length(unique(lapply(settings, `[[`, name))) > 1, names(tuning))
}

tuning_result <- function(problem, plans, trials, varied) {
  losses <- vapply(trials, `[[`, 0, "loss")
  ranking <- order(losses)
  column_of <- function(name) unlist(lapply(plans, function(plan) plan$settings[[name]] %||% NA))
  was_stopped <- function(trial, plan) trial$timed_out || isTRUE(trial$trailed) && trial$added < plan$rounds
  results <- c(
    lapply(rlang::set_names(varied), column_of),
    list(
      trees = vapply(trials, `[[`, 0L, "added"),
      mean = nan_to_na(if (problem$metrics$maximise[[1]]) -losses else losses),
      se = vapply(trials, function(trial) standard_error(vapply(trial$values, `[[`, 0, 1)), 0),
      stopped = mapply(was_stopped, trials, plans)
    )
  )
  best <- ranking[[1]]
  result <- list(
    results = list2DF(lapply(results, `[`, ranking)),
    settings = kept_settings(plans[[best]]$settings, trials[[best]]$added),
    metric = problem$metrics$name[[1]],
    device = problem$binned$where$name,
    folds = length(plans[[1]]$watches)
  )
  structure(result, class = "hb_tune")
}

#' @export
print.hb_tune <- function(x, ...) {
  results <- x$results
  writeLines(c(
    paste0(
      cli::pluralize("histboost tuning: {nrow(results)} candidate{?s} on {x$folds} fold{?s} on {x$device}"),
      " (",
      objective_name(x$settings$objective),
      ")"
    ),
    paste("Best:", describe_rounds(x$settings)),
    paste0("Held-out ", x$metric, ": ", signif(results$mean[[1]], 4), describe_error(results$se[[1]])),
    ""
  ))
  print(utils::head(results, 5), digits = 4)
  if (nrow(results) > 5) {
    writeLines(paste("and", nrow(results) - 5, "more in $results"))
  }
  invisible(x)
}
