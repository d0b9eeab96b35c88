# Reading the `grid` of hb_tune().

# The bins, the folds, the derived predictors and the metric depend on these, so all candidates must share them.
shared_settings <- c("objective", "bins", "monotone", "interactions", "class_weights", "derive", "linear", "seed")

# For each row, the settings that it changes. `given` has the names of the call's arguments.
read_grid <- function(grid, given, has_init) {
  if (!is.data.frame(grid) || nrow(grid) == 0 || ncol(grid) == 0 || anyDuplicated(names(grid))) {
    abort(
      c("{.arg grid} must be a data frame of settings, with distinct names.", x = "It is {describe(grid)}."),
      "argument"
    )
  }
  lapply(names(grid), check_grid_name, given, c(shared_settings, if (has_init) lasting_settings))
  columns <- lapply(grid, function(column) if (is.factor(column)) as.character(column) else column)
  lapply(seq_len(nrow(grid)), function(k) {
    row <- Filter(function(value) !identical(is.na(value), TRUE), lapply(columns, `[[`, k))
    Map(check_tuning, row, names(row))
  })
}

check_grid_name <- function(name, given, shared) {
  fault <- if (!name %in% names(tuning)) {
    ours <- argument_synonyms[[name]]
    c(x = "It is not a tuning argument.", i = if (isTRUE(ours %in% names(tuning))) "Use {.arg {ours}}.")
  } else if (name %in% shared) {
    c(x = "All the candidates must share it.", i = "Call {.fn hb_tune} once for each value.")
  } else if (name %in% given) {
    c(x = "The call gives it too.", i = "Leave out one of them.")
  }
  if (!is.null(fault)) abort(c("{.arg grid} cannot vary {.arg {name}}.", fault), "argument")
}

grid_settings <- function(changed, problem) {
  settings <- read_settings(changed, problem$settings[union(problem$fixed, shared_settings)], list())$settings
  check_ensemble(settings, problem$response)
  with_needed_bags(settings, problem$response)
}
