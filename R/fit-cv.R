#' Cross-validation
#'
#' Bins the data once and fits each fold on the same bins. The bins come from all the rows' predictors, and nothing
#' about a held-out row's response reaches the fold that predicts it. The folds grow in step, so with `patience`, or
#' with `trees = NULL`, they stop together when their mean metric stops improving. Each fold needs as much memory as a
#' fit, apart from the bins.
#'
#' Each fold chooses and learns any derived predictors from its own training rows.
#'
#' With `trees = NULL` or an `effort`, the folds also choose the other settings, as in [histboost-automatic], so their
#' metrics are a little optimistic.
#'
#' A count of folds keeps each `group`, or else each query, whole, and spreads each class evenly. The only row of a
#' class is never held out. With `time`, the rows are cut into `folds + 1` parts by time, and each part but the first is
#' predicted from those before it. Equal times stay together, and a query or group counts by its latest time.
#' @inheritParams histboost
#' @param validation,checkpoint Must be `NULL`.
#' @param init A model that each fold adds rounds to. The history and `settings` then count the added rounds. The
#'   metrics are optimistic if it was trained on any of these rows.
#' @param cluster The result of [hb_mpi()], to use several processes. `fold` and `predictions` are then those of the
#'   process's own rows.
#' @param folds A count; or a label for each row, with `NA` for rows that are always trained on; or an rsample `rset`;
#'   or a list with each fold's held-out row numbers, or with `list(train =, test =)` for each. A row that
#'   `train` repeats counts that many times.
#' @returns A list of class `hb_cv`:
#'   * `history`: a data frame of `round`, `set`, `metric` and `value`, the mean over the folds where it is defined;
#'   * `settings`: to pass to [histboost()], with `trees` the number of rounds kept;
#'   * `fold`: for each row, the number of the first fold that held it out, or `NA`;
#'   * `predictions`: for each row, the `"response"` out of fold, or `NA`. A row held out several times gets their mean;
#'   * `device`, and the number of `folds`;
#'   * `fold_values`: a data frame of each `fold`, `metric` and `value` at the round that was kept;
#'   * `se`: for each metric, the standard error of the folds' mean. The folds share training rows, so it is rough.
#'
#'   Without a `cluster` it also keeps the held-out responses, so that [hb_calibrate()] can use it in place of new rows.
#' @examples
#' validated <- hb_cv(Species ~ ., iris, seed = 1)
#' validated
#' fit <- histboost(Species ~ ., iris, settings = validated$settings)
#' @include fit-histboost.R
#' @export
hb_cv <- rlang::new_function(
  append(formals(histboost), list(folds = 5), after = match("checkpoint", names(formals(histboost)))),
  quote({
    together(cluster, {
      check_dots_empty(...)
      refuse_in_cv(validation, checkpoint)
      with_problem(read_call(environment()), function(problem) cross_validate(problem, folds))
    })
  })
)

refuse_in_cv <- function(validation, checkpoint) {
  if (!is.null(validation)) {
    abort("{.fn hb_cv} takes no {.arg validation}. Give the held-out rows as {.arg folds}.", "argument")
  }
  if (!is.null(checkpoint)) {
    abort("{.fn hb_cv} takes no {.arg checkpoint}, since it keeps no model. Leave it out.", "argument")
  }
}

cross_validate <- function(problem, folds) {
  splits <- read_folds(problem, folds)
  problem <- with_progress(problem, expected_trials(problem, models = length(splits)))
  plan <- with_chosen_derived(problem, folds_plan(problem, lapply(splits, watch_split, problem)))
  end_search(problem)
  grown <- with_derived(problem, plan, function(folds) boost_folds(problem, plan, folds, workspaces = length(folds)))
  warn_of_shortfalls(problem, plan, grown)
  result <- c(
    list(
      history = added_history(problem, grown),
      settings = kept_settings(plan$settings, grown$rounds - problem$start$rounds)
    ),
    out_of_fold(problem, splits, grown),
    list(device = problem$binned$where$name, folds = length(splits)),
    fold_results(problem, grown$values)
  )
  result$held_out <- kept_for_calibration(problem, plan, grown)
  result$clicks <- click_scoring(problem)
  structure(result, class = "hb_cv")
}

# What hb_calibrate() needs: the `response` and the `columns`, and each fold's held-out `targets` and `margins`.
kept_for_calibration <- function(problem, plan, grown) UseMethod("kept_for_calibration")

#' @export
kept_for_calibration.default <- function(problem, plan, grown) {
  response <- problem$response
  if (length(family_of(response)$calibrations(response)) > 0) {
    list(
      response = response,
      columns = problem$binned$features$name,
      targets = lapply(plan$watches, function(watch) watch$targets[c("labels", "weights", "offset")]),
      margins = Map(fold_margins, list(problem), list(grown), seq_along(plan$watches), plan_splits(plan))
    )
  }
}

added_history <- function(problem, grown) {
  problem$start$history <- new_history()
  history <- extended_history(problem, grown, "validation")
  replace(history, "round", list(history$round - problem$start$rounds))
}

read_folds <- function(problem, folds) UseMethod("read_folds")

#' @export
read_folds.default <- function(problem, folds) {
  if (is.numeric(folds) && length(folds) == 1) counted_folds(problem, folds) else given_folds(folds, problem$binned)
}

counted_folds <- function(problem, count) {
  count <- check_count(count, "folds", from = 2L)
  splits <- split_folds(problem, count)
  if (length(splits) < count) {
    abort(
      c("There are too few rows, queries, groups or distinct times for {count} folds.", i = "Lower {.arg folds}."),
      "folds"
    )
  }
  splits
}

folds_plan <- function(problem, watches) {
  rounds <- problem$settings$trees
  if (!is_automatic(problem)) {
    return(new_plan(problem$settings, rounds, problem$deadline, watches, problem$patience))
  }
  choice <- choose_settings(problem, watches, passes = length(watches))
  patience <- problem$patience %||% if (is.null(rounds)) choice$patience
  rounds <- rounds %||% automatic$most_rounds
  new_plan(choice$settings, rounds, problem$deadline, watches, patience, timed_out = choice$timed_out)
}

# `values` has each fold's metrics.
fold_results <- function(problem, values) {
  names <- problem$metrics$name
  table <- list2DF(list(
    fold = rep(seq_along(values), each = length(names)),
    metric = rep(names, length(values)),
    value = nan_to_na(unlist(values))
  ))
  list(fold_values = table, se = vapply(names, function(name) standard_error(table$value[table$metric == name]), 0))
}

standard_error <- function(values) stats::sd(values, na.rm = TRUE) / sqrt(sum(!is.na(values)))

describe_error <- function(se) ifelse(is.na(se), "", paste0(" (standard error ", signif(as.double(se), 2), ")"))

# Each row's `fold` and its `predictions`, for the rows as they were given.
out_of_fold <- function(problem, splits, grown) {
  response <- problem$response
  family <- family_of(response)
  original <- if (!is.null(problem$binned$kept)) which(problem$binned$kept)
  predictions <- lapply(seq_along(splits), function(k) {
    objective <- engine_objective(problem$settings$objective, response, grown$parameters[[k]])
    engine_responses(fold_margins(problem, grown, k, splits[[k]]), objective, problem$threads)
  })
  joined <- engine_join_folds(
    lapply(splits, function(split) if (is.null(original)) split$test else original[split$test]),
    predictions,
    rows_before_dropping(problem$binned),
    family$response_width(response),
    problem$threads
  )
  list(fold = joined$fold, predictions = family$shape(joined$means, "response", response))
}

#' @export
print.hb_cv <- function(x, ...) {
  kept <- x$history[x$history$round == x$settings$trees, ]
  writeLines(c(
    cli::pluralize(
      "histboost cross-validation: {x$folds} fold{?s} on {x$device} ({objective_name(x$settings$objective)})"
    ),
    describe_rounds(x$settings),
    paste0(
      "Held-out ",
      kept$metric,
      ": ",
      signif(kept$value, 4),
      describe_error(x[["se"]]),
      describe_scoring(x[["clicks"]], ", ")
    )
  ))
  invisible(x)
}
