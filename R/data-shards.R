# Under MPI, a shard is the contiguous range of rows that one process holds. A NULL `shard` or `cluster` means a single
# process.

# `rows` counts this process's rows, `before` those of lower ranks, and `all` those of every process.
new_shard <- function(cluster, rows) {
  if (is.null(cluster)) {
    return(NULL)
  }
  counts <- gather_numbers(cluster, as.double(rows))
  list(cluster = cluster, before = sum(counts[seq_len(cluster$rank)]), rows = rows, all = sum(counts))
}

# The `rows` of a binned set count those of all processes.
own_count <- function(set) set$shard$rows %||% set$rows

# These two are for a step that needs all the rows. A vector may hold several columns, one after the other.

all_rows <- function(values, shard, columns = 1) {
  if (is.null(shard)) values else as.vector(do.call(rbind, gather(shard$cluster, matrix(values, ncol = columns))))
}

own_rows <- function(values, shard) {
  if (is.null(shard) || is.null(values)) {
    return(values)
  }
  as.vector(pick_rows(matrix(values, shard$all), shard$before + seq_len(shard$rows)))
}

all_targets <- function(targets, shard) {
  if (is.null(shard)) {
    return(targets)
  }
  if (!is.null(targets$left_out)) {
    targets$left_out <- targets$left_out + as.integer(shard$before)
  }
  lapply(targets, joined_values, shard$cluster)
}

# Every process's `values`, which are of one type, in the order of the ranks.
joined_values <- function(values, cluster) if (is.null(cluster)) values else join_shards(gather(cluster, values), "y")

distinct_across <- function(cluster, values) distinct_in_order(joined_values(unique(values), cluster))

# A few rows from each process that show what all the responses are like: their extremes, how times are censored, and
# if they `are_classes` each distinct one.
representative_rows <- function(cluster, y, are_classes = !is.numeric(y)) {
  if (is.null(cluster)) {
    return(y)
  }
  extremes <- function(j, values = if (is.matrix(y)) y[, j] else y) c(which.min(values), which.max(values))
  rows <- c(
    if (is.numeric(y)) unlist(lapply(seq_len(NCOL(y)), extremes)),
    if (is_censored(y)) utils::head(which(has_ended(y) & y[, 1] != y[, 2]), 1),
    if (are_classes && !is.matrix(y)) utils::head(which(!duplicated(y)), limits[["classes"]] + 1)
  )
  joined_values(pick_rows(y, sort(unique(rows))), cluster)
}

# Marks each vector in `value`, so that engine_checksum() gives the checksum of all the processes' rows.
as_shards <- function(value, cluster) {
  if (is.null(cluster) || is.null(value)) {
    value
  } else if (is.list(value)) {
    lapply(value, as_shards, cluster)
  } else {
    structure(value, is_shard = TRUE)
  }
}
