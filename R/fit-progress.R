# One progress bar for a whole call: the trials of its search, and then its final fit.

# The problem with a bar that expects about so many `trials`. The bar closes when `frame` ends.
with_progress <- function(problem, trials, has_final_fit = TRUE, frame = parent.frame()) {
  if (problem$verbose) {
    search_share <- if (has_final_fit) min(trials / (trials + 2), 0.8) else 1
    bar <- cli::cli_progress_bar("Boosting", total = 1000, auto_terminate = FALSE, .envir = frame)
    problem$progress <- list2env(list(bar = bar, trials = trials, begun = 0, search_share = search_share))
  }
  problem
}

end_search <- function(problem) {
  progress <- problem$progress
  if (!is.null(progress)) progress$trials <- 0
}

# What the engine calls with each round's metrics while it runs these plans, or NULL.
progress_reporter <- function(problem, plans) {
  progress <- problem$progress
  if (is.null(progress)) {
    return(NULL)
  }
  before <- progress$begun
  progress$begun <- before + length(plans)
  function(round, values) {
    of_run <- round / plans[[1]]$rounds
    is_searching <- progress$trials > 0
    done <- if (is_searching) {
      progress$search_share * min((before + of_run * length(plans)) / progress$trials, 1)
    } else {
      progress$search_share + (1 - progress$search_share) * of_run
    }
    status <- c(
      if (is_searching) paste("trial", progress$begun),
      paste("round", round),
      if (length(values) > 0) paste(problem$metrics$name[[1]], format(values[[1]], digits = 4))
    )
    cli::cli_progress_update(set = round(1000 * done), status = toString(status), id = progress$bar)
  }
}
