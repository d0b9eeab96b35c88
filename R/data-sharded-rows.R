# Under MPI, each process keeps the responses and other row values of its own rows, in a type that all agree on.

# Like usable_rows(), and the set gains its `shard`.
sharded_rows <- function(set, name, cluster) {
  rows <- set$table$rows
  check_limit(total_count(cluster, rows), "rows", name)
  for (field in c("y", row_argument_names)) {
    set[field] <- list(agreed_values(cluster, set[[field]], field, rows))
  }
  ids <- set$query
  set <- usable_rows(set, name, cluster)
  check_whole_queries(cluster, set$query, if (is.null(set$kept)) ids else ids[set$kept])
  replace(set, "shard", list(new_shard(cluster, set$table$rows)))
}

# The values as they would be if those of all processes were joined. One row from each is enough to find that type.
agreed_values <- function(cluster, values, name, rows) {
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
  values <- if (is.matrix(values)) values else unname(values)
  example <- if (rows > 0) pick_rows(values, if (is.matrix(values)) 1 else which.min(is.na(values))) else values
  shards <- gather(cluster, list(example = example, is_empty = rows == 0))
  filled <- Filter(function(shard) !shard$is_empty, shards)
  examples <- lapply(if (length(filled) > 0) filled else shards[1], `[[`, "example")
  pick_rows(join_shards(c(examples, if (rows > 0) list(values)), name), length(filled) + seq_len(rows))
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

check_whole_queries <- function(cluster, query, ids) {
  if (is.null(query)) {
    return(invisible())
  }
  is_first_row <- !duplicated(query)
  by_rank <- gather(cluster, query[is_first_row])
  queries <- unlist(by_rank)
  again <- anyDuplicated(queries)
  if (again > 0) {
    # nolint start: object_usage_linter. The message uses them.
    ranks <- rep(seq_along(by_rank) - 1L, lengths(by_rank))[queries == queries[[again]]]
    id <- gather_numbers(cluster, id_texts(ids[is_first_row & query == queries[[again]]]))[[1]]
    # nolint end
    abort_unlike_processes(
      "Each query must lie wholly in one process.",
      "The query {.val {id}} has rows in the ranks {ranks[1]} and {ranks[2]}.",
      "Divide the rows by query, and give different queries different ids."
    )
  }
}
