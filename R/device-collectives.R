# Exchanging R values among the processes of a cluster. A NULL `cluster` means a single process.

is_first <- function(cluster) is.null(cluster) || cluster$rank == 0

# A list of each process's value, by rank.
gather <- function(cluster, value) {
  if (is.null(cluster)) list(value) else lapply(engine(engine_gather(serialize(value, NULL, xdr = FALSE))), unserialize)
}

gather_numbers <- function(cluster, values) if (is.null(cluster)) values else unlist(gather(cluster, values))

# The sum of a count over all processes.
total_count <- function(cluster, count) sum(gather_numbers(cluster, as.double(count)))

rows_before <- function(cluster, rows) {
  if (is.null(cluster)) 0 else sum(gather_numbers(cluster, as.double(rows))[seq_len(cluster$rank)])
}

# The place for a computation on the CPU whose sums span the processes.
on_host <- function(cluster, threads = 1L) {
  list(name = "cpu", ordinal = -1L, threads = threads, shared = !is.null(cluster))
}

# The totals of `values` in the groups 1 to `count`, over all processes. They are exact, so they do not depend on how
# the rows are divided.
exact_totals <- function(cluster, values, groups = NULL, count = 1L) {
  engine(engine_totals(as.double(values), if (!is.null(groups)) as.integer(groups), count, on_host(cluster)))
}

exact_mean <- function(cluster, values) exact_totals(cluster, values) / total_count(cluster, length(values))

abort_unlike_processes <- function(rule, difference, remedy = NULL, .envir = parent.frame()) {
  abort(c(rule, x = difference, i = remedy), "cluster", .envir = .envir)
}

check_alike <- function(cluster, arguments) {
  if (is.null(cluster)) {
    return(invisible())
  }
  by_rank <- gather(cluster, arguments)
  for (rank in seq_along(by_rank)[-1] - 1) {
    fields <- union(names(by_rank[[1]]), names(by_rank[[rank + 1]]))
    odd <- Find(function(field) !identical(by_rank[[1]][[field]], by_rank[[rank + 1]][[field]]), fields)
    if (!is.null(odd)) {
      abort_unlike_processes(
        "{.arg {odd}} must be the same in every process.",
        "It differs between the ranks 0 and {rank}.",
        if (odd == "formula") {
          "A term such as {.code poly(x, 2)} depends on each process's rows. Write out its constants."
        }
      )
    }
  }
}
