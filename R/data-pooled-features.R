# Under MPI, the features that all the processes agree on.

# The features of all the shards, in the order of the first one's columns.
agree_on_features <- function(cluster, features, blank, name) {
  if (is.null(cluster)) {
    return(features)
  }
  shards <- gather(cluster, c(features, list(blank = blank)))
  agreed <- shards[[1]]
  for (rank in seq_along(shards)[-1] - 1) {
    shard <- aligned_features(shards[[rank + 1]], agreed, rank, name)
    filled <- agreed$blank & !shard$blank
    for (field in c("kind", "detail", "blank")) {
      agreed[[field]][filled] <- shard[[field]][filled]
    }
    shard$kind[shard$blank] <- "blank"
    check_same_kinds(shard, agreed, rank, name)
    agreed <- with_more_labels(agreed, shard)
  }
  agreed[names(features)]
}

aligned_features <- function(shard, first, rank, name) {
  odd <- c(setdiff(shard$name, first$name), setdiff(first$name, shard$name))
  if (length(odd) > 0 || shard$named != first$named) {
    abort_unlike_processes(
      "{.arg {name}} must have the same columns in every process.",
      "Of the ranks 0 and {rank}, only one has {.field {c(odd, first$name)[1]}}."
    )
  }
  fields <- c("name", "kind", "detail", "blank")
  shard[fields] <- lapply(shard[fields], `[`, match(first$name, shard$name))
  shard
}

check_same_kinds <- function(shard, agreed, rank, name) {
  ordered <- which(shard$kind == "ordered")
  reordered <- ordered[!vapply(ordered, function(j) identical(shard$detail[[j]], agreed$detail[[j]]), NA)]
  odd <- c(which(!shard$blank & shard$kind != agreed$kind), reordered)
  if (length(odd) > 0) {
    abort_unlike_processes(
      "Column {.field {shard$name[[odd[1]]]}} of {.arg {name}} must be of one type in every process.",
      "In rank {rank} it has another type, or is an ordered factor with other levels."
    )
  }
}

# Terms such as scale(x) take constants from the rows, and these must be equal in every process. An empty shard has no
# such constants, so it uses another's.
agreed_recipe <- function(cluster, recipe, rows) {
  if (is.null(cluster)) {
    return(recipe)
  }
  recipes <- gather(cluster, if (rows > 0) recipe)
  agreed <- Find(Negate(is.null), recipes) %||% recipe
  own <- without_kinds(if (rows > 0) recipe else agreed)
  computed <- own$computed[sort(names(own$computed), method = "radix")]
  check_alike(cluster, list(formula = deep_checksum(list(computed, own$response, own$offsets))))
  agreed
}
