# Building and rearranging the arrays of docs/model-format.md in R. Nodes count from 1 here.

# Sorts the nodes that can be reached from `roots` by tree, and breadth first within a tree. `left` and `right` are each
# node's children, or NA for a leaf. Returns each `node` with its `tree`, its `depth` and the new position of its `left`
# child, or NULL if a node has two parents.
level_order <- function(roots, left, right) {
  is_reached <- logical(length(left))
  levels <- list()
  node <- roots
  while (length(node) > 0) {
    if (any(is_reached[node]) || anyDuplicated(node)) {
      return(NULL)
    }
    is_reached[node] <- TRUE
    levels[[length(levels) + 1]] <- node
    splits <- node[!is.na(left[node])]
    node <- c(rbind(left[splits], right[splits]))
  }
  tree <- replace(integer(length(left)), roots, seq_along(roots))
  for (node in levels) {
    splits <- node[!is.na(left[node])]
    tree[c(left[splits], right[splits])] <- tree[splits]
  }
  node <- unlist(levels)
  by_tree <- order(tree[node])
  node <- node[by_tree]
  list(
    node = node,
    tree = tree[node],
    depth = rep(seq_along(levels) - 1L, lengths(levels))[by_tree],
    left = match(left[node], node)
  )
}

# The split nodes, grouped by depth, deepest first.
splits_upwards <- function(order) {
  splits <- which(!is.na(order$left))
  rev(split(splits, order$depth[splits]))
}

# Encodes the factor levels that one split sends left, in the form that src/model/level_set.h reads.
pack_levels <- function(codes, levels) {
  if (levels > 32 * 31) {
    return(as.integer(sort(unique(codes))))
  }
  is_member <- replace(logical(31 * ceiling(levels / 31)), codes + 1, TRUE)
  as.integer(2^(0:30) %*% matrix(is_member, 31))
}

first_rounds <- function(forest, rounds) {
  trees <- sum(forest$round < rounds)
  nodes <- c(forest$root, length(forest$feature))[[trees + 1]]
  sizes <- c(
    root = trees,
    round = trees,
    output = trees,
    sets = c(0, forest$set_end)[[nodes + 1]],
    value = nodes * leaf_width(forest),
    vapply(c("feature", "left", "threshold", "missing_left", "set_end", "cover", "gain"), function(name) nodes, 0)
  )
  replace(forest, names(sizes), Map(utils::head, forest[names(sizes)], sizes))
}
