# Which training rows are held out. A split has the `test` rows, and the `train` rows unless they are all the others.
# Under MPI it numbers only this process's rows.

are_trained <- function(rows, split) {
  if (is.null(split$train)) !seq_len(rows) %in% split$test else seq_len(rows) %in% split$train
}

count_trained_rows <- function(set, split) {
  own <- if (is.null(split$train)) own_count(set) - length(split$test) else length(unique(split$train))
  as.integer(total_count(set$shard$cluster, own))
}

has_rows <- function(problem, rows) total_count(problem$cluster, length(rows)) > 0

# A split, or a list of them, for a checksum that does not depend on how the rows are divided.
joined_split <- function(split, problem, convert = identity) {
  before <- as.integer(problem$binned$shard$before %||% 0)
  renumber <- function(rows) {
    if (is.list(rows)) {
      lapply(rows, renumber)
    } else if (!is.null(rows)) {
      rows + before
    }
  }
  as_shards(convert(renumber(split)), problem$cluster)
}

has_larger_units <- function(set) !is.null(set$group %||% set$query)

# The number of each row's unit, among those of all processes. A unit is what is held out whole: a group, or else a
# query, or else a row.
row_units <- function(set) {
  if (!has_larger_units(set)) {
    return(as.integer(set$shard$before %||% 0) + seq_len(own_count(set)))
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
        rep("unlike that of its query's first row", length(parted)),
        "group",
        "the same for all rows of a query"
      )
    )
  }
  match(unclass(whole), unique(gather_numbers(set$shard$cluster, unique(unclass(whole)))))
}

# Gives each row's unit (`of_row`, NULL if the units are rows), each unit's stratum (`strata`, NULL if there is only
# one) and the strata's `sizes`. A process has the strata of its own rows, or of all larger units.
unstratified_units <- function(set) {
  of_row <- if (has_larger_units(set)) row_units(set)
  list(
    of_row = of_row,
    sizes = if (is.null(of_row)) set$rows else max(gather_numbers(set$shard$cluster, max(of_row, 0L)))
  )
}

# Rows are stratified by class, by their event, or by being relevant. A larger unit takes the highest stratum among its
# rows.
stratified_units <- function(problem) {
  cluster <- problem$cluster
  units <- unstratified_units(problem$binned)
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
    return(units)
  }
  strata <- as.integer(of_label) + 1L
  if (is.null(units$of_row)) {
    own_sizes <- tabulate(strata)
    groups <- seq_along(own_sizes)
    sizes <- exact_totals(cluster, own_sizes, groups, max(gather_numbers(cluster, length(groups))))
  } else {
    strata <- greatest_in_unit(strata, units$of_row, cluster)
    sizes <- tabulate(strata)
  }
  list(of_row = units$of_row, strata = strata, sizes = sizes)
}

# The test rows of each fold. `taken` says how many units of each stratum are drawn and spread over the folds.
assign_folds <- function(problem, units, taken, folds, seed = problem$settings$seed) {
  are_rows <- is.null(units$of_row)
  own_units <- if (are_rows) own_count(problem$binned) else sum(units$sizes)
  where <- on_host(if (are_rows) problem$cluster, problem$threads)
  engine(engine_deal_rows(units$of_row, units$strata, units$sizes, taken, folds, seed, own_units, where))
}

# For each unit of all processes.
greatest_in_unit <- function(values, of_row, cluster = NULL) {
  if (!is.null(cluster)) {
    own <- greatest_in_unit(values, numbered(of_row))
    return(greatest_in_unit(gather_numbers(cluster, own), gather_numbers(cluster, unique(of_row))))
  }
  if (max(of_row, 0) == length(of_row)) {
    return(values)
  }
  rising <- order(values)
  replace(values[seq_len(max(of_row))], of_row[rising], values[rising])
}

# For each row, the fraction of the units that end before its own. Equal times get the same fraction.
fraction_earlier <- function(set) {
  of_row <- row_units(set)
  ends <- greatest_in_unit(set$time, of_row, set$shard$cluster)
  # rank() takes several times as long.
  rising <- order(ends, method = "radix")
  earlier <- replace(rising, rising, findInterval(ends[rising], ends[rising], left.open = TRUE))
  (earlier / length(ends))[of_row]
}

# What a bag leaves out whole, or NULL for single rows. A spread that was learnt on rows lying between training rows
# would be far too narrow for a forecast, so with `time` its bags leave out periods, if there are enough of them.
bag_units <- function(problem, split, wanted_periods = 20) {
  set <- problem$binned
  if (has_spread(problem$response) && !is.null(set$time)) {
    earlier <- fraction_earlier(set)
    is_trained <- are_trained(own_count(set), split)
    latest <- max(gather_numbers(problem$cluster, max(earlier[is_trained], 1e-9)))
    periods <- as.integer(pmax(ceiling(pmin(earlier / latest, 1) * wanted_periods), 1))
    if (length(distinct_across(problem$cluster, periods[is_trained])) >= wanted_periods / 2) {
      return(periods)
    }
  }
  if (has_larger_units(set)) row_units(set)
}

split_fraction <- function(problem, fraction) {
  if (!is.null(problem$binned$time)) {
    earlier <- fraction_earlier(problem$binned)
    nearest <- function(starts) starts[which.min(abs(starts - (1 - fraction)))]
    start <- nearest(gather_numbers(problem$cluster, nearest(setdiff(earlier, 0))))
    return(list(test = if (length(start) > 0) which(earlier >= start)))
  }
  units <- stratified_units(problem)
  taken <- pmin(pmax(round(fraction * units$sizes), 1), units$sizes - 1)
  list(test = assign_folds(problem, units, taken, 1L)[[1]])
}

# Splits with no test rows are left out. With `time`, the rows are cut into k + 1 parts, and the first is never tested.
split_folds <- function(problem, k) {
  if (!is.null(problem$binned$time)) {
    part <- floor(fraction_earlier(problem$binned) * (k + 1) + 1e-9)
    tested <- setdiff(distinct_across(problem$cluster, part), 0)
    return(lapply(tested, function(j) list(test = which(part == j), train = which(part < j))))
  }
  units <- stratified_units(problem)
  # A class with a single unit is never held out, or its fold could not learn that class.
  stays <- units$sizes == 1 & !is.null(problem$response$classes) | sum(units$sizes) == 1
  tests <- assign_folds(problem, units, replace(units$sizes, stays, 0), k)
  lapply(Filter(function(rows) has_rows(problem, rows), tests), function(rows) list(test = rows))
}

# What decides which rows are held out together.
holdout_unit <- function(set) c(names(drop_nulls(unclass(set)[c("time", "group", "query")])), "row")[[1]]
