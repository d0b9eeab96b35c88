# Simpler forests that predict the same, for the code that needs one value in a leaf, one bag, or sets of levels.

bag_count <- function(forest) forest$bags %||% 1L

# The number of values in a node.
leaf_width <- function(forest) max(length(forest$value) %/% max(length(forest$feature), 1L), 1L)

# The model's `features` and `forest`, with all of the simplifications below.
plain_trees <- function(model) {
  trees <- with_level_sets(model)
  replace(trees, "forest", list(mean_of_bags(scalar_leaves(trees$forest))))
}

# Each tree with vector leaves becomes a copy for each output.
scalar_leaves <- function(forest) {
  width <- leaf_width(forest)
  if (width == 1) {
    return(forest)
  }
  copy_of <- rep(seq_along(forest$root), each = width)
  element <- rep(seq_len(width) - 1L, length(forest$root))
  sizes <- diff(c(forest$root, length(forest$feature)))[copy_of]
  node <- sequence(sizes, forest$root[copy_of] + 1L)
  set_sizes <- diff(c(0L, forest$set_end))[node]
  by_node <- c("feature", "threshold", "missing_left", "cover", "gain")
  copies <- replace(forest, by_node, lapply(forest[by_node], `[`, node))
  copies$root <- cumsum(sizes) - sizes
  copies$round <- forest$round[copy_of]
  copies$output <- forest$output[copy_of] + element
  copies$left <- forest$left[node] + (seq_along(node) - node) * (copies$feature >= 0)
  copies$sets <- forest$sets[sequence(set_sizes, forest$set_end[node] - set_sizes + 1L)]
  copies$set_end <- cumsum(set_sizes)
  copies$value <- forest$value[(node - 1) * width + rep(element, sizes) + 1]
  copies
}

# The trees of all the bags add to the same outputs, each with its share of its values.
mean_of_bags <- function(forest) {
  bags <- bag_count(forest)
  if (bags == 1) {
    return(forest)
  }
  forest$bags <- NULL
  forest$baseline <- rowMeans(matrix(forest$baseline, ncol = bags))
  forest$output <- forest$output %% length(forest$baseline)
  forest$value <- forest$value / bags
  forest
}

# Each split on a hidden predictor becomes a split on the levels of its factor. Gives the `features` and the `forest`.
with_level_sets <- function(model) {
  features <- model$features
  forest <- model$forest
  is_hidden <- are_hidden(features$derived)
  if (!any(is_hidden)) {
    return(list(features = features, forest = forest))
  }
  sets <- vector("list", length(forest$feature))
  set_sizes <- diff(c(0L, forest$set_end))
  sets[set_sizes > 0] <- split(forest$sets, rep(seq_along(sets), set_sizes))
  for (k in which(is_hidden)) {
    nodes <- which(forest$feature == length(features$name) + k - 1L)
    factor <- features$derived[[k]]$inputs
    levels <- forest$levels[[factor + 1]]
    values <- values_of_levels(features$derived[[k]], levels)
    thresholds <- unique(forest$threshold[nodes])
    below <- lapply(thresholds, function(threshold) pack_levels(which(values[-1] < threshold) - 1L, levels))
    sets[nodes] <- below[match(forest$threshold[nodes], thresholds)]
    forest$missing_left[nodes] <- as.raw(values[[1]] < forest$threshold[nodes])
    forest$threshold[nodes] <- 0
    forest$feature[nodes] <- factor
  }
  forest$sets <- as.integer(unlist(sets))
  forest$set_end <- cumsum(lengths(sets))
  forest$levels <- utils::head(forest$levels, -sum(is_hidden))
  features$derived <- if (!all(is_hidden)) features$derived[!is_hidden]
  list(features = features, forest = forest)
}

# What a lookup on one factor gives a missing value, and then each level.
values_of_levels <- function(predictor, levels) {
  codes <- matrix(c(NA, seq_len(levels) - 1))
  source <- list(form = "matrix", rows = nrow(codes), kept = NULL, values = codes, picks = 1L)
  source$derived <- list(replace(predictor, "inputs", 0L))
  engine(engine_read_columns(source, 1L, choose_device("cpu", 1L, NULL)))[, 1]
}
