# Which training rows are held out. A split has the `test` rows, and the `train` rows unless they are all the others.

are_trained <- function(rows, split) {
  if (is.null(split$train)) !seq_len(rows) %in% split$test else seq_len(rows) %in% split$train
}

has_larger_units <- function(set) !is.null(set$group %||% set$query)

# The number of each row's unit. A unit is what is held out whole: a group, or else a query, or else a row.
row_units <- function(set) {
  if (!has_larger_units(set)) {
    return(seq_len(set$rows))
  }
  whole <- set$group %||% set$query
  if (!is.null(set$group) && !is.null(set$query)) {
    parted <- set$group != set$group[match(set$query, set$query)]
    # The groups are codes by now, which would mean nothing to the caller.
    in_kept_rows(
      set$kept,
      check_rows(
        any(parted),
        parted,
        rep("unlike that of its query's first row", set$rows),
        "group",
        "the same for all rows of a query"
      )
    )
  }
  numbered(whole)
}

# Gives each row's unit (`of_row`, NULL if the units are rows), each unit's stratum (`strata`, NULL if there is only
# one) and the strata's `sizes`. Rows are stratified by class, by their event, or by being relevant. A larger unit
# takes the highest stratum among its rows.
stratified_units <- function(problem) {
  of_row <- if (has_larger_units(problem$binned)) row_units(problem$binned)
  labels <- problem$targets$labels
  of_label <- if (!is.null(problem$binned$query)) {
    labels > 0
  } else if (length(problem$response$classes) == 2) {
    labels > 0.5
  } else if (!is.null(problem$response$classes)) {
    labels
  } else if (isTRUE(problem$response$is_times)) {
    event_causes(labels)
  }
  if (is.null(of_label)) {
    return(list(of_row = of_row, sizes = if (is.null(of_row)) problem$binned$rows else max(of_row)))
  }
  strata <- as.integer(of_label) + 1L
  if (!is.null(of_row)) {
    strata <- greatest_in_unit(strata, of_row)
  }
  list(of_row = of_row, strata = strata, sizes = tabulate(strata))
}

# The test rows of each fold. `taken` says how many units of each stratum are drawn and spread over the folds.
assign_folds <- function(problem, units, taken, folds) {
  engine(engine_deal_rows(
    units$of_row,
    units$strata,
    units$sizes,
    taken,
    folds,
    problem$settings$seed,
    problem$threads
  ))
}

greatest_in_unit <- function(values, of_row) {
  if (max(of_row) == length(of_row)) {
    return(values)
  }
  rising <- order(values)
  replace(values[seq_len(max(of_row))], of_row[rising], values[rising])
}

# For each row, the fraction of the units that end before its own. Equal times get the same fraction.
fraction_earlier <- function(set) {
  of_row <- row_units(set)
  ends <- greatest_in_unit(set$time, of_row)
  # rank() takes several times as long.
  rising <- order(ends, method = "radix")
  earlier <- replace(rising, rising, findInterval(ends[rising], ends[rising], left.open = TRUE))
  (earlier / length(ends))[of_row]
}

split_fraction <- function(problem, fraction) {
  if (!is.null(problem$binned$time)) {
    earlier <- fraction_earlier(problem$binned)
    starts <- setdiff(earlier, 0)
    return(list(test = if (length(starts) > 0) which(earlier >= starts[which.min(abs(starts - (1 - fraction)))])))
  }
  units <- stratified_units(problem)
  taken <- pmin(pmax(round(fraction * units$sizes), 1), units$sizes - 1)
  list(test = assign_folds(problem, units, taken, 1L)[[1]])
}

# Splits with no test rows are left out. With `time`, the rows are cut into k + 1 parts, and the first is never tested.
split_folds <- function(problem, k) {
  if (!is.null(problem$binned$time)) {
    part <- floor(fraction_earlier(problem$binned) * (k + 1) + 1e-9)
    return(lapply(sort(setdiff(part, 0)), function(j) list(test = which(part == j), train = which(part < j))))
  }
  units <- stratified_units(problem)
  # A class with a single unit is never held out, or its fold could not learn that class.
  stays <- units$sizes == 1 & !is.null(problem$response$classes) | sum(units$sizes) == 1
  tests <- assign_folds(problem, units, replace(units$sizes, stays, 0), k)
  lapply(tests[lengths(tests) > 0], function(rows) list(test = rows))
}


# What decides which rows are held out together.
holdout_unit <- function(set) c(names(drop_nulls(unclass(set)[c("time", "group", "query")])), "row")[[1]]
