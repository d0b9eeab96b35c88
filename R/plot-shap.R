#' Plot SHAP values
#'
#' | Call | Shows |
#' | --- | --- |
#' | `plot(shap)` | A point for each row and feature, coloured by the rank of the feature's value. |
#' | `plot(shap, "a")` | The SHAP values of `a` against its values. |
#' | `plot(shap, c("a", "b"))` | The same, coloured by `b`. |
#' | `plot(shap, row = 1)` | The steps from the baseline to one row's link. |
#' | `plot(shap, row = c(1, 2))` | What puts row 1 above row 2: the steps from the second's link to the first's. |
#'
#' If `shap` has interactions, the first call draws a grid of each pair's mean absolute interaction, and the third draws
#' the interaction of `a` and `b`. Both add the entries `[, a, b]` and `[, b, a]`, which each hold half of it.
#' @param x The result of [hb_shap()].
#' @param feature One or two features' names.
#' @param row The number of a row to explain, or of two to compare.
#' @param points The maximum number of rows to draw, which are evenly spaced. Features are still ranked on all rows.
#' @inheritParams plot.histboost
#' @returns A ggplot2 object.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' shap <- hb_shap(histboost(stations ~ ., quakes, trees = 50, depth = 3), quakes)
#' plot(shap)
#' plot(shap, c("mag", "depth"))
#' plot(shap, row = 3)
#' @export
plot.hb_shap <- function(x, feature = NULL, row = NULL, ..., output = NULL, top = 12, points = 2000) {
  check_dots_empty(...)
  require_ggplot2()
  features <- attr(x, "features")
  if (!is_whole_shap(x)) {
    abort("{.arg x} must be the whole result of {.fn hb_shap}. Give that function the rows to plot.", "type")
  }
  if (nrow(x) == 0 || length(features$name) == 0) {
    abort("There is nothing to plot: {if (nrow(x) == 0) 'no row was explained' else 'no tree has a split'}.", "no_rows")
  }
  if (!is.null(feature) && !is.null(row)) {
    abort("Give {.arg feature} or {.arg row}, but not both.", "argument")
  }
  top <- check_count_or_inf(top, "top")
  rows <- unique(round(seq(1, nrow(x), length.out = min(check_count_or_inf(points, "points"), nrow(x)))))
  view <- shap_view(x, output)
  if (!is.null(row)) {
    plot_shap_row(view, vapply(if (length(row) == 2) row else list(row), check_count, 0L, "row", to = nrow(x)), top)
  } else if (!is.null(feature)) {
    plot_shap_feature(view, check_plotted_features(feature, x), rows)
  } else if (has_interactions(x)) {
    plot_shap_pairs(view, top)
  } else {
    plot_shap_summary(view, top, rows)
  }
}

check_plotted_features <- function(feature, shap) {
  feature <- check_feature_names(feature, colnames(shap))
  unused <- setdiff(feature, attr(shap, "features")$name)
  if (length(unused) > 0) {
    abort("No tree splits on {.field {unused[[1]]}}, so its SHAP values are all 0. Plot another feature.", "argument")
  }
  feature
}

# The chosen outputs and the features that the trees use. `values` is rows by features by outputs, `pairs` has the
# features twice, and column(name) gives a feature's own values.
shap_view <- function(shap, output) {
  features <- attr(shap, "features")
  baseline <- attr(shap, "baseline")
  outputs <- choose_outputs(output, names(baseline))
  used <- match(features$name, colnames(shap))
  paired <- has_interactions(shap)
  whole <- array(shap, c(nrow(shap), ncol(shap), if (paired) ncol(shap) else 1, length(baseline)))
  pairs <- whole[, used, if (paired) used else 1, outputs, drop = FALSE]
  list(
    values = rowSums(aperm(pairs, c(1, 2, 4, 3)), dims = 3),
    pairs = if (paired) pairs,
    names = features$name,
    column = function(name) {
      j <- match(name, features$name)
      decode_feature(features$values[, j], features$kind[[j]], features$detail[[j]])
    },
    baseline = baseline[outputs],
    outputs = factor(names(baseline)[outputs] %||% "", names(baseline)[outputs] %||% ""),
    all_outputs = names(baseline),
    link_name = attr(shap, "link_name") %||% "prediction",
    caption = function(features = ncol(shap), rows = nrow(shap), ...) {
      showing(
        features = c(features, ncol(shap)),
        outputs = c(length(outputs), length(baseline)),
        rows = c(rows, nrow(shap)),
        ...
      )
    }
  )
}

# The positions of the features with the largest SHAP values. Each output counts the same, whatever its scale.
leading_features <- function(values, top) {
  sizes <- rowSums(matrix(apply(colSums(abs(values)), 2, as_proportions), ncol(values)))
  utils::head(order(-sizes), min(top, length(sizes)))
}

feature_axis <- function(labels) {
  ggplot2::scale_y_continuous(NULL, -seq_along(labels), labels = labels, expand = ggplot2::expansion(add = 0.3))
}

plot_shap_summary <- function(view, top, rows) {
  shown <- leading_features(view$values, top)
  values <- view$values[rows, shown, , drop = FALSE]
  ranks <- lapply(view$names[shown], function(name) {
    column <- view$column(name)[rows]
    if (is.factor(column) && !is.ordered(column) || all(is.na(column))) {
      return(rep(NA_real_, length(rows)))
    }
    ranks <- rank(as.double(column), na.last = "keep")
    ends <- range(ranks, na.rm = TRUE)
    if (diff(ends) > 0) (ranks - ends[[1]]) / diff(ends) else ranks * 0 + 0.5
  })
  swarm <- data.frame(
    shap = as.vector(values),
    y = as.vector(apply(values, 2:3, swarm_offsets)) - rep(seq_along(shown), each = length(rows)),
    rank = unlist(ranks),
    output = rep(view$outputs, each = length(rows) * length(shown))
  )
  ggplot2::ggplot(swarm, ggplot2::aes(.data$shap, .data$y, colour = .data$rank)) +
    ggplot2::geom_vline(xintercept = 0, colour = ink[["faint"]]) +
    draw_points(length(rows)) +
    ggplot2::scale_colour_gradientn(
      "Feature's\nvalue",
      colours = c(ink[["low"]], "#B9A6C9", ink[["high"]]),
      limits = 0:1,
      breaks = 0:1,
      labels = c("low", "high"),
      na.value = "grey45"
    ) +
    feature_axis(fold_names(view$names[shown])) +
    output_panels(view$all_outputs, scales_for(swarm$shap, swarm$output, "x")) +
    ggplot2::labs(
      x = paste0("SHAP value (", view$link_name, ")"),
      caption = paste(
        c(view$caption(length(shown), length(rows)), if (anyNA(swarm$rank)) "Grey: a factor, or missing"),
        collapse = ". "
      )
    ) +
    plot_theme(legend.key.width = ggplot2::unit(0.6, "lines"))
}

draw_points <- function(count, ...) {
  ggplot2::geom_point(..., shape = 16, size = if (count > 300) 1.2 else 1.8, alpha = if (count > 300) 0.6 else 0.85)
}

plot_shap_feature <- function(view, feature, rows) {
  j <- match(feature, view$names)
  is_pair <- length(j) == 2 && !is.null(view$pairs)
  values <- if (is_pair) 2 * view$pairs[rows, j[[1]], j[[2]], ] else view$values[rows, j[[1]], ]
  points <- data.frame(
    x = rep(as_drawn(view$column(feature[[1]])[rows]), length(view$outputs)),
    shap = as.vector(values),
    output = rep(view$outputs, each = length(rows))
  )
  colour <- if (length(j) == 2) colour_by(view$column(feature[[2]])[rows], feature[[2]])
  points$colour <- rep(colour$values, length(view$outputs))
  draw <- function(...) {
    if (is.null(colour)) draw_points(length(rows), ..., colour = ink[["low"]]) else draw_points(length(rows), ...)
  }
  levels <- nlevels(points$x)
  if (is.factor(points$x)) {
    points <- points[has_common_level(points$x), ]
    points$x <- if (is.ordered(points$x)) droplevels(points$x) else stats::reorder(droplevels(points$x), -points$shap)
    layers <- list(draw(position = ggplot2::position_jitter(0.25, 0, seed = 1)), flip_for_factor(points$x))
  } else {
    is_missing <- is.na(points$x)
    layers <- list(
      draw(data = points[!is_missing, ]),
      if (any(is_missing)) ggplot2::geom_rug(data = points[is_missing, ], sides = "r", colour = ink[["faint"]])
    )
  }
  notes <- c(
    view$caption(rows = length(rows), `levels, the commonest` = c(nlevels(points$x), levels)),
    if (!is.factor(points$x) && anyNA(points$x)) "Ticks on the right: rows where it is missing"
  )
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$shap)) +
    ggplot2::geom_hline(yintercept = 0, colour = ink[["faint"]]) +
    layers +
    colour$layers +
    output_panels(view$all_outputs, scales_for(points$shap, points$output, if (is.factor(points$x)) "x" else "y")) +
    ggplot2::labs(
      x = axis_title(feature[[1]]),
      y = paste0(if (is_pair) "SHAP interaction" else "SHAP value", " (", view$link_name, ")"),
      caption = paste(notes, collapse = ". ")
    ) +
    plot_theme()
}

plot_shap_row <- function(view, row, top) {
  values <- view$values[row[[1]], , , drop = FALSE]
  is_pair <- length(row) == 2
  if (is_pair) {
    other <- view$values[row[[2]], , , drop = FALSE]
    values <- values - other
    view$baseline <- view$baseline + as.vector(apply(other, 3, sum))
  }
  shown <- leading_features(values, top)
  rest <- length(view$names) - length(shown)
  steps <- matrix(values[1, shown, ], length(shown))
  own <- vapply(
    view$names[shown],
    function(name) paste(shorten(describe_values(view$column(name)[row]), 22), collapse = " vs "),
    ""
  )
  labels <- paste(fold_names(view$names[shown]), "=", own)
  if (rest > 0) {
    steps <- rbind(steps, colSums(matrix(values[1, -shown, ], rest)))
    labels <- c(labels, cli::pluralize("{rest} other feature{?s}"))
  }
  ends <- as.vector(apply(steps, 2, cumsum)) + rep(view$baseline, each = nrow(steps))
  bars <- data.frame(
    y = -seq_along(labels),
    shap = as.vector(steps),
    from = unname(ends) - as.vector(steps),
    to = unname(ends),
    output = rep(view$outputs, each = nrow(steps))
  )
  lines <- data.frame(baseline = unname(view$baseline), link = bars$to[bars$y == min(bars$y)], output = view$outputs)
  span <- paste(
    if (is_pair) "link" else "baseline",
    short_numbers(lines$baseline),
    "to link",
    short_numbers(lines$link)
  )
  is_single <- is.null(view$all_outputs)
  ggplot2::ggplot(bars, ggplot2::aes(y = .data$y)) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$baseline),
      lines,
      linetype = "dashed",
      colour = ink[["faint"]]
    ) +
    ggplot2::geom_segment(
      ggplot2::aes(.data$to, xend = .data$to, yend = pmax(.data$y - 1, min(.data$y) - 0.6)),
      colour = ink[["faint"]],
      linewidth = 0.3
    ) +
    ggplot2::geom_tile(
      ggplot2::aes((.data$from + .data$to) / 2, width = abs(.data$shap), fill = .data$shap > 0),
      height = 0.7
    ) +
    ggplot2::geom_text(
      ggplot2::aes(pmax(.data$from, .data$to), label = signed_numbers(.data$shap)),
      hjust = -0.15,
      size = 3
    ) +
    ggplot2::scale_fill_manual(values = c(`FALSE` = ink[["low"]], `TRUE` = ink[["high"]]), guide = "none") +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(c(0.05, if (is_single) 0.18 else 0.7))) +
    feature_axis(labels) +
    output_panels(view$all_outputs, scales_for(c(bars$from, bars$to), rep(bars$output, 2), "x")) +
    ggplot2::labs(
      subtitle = paste0("Row ", paste(row, collapse = " against row "), if (is_single) paste(": from", span)),
      x = capitalise(view$link_name),
      caption = paste(
        c(view$caption(), if (is_pair) paste("Dashed: row", row[[2]]) else "Dashed: the baseline"),
        collapse = ". "
      )
    ) +
    plot_theme(panel.grid.major.y = ggplot2::element_blank())
}

plot_shap_pairs <- function(view, top) {
  shown <- leading_features(view$values, top)
  if (length(shown) < 2) {
    abort("A grid of interactions needs two features. Pass {.arg feature} or {.arg row}.", "argument")
  }
  names <- factor(view$names[shown], view$names[shown])
  cells <- expand.grid(a = names, b = names, output = view$outputs)
  cells$size <- 2 * as.vector(colMeans(abs(view$pairs[, shown, shown, , drop = FALSE])))
  ggplot2::ggplot(
    cells[as.integer(cells$a) < as.integer(cells$b), ],
    ggplot2::aes(.data$a, .data$b, fill = .data$size)
  ) +
    ggplot2::geom_tile(colour = "white") +
    ggplot2::scale_fill_gradient("Mean absolute\ninteraction", low = "grey96", high = ink[["low"]], limits = c(0, NA)) +
    ggplot2::scale_x_discrete(NULL, labels = function(names) shorten(names, 24)) +
    ggplot2::scale_y_discrete(NULL, labels = fold_names, limits = rev) +
    output_panels(view$all_outputs) +
    ggplot2::labs(caption = view$caption(length(shown))) +
    plot_theme(panel.grid = ggplot2::element_blank(), axis.text.x = ggplot2::element_text(angle = 45, hjust = 1))
}
