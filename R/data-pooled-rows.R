# Under MPI, the responses and other row values of all the processes, joined in the order of their ranks.

# Every process gets the response, weights and so on of all the rows, so it makes the same decisions as a single process
# would. Only the predictors in `table` stay sharded. `shard` locates this process's rows among the usable rows.
pooled_rows <- function(set, name, cluster) {
  table <- set$table
  counts <- gather_numbers(cluster, as.double(table$rows))
  check_limit(sum(counts), "rows", name)
  for (field in c("y", row_argument_names)) {
    set[field] <- list(pooled_values(cluster, set[[field]], field, table$rows))
  }
  ids <- set$query
  set$table <- list(rows = as.integer(sum(counts)))
  set <- usable_rows(set, name)
  if (!is.null(set$kept)) {
    ids <- ids[set$kept]
    set$given_shard <- new_shard(cluster, counts)
    table <- table_rows(table, own_rows(set$kept, set$given_shard))
    counts <- gather_numbers(cluster, table$rows)
  }
  check_whole_queries(set$query, ids, counts)
  replace(set, c("table", "shard"), list(table, new_shard(cluster, counts)))
}

pooled_values <- function(cluster, values, name, rows) {
  if (is.null(cluster)) {
    return(values)
  }
  values <- if (inherits(values, "POSIXlt")) as.POSIXct(values) else as_r_vector(values)
  if (rows > 0 && !is.null(values) || length(values) > 0) {
    switch(
      name,
      y = values <- as_response(values, rows),
      offset = values <- check_offset_shape(values, rows),
      check_row_count(values, name, rows)
    )
  }
  shards <- gather(cluster, list(values = if (is.matrix(values)) values else unname(values), is_empty = rows == 0))
  filled <- Filter(function(shard) !shard$is_empty, shards)
  join_shards(lapply(if (length(filled) > 0) filled else shards[1], `[[`, "values"), name)
}

join_shards <- function(shards, name) {
  is_blank <- vapply(shards, function(values) is.logical(values) && all(is.na(values)), NA)
  first <- shards[[which.min(is_blank)]]
  shards[is_blank] <- lapply(shards[is_blank], function(values) pick_rows(first, as.integer(values)))
  form <- function(values) {
    list(
      column_kind(values),
      is.factor(values),
      is.logical(values),
      is_censored(values),
      attr(values, "causes"),
      dim(values)[2],
      colnames(values)
    )
  }
  if (length(unique(lapply(shards, form))) > 1) {
    abort_unlike_processes("{.arg {name}} must be of one type in every process.", "Some lack it, or have another type.")
  }
  if (is.factor(first)) {
    levels <- join_levels(lapply(shards, function(values) as_utf8(levels(values))), is.ordered(first), name)
    codes <- lapply(shards, function(values) match(as_utf8(levels(values)), levels)[values])
    return(structure(unlist(codes), levels = levels, class = class(first)))
  }
  if (any(vapply(shards, inherits, NA, what = "integer64"))) {
    shards <- lapply(shards, function(values) bit64::as.integer64(values))
  }
  joined <- do.call(if (is.matrix(first)) rbind else c, shards)
  if (is_censored(first)) new_censored(joined, attr(first, "causes")) else joined
}

# The order of the levels decides which class is positive. If no shard has every level, use the order that factor()
# would give, unless it contradicts the order in a shard.
join_levels <- function(shards, is_ordered, name) {
  all_levels <- unique(unlist(shards))
  numbers <- suppressWarnings(as.double(all_levels))
  candidates <- c(
    shards[lengths(shards) == length(all_levels)],
    if (!anyNA(numbers)) list(all_levels[order(numbers)]),
    if (!is_ordered) list(sort(all_levels, method = "radix", na.last = TRUE), all_levels)
  )
  suits_all <- function(levels) !any(vapply(shards, function(own) is.unsorted(match(own, levels)), NA))
  Find(suits_all, candidates) %||%
    abort_unlike_processes(
      "The levels of {.arg {name}} must have one order in every process.",
      "Their orders conflict, or leave the overall order ambiguous.",
      "Give {.fn factor} the same {.arg levels} in each."
    )
}

check_whole_queries <- function(query, ids, counts) {
  if (is.null(query)) {
    return(invisible())
  }
  rank <- rep(seq_along(counts) - 1L, counts)
  first_rank <- rank[match(query, query)]
  row <- which(rank != first_rank)[1]
  if (!is.na(row)) {
    abort_unlike_processes(
      "Each query must lie wholly in one process.",
      "The query {.val {id_texts(ids[row])}} has rows in the ranks {first_rank[row]} and {rank[row]}.",
      "Divide the rows by query, and give different queries different ids."
    )
  }
}
