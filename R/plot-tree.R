# One tree, from left to right, which leaves room for long names.

plot_tree <- function(fit, tree, depth) {
  trees <- length(fit$forest$root)
  if (trees == 0) {
    abort("The model has no trees to draw.", "argument")
  }
  tree <- check_count(tree, "tree", to = trees)
  nodes <- hb_trees(fit)
  if (is.matrix(nodes$value)) {
    nodes <- nodes[nodes$tree == tree, ]
    largest <- max.col(abs(nodes$value), "first")
    nodes$of_output <- paste0(" ", shorten(colnames(nodes$value)[largest], 12))
    nodes$value <- nodes$value[cbind(seq_along(largest), largest)]
  }
  nodes <- lay_out_tree(nodes[nodes$tree == tree, ], check_count_or_inf(depth, "depth"))
  nodes$cover[is.na(nodes$cover)] <- 0
  splits <- nodes[!nodes$is_tip, ]
  tips <- nodes[nodes$is_tip, ]
  branches <- nodes[match(c(splits$left, splits$right), nodes$node), ]
  branches$from <- rep(splits$y, 2)
  width <- max(nodes$x, 1)
  letters <- min(28, max(10, 60 %/% width))
  branches$rule <- describe_branches(splits, shown_features(fit$features), letters)
  is_crowded <- nrow(tips) > 10 & abs(branches$y - branches$from)[seq_len(nrow(splits))] < 1
  splits$label <- ifelse(is_crowded, shorten(splits$feature, 1.2 * letters), fold_names(splits$feature, 1.2 * letters))
  tips$label <- paste0(
    signed_numbers(tips$value),
    tips$of_output,
    ifelse(tips$leaves > 1, sprintf(" (%d leaves)", tips$leaves), "")
  )
  output <- if (is.null(nodes$of_output)) {
    output_names(fit$response)[nodes$output[[1]]]
  } else {
    "the output that each leaf changes most"
  }
  limit <- max(abs(tips$value), .Machine$double.xmin) * 1.6
  draw_rules <- function(geom, ...) geom(ggplot2::aes(.data$x - 0.53, label = .data$rule), branches, size = 2.6, ...)

  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    lapply(
      list(
        ggplot2::aes(xend = .data$x - 1, yend = .data$y, linewidth = .data$cover),
        ggplot2::aes(x = .data$x - 1, xend = .data$x - 1, yend = .data$from, linewidth = .data$cover)
      ),
      function(line) ggplot2::geom_segment(line, branches, colour = "grey78", lineend = "round")
    ) +
    draw_rules(ggplot2::geom_label, colour = "white", label.padding = ggplot2::unit(0.1, "lines")) +
    draw_rules(ggplot2::geom_text, colour = "grey20") +
    ggplot2::geom_label(
      ggplot2::aes(.data$x - 0.08, label = .data$label),
      splits,
      hjust = 0,
      size = 2.8,
      lineheight = 0.85,
      label.padding = ggplot2::unit(0.18, "lines")
    ) +
    ggplot2::geom_label(ggplot2::aes(label = .data$label, fill = .data$value), tips, hjust = 0, size = 2.8) +
    ggplot2::scale_fill_gradient2(low = ink[["low"]], high = ink[["high"]], limits = c(-limit, limit)) +
    ggplot2::scale_linewidth(range = c(0.2, 3), limits = c(0, NA)) +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(c(0.02, if (any(tips$leaves > 1)) 0.27 else 0.14))) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(add = 0.8)) +
    ggplot2::labs(
      subtitle = paste0("Tree ", tree, " of ", trees, if (!is.null(output)) paste(", for", shorten(output, 50))),
      x = NULL,
      y = NULL,
      caption = paste0("Each leaf adds its value to the ", scale_name(fit), ". Missing values follow NA.")
    ) +
    plot_theme(legend.position = "none", axis.text = ggplot2::element_blank(), panel.grid = ggplot2::element_blank())
}

# The nodes down to `depth`, with their coordinates. A tip is a leaf, or a subtree that is drawn as one node.
lay_out_tree <- function(nodes, depth) {
  splits <- which(!is.na(nodes$left))
  children <- cbind(nodes$left, nodes$right)
  x <- y <- numeric(nrow(nodes))
  leaves <- tips <- rep(1L, nrow(nodes))
  for (node in splits) {
    x[children[node, ]] <- x[[node]] + 1
  }
  for (node in rev(splits)) {
    leaves[[node]] <- sum(leaves[children[node, ]])
    tips[[node]] <- if (x[[node]] < depth) sum(tips[children[node, ]]) else 1L
  }
  drawn <- splits[x[splits] < depth]
  for (node in drawn) {
    y[children[node, ]] <- y[[node]] - c(0, tips[[children[node, 1]]])
  }
  for (node in rev(drawn)) {
    y[[node]] <- mean(y[children[node, ]])
  }
  cbind(nodes, x, y, leaves, is_tip = !seq_along(x) %in% drawn)[x <= depth, ]
}

# The rules of the left branches, then those of the right.
describe_branches <- function(splits, features, letters) {
  rules <- vapply(
    seq_len(nrow(splits)),
    function(k) {
      j <- match(splits$feature[[k]], features$name)
      rules <- describe_split(
        splits$threshold[[k]],
        splits$levels[[k]],
        features$kind[[j]],
        features$detail[[j]],
        letters
      )
      takes_missing <- splits$missing[[k]] == c("left", "right")
      replace(rules, takes_missing, toString(c(setdiff(rules[takes_missing], ""), "NA")))
    },
    character(2)
  )
  as.vector(t(rules))
}

describe_split <- function(threshold, left, kind, detail, letters) {
  if (kind == "factor") {
    return(c(list_levels(left, letters), list_levels(setdiff(detail, left), letters)))
  }
  if (kind == "ordered") {
    first_right <- detail[seq_along(detail) - 1 >= threshold][1]
    cut <- if (!is.na(first_right)) shorten(first_right, letters)
  } else {
    # A threshold can fall between two dates, so show the first date that goes right.
    cut <- describe_values(decode_feature(if (kind == "Date") ceiling(threshold) else threshold, kind, detail))
  }
  if (is.null(cut)) c("any level", "") else paste(c("<", ">="), cut)
}

list_levels <- function(levels, letters) {
  if (sum(nchar(levels) + 2) <= letters + 2 || length(levels) == 1) {
    return(shorten(toString(levels), letters))
  }
  shown <- max(1, sum(cumsum(nchar(levels) + 2) <= letters - 2))
  paste0(shorten(toString(levels[seq_len(shown)]), letters - 3), " +", length(levels) - shown)
}
