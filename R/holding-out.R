# Which training rows are held out. A split has the `test` rows, and the `train` rows unless they are all the others.

# Units are held out whole: groups if there are any, else queries, else rows. Gives each row's unit.
row_units <- function(set) {
  whole <- set$group %||% set$query
  if (is.null(whole)) {
    return(seq_len(set$rows))
  }
  if (!is.null(set$group) && !is.null(set$query)) {
    parted <- set$group != set$group[match(set$query, set$query)]
    check_rows(any(parted), parted, set$group, "group", "the same for all rows of a query")
  }
  match(unclass(whole), unique(unclass(whole)))
}

# Each row's unit, and each unit's random place among the `peers` of its stratum. A row's stratum is its class, and a
# larger unit's the highest of its rows' classes, or whether it has a relevant row.
shuffled_units <- function(job) {
  of_row <- row_units(job$binned)
  labels <- job$targets$labels
  of_label <- if (!is.null(job$binned$query)) {
    labels > 0
  } else if (!is.null(job$response$classes)) {
    round(labels)
  } else if (is_times(labels)) {
    has_ended(labels)
  } else {
    numeric(NROW(labels))
  }
  stratum <- greatest_in_unit(as.integer(of_label) + 1L, of_row)
  sizes <- tabulate(stratum)
  heed_interrupt()
  shuffled <- order(stratum, engine_hold_out_draws(job$settings$seed, length(stratum)))
  heed_interrupt()
  place <- integer(length(stratum))
  place[shuffled] <- sequence(sizes)
  list(of_row = of_row, place = place, peers = sizes[stratum], before = (cumsum(sizes) - sizes)[stratum])
}

# R looks for an interrupt only every so many steps, however long they take.
heed_interrupt <- function() Sys.sleep(0)

greatest_in_unit <- function(values, of_row) {
  if (max(of_row) == length(of_row)) {
    return(values)
  }
  rising <- order(values)
  replace(values[seq_len(max(of_row))], of_row[rising], values[rising])
}

# For each row, the share of the units that end before its own. Equal times are never parted.
share_earlier <- function(set) {
  of_row <- row_units(set)
  ends <- greatest_in_unit(set$time, of_row)
  ((rank(ends, ties.method = "min") - 1) / length(ends))[of_row]
}

split_fraction <- function(job, fraction) {
  if (!is.null(job$binned$time)) {
    earlier <- share_earlier(job$binned)
    starts <- setdiff(earlier, 0)
    return(list(test = if (length(starts) > 0) which(earlier >= starts[which.min(abs(starts - (1 - fraction)))])))
  }
  units <- shuffled_units(job)
  heed_interrupt()
  taken <- pmin(pmax(round(fraction * units$peers), 1), units$peers - 1)
  heed_interrupt()
  list(test = which((units$place <= taken)[units$of_row]))
}

# Splits with no test rows are left out. Forward in time, the earliest of k + 1 parts is only trained on.
split_folds <- function(job, k) {
  if (!is.null(job$binned$time)) {
    part <- floor(share_earlier(job$binned) * (k + 1) + 1e-9)
    return(lapply(sort(setdiff(part, 0)), function(j) list(test = which(part == j), train = which(part < j))))
  }
  units <- shuffled_units(job)
  # The only unit of its class always stays in training.
  stays <- units$peers == 1 & !is.null(job$response$classes) | length(units$peers) == 1
  fold <- replace(as.integer((units$before + units$place - 1L) %% k) + 1L, stays, NA)[units$of_row]
  # factor() would first spell every number.
  tests <- split(
    seq_along(fold),
    structure(fold, levels = as.character(seq_len(min(k, length(fold)))), class = "factor")
  )
  unname(lapply(tests[lengths(tests) > 0], function(rows) list(test = rows)))
}

# Folds as the user gave them, in the numbers of the rows that were kept.
given_folds <- function(folds, set) {
  all_rows <- rows_before_dropping(set)
  if (inherits(folds, "rset")) {
    folds <- lapply(folds$splits, rsample_split, all_rows)
  } else if (is.atomic(folds)) {
    check_row_count(folds, "folds", all_rows)
    labels <- distinct_in_order(folds)
    folds <- lapply(labels, function(label) list(test = which(folds == label), train = which(!folds %in% label)))
  }
  renumbered <- if (is.null(set$kept)) seq_len(all_rows) else replace(cumsum(set$kept), !set$kept, NA)
  if (!is.list(folds) || is.data.frame(folds) || length(folds) == 0) {
    abort_folds("It is {describe(folds)}.")
  }
  of_row <- row_units(set)
  lapply(seq_along(folds), function(k) {
    are_rows <- function(rows) is.numeric(rows) && all(rows %in% seq_len(all_rows))
    if (!is.list(folds[[k]]) || !are_rows(folds[[k]][["train"]]) || !are_rows(folds[[k]][["test"]])) {
      abort_folds("Fold {k} lacks {.field train} or {.field test}, as row numbers from 1 to {all_rows}.")
    }
    split <- lapply(folds[[k]][c("train", "test")], function(rows) sort(renumbered[rows]))
    split$test <- unique(split$test)
    if (any(lengths(split) == 0)) {
      abort_folds("Fold {k} has no row to train on, or none to test.")
    }
    if (any(of_row[split$test] %in% of_row[split$train])) {
      abort_folds("Fold {k} trains and tests on the same row, query or group.")
    }
    split
  })
}

rsample_split <- function(split, rows) {
  if (!requireNamespace("rsample", quietly = TRUE) || NROW(split$data) != rows) {
    abort_folds("An rset needs the package {.pkg rsample}, and must be of the same {rows} rows.")
  }
  list(train = as.integer(split, data = "analysis"), test = as.integer(split, data = "assessment"))
}

abort_folds <- function(fault) {
  abort(
    c(
      "{.arg folds} must be a count, a label for each row, a list of {.code list(train =, test =)} or an rsample rset.",
      x = fault
    ),
    "folds",
    .envir = parent.frame()
  )
}
