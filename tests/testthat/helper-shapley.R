# Shapley values from their definition, by trying every coalition.

# What a tree is worth to one row (a list) when only the `known` features are followed.
expected_leaf <- function(tree, row, known, node = 1) {
  feature <- tree$feature[[node]]
  if (is.na(feature)) {
    return(tree$value[[node]])
  }
  children <- c(tree$left[[node]], tree$right[[node]])
  if (!feature %in% known) {
    values <- vapply(children, function(child) expected_leaf(tree, row, known, child), 0)
    return(weighted.mean(values, tree$cover[children]))
  }
  value <- row[[feature]]
  goes_left <- if (is.na(value)) {
    tree$missing[[node]] == "left"
  } else if (is.numeric(value)) {
    value < tree$threshold[[node]]
  } else {
    value %in% tree$levels[[node]]
  }
  expected_leaf(tree, row, known, children[[2 - goes_left]])
}

shapley <- function(fit, row, output = 1) {
  nodes <- hb_trees(fit)
  trees <- lapply(split(nodes, nodes$tree)[unique(nodes$tree[nodes$output == output])], as.list)
  n <- length(row)
  sets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), n)))
  worth <- apply(sets, 1, function(known) sum(vapply(trees, expected_leaf, 0, row, names(row)[known])))
  # The weighted mean, over coalitions that lack them, of the joint effect of adding the `players`.
  index <- function(players) {
    without <- which(rowSums(sets[, players, drop = FALSE]) == 0)
    step <- function(at) worth[at + 2^(players[[1]] - 1)] - worth[at]
    effects <- if (length(players) == 1) step(without) else step(without + 2^(players[[2]] - 1)) - step(without)
    others <- n - length(players)
    sum(effects / choose(others, rowSums(sets[without, , drop = FALSE]))) / (others + 1)
  }
  values <- vapply(seq_len(n), index, 0)
  pairs <- outer(seq_len(n), seq_len(n), Vectorize(function(j, k) if (j == k) 0 else index(c(j, k)) / 2))
  diag(pairs) <- values - rowSums(pairs)
  list(values = values, pairs = pairs, baseline = attr(nodes, "baseline")[[output]] + worth[[1]])
}
