# Converting XGBoost's trees to a model's `forest`.

# The trees to keep, one for each output in each round, with their `round`, `output` and dart `weight`. A `stored` tree
# whose leaves are vectors of length `size` is repeated, and each copy takes one `element` of the vectors.
xgboost_trees <- function(booster, outputs, attributes) {
  stored <- booster[["trees"]]
  output <- field_values(booster, "tree_info")
  weight <- if (is.null(booster[["weight_drop"]])) rep(1, length(stored)) else field_values(booster, "weight_drop")
  size <- vapply(stored, function(tree) max(field_parameter(tree, "tree_param", "size_leaf_vector"), 1), 0)
  require_valid(lengths(list(output, weight)) == length(stored) & all(size %in% c(1, outputs)), "trees")
  tree <- rep(seq_along(stored), size)
  element <- sequence(size)
  output <- output[tree] + element - 1
  require_valid(output %in% (seq_len(outputs) - 1), "trees' outputs")
  require_valid(tabulate(output + 1, outputs) == length(tree) / outputs, "trees' outputs")
  round <- stats::ave(seq_along(tree), output, FUN = seq_along) - 1L
  best <- field_parameter(attributes, "best_iteration") %||% Inf
  parallel <- max(field_parameter(booster, "gbtree_model_param", "num_parallel_tree"), 1)
  require_valid(is_number(best) && best >= 0 && !is.na(parallel), "numbers of rounds")
  kept <- order(round, output)
  kept <- kept[round[kept] < (best + 1) * parallel]
  list(
    stored = stored[tree[kept]],
    round = round[kept],
    output = as.integer(output[kept]),
    weight = as_single(weight[tree[kept]]),
    element = element[kept],
    size = size[tree[kept]]
  )
}

# One tree's arrays, in XGBoost's order. Children and features count from 1.
tree_arrays <- function(tree, element, size) {
  left <- field_values(tree, "left_children")
  right <- field_values(tree, "right_children")
  n <- length(left)
  per_node <- function(name, absent = NULL) {
    values <- if (is.null(tree[[name]])) rep(absent, n) else field_values(tree, name)
    require_valid(length(values) == n && n > 0, paste0("trees' ", name))
    values
  }
  is_leaf <- left == -1
  require_valid(length(right) == n && all(c(left[!is_leaf], right[!is_leaf]) %in% (seq_len(n) - 1)), "trees' children")
  condition <- per_node("split_conditions")
  value <- if (size == 1) {
    condition
  } else if (is.null(tree[["leaf_weights"]])) {
    field_values(tree, "base_weights")[(seq_len(n) - 1) * size + element]
  } else {
    field_values(tree, "leaf_weights")[pmax(right, 0) * size + element]
  }
  by_set <- per_node("split_type", 0) == 1
  list(
    left = replace(left + 1, is_leaf, NA),
    right = right + 1,
    feature = per_node("split_indices") + 1,
    default_left = per_node("default_left") != 0,
    condition = condition,
    value = value,
    # Before 3.2, a tree with vector leaves stores no cover or gain.
    cover = per_node("sum_hessian", if (size > 1) NA_real_),
    gain = per_node("loss_changes", if (size > 1) NA_real_),
    by_set = by_set,
    set = category_sets(tree, by_set & !is_leaf)
  )
}

category_sets <- function(tree, by_set) {
  sets <- vector("list", length(by_set))
  if (!any(by_set)) {
    return(sets)
  }
  codes <- field_values(tree, "categories")
  at <- match(which(by_set) - 1, field_values(tree, "categories_nodes"))
  starts <- field_values(tree, "categories_segments")[at]
  sizes <- field_values(tree, "categories_sizes")[at]
  require_valid(
    c(starts >= 0, sizes >= 0, starts + sizes <= length(codes), codes >= 0, codes <= 2^24, codes == trunc(codes)),
    "categories"
  )
  # Overlapping sets could take memory in proportion to the square of the file's size.
  require_valid(sum(sizes) <= length(codes), "categories")
  replace(sets, by_set, Map(function(start, size) codes[start + seq_len(size)], starts, sizes))
}

# The nodes of all the trees, tree by tree and level by level. Pruned nodes, which XGBoost keeps, are dropped.
xgboost_nodes <- function(trees) {
  # XGBoost sends a set's categories to the right.
  with_sets_left <- function(tree) {
    swaps <- tree$by_set & !is.na(tree$left)
    children <- list(left = ifelse(swaps, tree$right, tree$left), right = ifelse(swaps, tree$left, tree$right))
    c(replace(tree, names(children), children), list(missing_left = xor(tree$default_left, swaps)))
  }
  nodes <- joined_nodes(lapply(Map(tree_arrays, trees$stored, trees$element, trees$size), with_sets_left))
  require_valid(!is.null(nodes) && !anyNA(nodes$missing_left), "trees' children")
  nodes
}

xgboost_forest <- function(nodes, trees, levels, baseline) {
  nodes[c("cover", "gain")] <- lapply(nodes[c("cover", "gain")], as_single)
  nodes$value <- as_single(nodes$value) * trees$weight[nodes$tree]
  require_valid(is.finite(nodes$value[is.na(nodes$left)]), "leaves")
  threshold <- as_single(nodes$condition)
  nodes$threshold <- widened(replace(threshold, is.na(threshold), -Inf))
  imported_forest(nodes, trees, levels, baseline)
}
