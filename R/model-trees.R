#' The nodes of a model's trees
#'
#' Two models have the same trees when these tables are `identical()`.
#' @param fit A model from [histboost()].
#' @returns A data frame with a row for each node, and the attribute `baseline`: the value that each output starts from.
#'   * `tree`, `round`, `output`: the tree's number, its round, and the class, quantile or response it adds to. That
#'     is `NA` for a tree with vector leaves, which adds to all.
#'   * `node`, `left`, `right`: the node's number within its tree, from 1 at the root, and those of its children.
#'   * `feature`: the column or derived predictor that it splits on, `NA` in a leaf.
#'   * `threshold`: a row goes left if its value is below this. An ordered factor's levels count from 0.
#'   * `levels`: a list column; for a factor's split, the labels that go left.
#'   * `missing`: where missing values go, `"left"` or `"right"`. If the node saw none in training, they go the
#'     same way as zero, or for a factor to the child with more cover.
#'   * `value`: what the node adds to the link if it is a leaf, or would add if it were. Under objectives that refit
#'     their leaves, a split's value is the mean of its leaves. With vector leaves it is a matrix, with a column for
#'     each output.
#'   * `cover`, `gain`: its sum of hessians, and its split's gain. With vector leaves, `cover` is the outputs' mean.
#'   * `bag`, in a model of several: the bag of its tree. `value` is then already divided by their number.
#' @examples
#' hb_trees(histboost(mpg ~ wt + factor(cyl), mtcars, trees = 2, depth = 2))
#' @export
hb_trees <- function(fit) {
  require_argument(missing(fit), "fit")
  fit <- check_model(fit, "fit")
  trees <- with_level_sets(fit)
  forest <- mean_of_bags(trees$forest)
  features <- shown_features(fit$features)
  width <- leaf_width(forest)
  levels <- engine(engine_left_levels(forest))
  tree <- rep(seq_along(forest$root), diff(c(forest$root, length(forest$feature))))
  is_leaf <- forest$feature < 0
  in_splits <- function(values) replace(values, is_leaf, NA)
  feature <- in_splits(forest$feature + 1L)
  on_factor <- which(features$kind[feature] == "factor")
  levels[on_factor] <- Map(
    function(set, labels) labels[set + 1L],
    levels[on_factor],
    features$detail[feature[on_factor]]
  )
  left <- in_splits(forest$left) - forest$root[tree] + 1L
  nodes <- list2DF(list(
    tree = tree,
    round = forest$round[tree] + 1L,
    output = if (width == 1) forest$output[tree] + 1L else rep(NA_integer_, length(tree)),
    node = seq_along(tree) - forest$root[tree],
    left = left,
    right = left + 1L,
    feature = features$name[feature],
    threshold = replace(in_splits(forest$threshold), on_factor, NA),
    levels = levels,
    missing = in_splits(c("right", "left")[(forest$missing_left != 0) + 1L]),
    value = double(length(tree)),
    cover = forest$cover,
    gain = in_splits(forest$gain)
  ))
  nodes$value <- if (width == 1) {
    forest$value
  } else {
    matrix(forest$value, ncol = width, byrow = TRUE, dimnames = list(NULL, output_names(fit$response)))
  }
  if (bag_count(fit$forest) > 1) {
    nodes$bag <- fit$forest$output[tree] %/% fit$response$outputs + 1L
  }
  structure(nodes, baseline = forest$baseline)
}
