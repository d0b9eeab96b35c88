#' Plot partial dependence
#'
#' One feature is drawn as a curve, or as a point for each level of a factor. Two features are drawn as a heat map,
#' unless one of them has at most eight values, which then get a curve each. With one feature and `individual = TRUE`,
#' the curves of up to 100 rows are drawn behind the mean. For a factor with more than 25 levels, only the levels with
#' the highest and lowest predictions are shown.
#' @param x The result of [hb_partial()].
#' @inheritParams plot.histboost
#' @returns A ggplot2 object.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' fit <- histboost(stations ~ ., quakes, trees = 50, depth = 3)
#' plot(hb_partial(fit, quakes, "mag", individual = TRUE))
#' plot(hb_partial(fit, quakes, c("mag", "depth"), grid = 10))
#' @export
plot.hb_partial <- function(x, ..., output = NULL) {
  check_dots_empty(...)
  require_ggplot2()
  roles <- attr(x, "roles")
  if (is.null(roles) || !all(roles %in% names(x)) || nrow(x) == 0) {
    abort("{.arg x} must have rows, and all the columns that {.fn hb_partial} gave it.", "type")
  }
  curves <- list2DF(stats::setNames(.subset(x, roles), names(roles)))
  axes <- intersect(c("x", "z"), names(roles))
  curves[axes] <- lapply(curves[axes], as_drawn)
  outputs <- if (!is.null(curves$output)) levels(droplevels(curves$output))
  shown <- choose_outputs(output, outputs)
  curves$output <- curves$output %||% factor("")
  curves <- curves[curves$output %in% (outputs[shown] %||% ""), ]
  long <- Filter(function(axis) nlevels(curves[[axis]]) > most_levels, axes)
  levels <- sum(vapply(curves[long], nlevels, 0L))
  for (axis in axes) {
    curves <- with_drawable_values(curves, axis)
  }
  means <- mean_curves(curves, axes, attr(x, "shares"))
  title <- paste("Mean", attr(x, "scale_name") %||% "prediction")
  drawing <- if (length(axes) == 1) draw_curve(means, curves, roles, title) else draw_pair(means, roles, title)
  is_flipped <- inherits(drawing$coordinates, "CoordFlip")
  drawing +
    output_panels(outputs, scales_for(means$value, means$output, if (is_flipped) "x" else "y")) +
    ggplot2::labs(
      caption = showing(
        outputs = c(length(shown), length(outputs)),
        `levels, those of highest and lowest value` = c(sum(vapply(curves[long], nlevels, 0L)), levels)
      )
    ) +
    plot_theme()
}

# Drops what an axis cannot show: missing numbers, and levels beyond `most_levels`. More than eight unordered levels are
# sorted by their mean prediction.
with_drawable_values <- function(curves, axis) {
  values <- curves[[axis]]
  if (!is.factor(values)) {
    return(curves[is.finite(values), ])
  }
  ranked <- names(sort(-tapply(curves$value, values, mean)))
  extreme <- ranked[pmin(seq_along(ranked), rev(seq_along(ranked)) + 0.5) <= most_levels / 2 + 0.5]
  keeps_order <- is.ordered(values) || nlevels(values) <= 8
  curves[[axis]] <- factor(values, if (keeps_order) intersect(levels(values), extreme) else extreme, ordered = FALSE)
  curves[is.na(values) | values %in% extreme, ]
}

mean_curves <- function(curves, axes, shares) {
  if (is.null(curves$row)) {
    return(curves)
  }
  keys <- do.call(paste, lapply(curves[c(axes, "output")], function(values) match(values, values)))
  sums <- rowsum(shares[curves$row] * cbind(curves$value, 1), keys, reorder = FALSE)
  replace(curves[!duplicated(keys), ], "value", list(unname(sums[, 1] / sums[, 2])))
}

draw_curve <- function(means, curves, roles, title) {
  is_curve <- !is.factor(means$x) && length(unique(means$x)) > 1
  rows <- unique(curves$row)
  rows <- rows[round(seq(1, length(rows), length.out = min(length(rows), 100)))]
  behind <- if (is_curve) ggplot2::geom_line else ggplot2::geom_point
  ggplot2::ggplot(means, ggplot2::aes(.data$x, .data$value)) +
    list(
      if (length(rows) > 0) behind(ggplot2::aes(group = .data$row), curves[curves$row %in% rows, ], alpha = 0.12),
      if (is_curve) ggplot2::geom_line(colour = ink[["low"]], linewidth = 0.9),
      ggplot2::geom_point(colour = ink[["low"]], size = if (is_curve) 1.5 else 2.5),
      flip_for_factor(means$x)
    ) +
    ggplot2::labs(x = axis_title(roles[["x"]]), y = if (length(rows) > 0) paste(title, "and each row") else title)
}

draw_pair <- function(means, roles, title) {
  count <- function(axis) length(unique(means[[axis]]))
  if (count("z") > 8 && count("x") <= 8 || is.factor(means$x) && !is.factor(means$z) && count("x") <= 8) {
    means[c("x", "z")] <- means[c("z", "x")]
    roles[c("x", "z")] <- roles[c("z", "x")]
  }
  if (count("z") > 8) {
    return(draw_map(means, roles, title))
  }
  colour <- colour_by(as_levels(means$z), roles[["z"]])
  means$colour <- colour$values
  ggplot2::ggplot(means, ggplot2::aes(.data$x, .data$value)) +
    list(if (!is.factor(means$x) && count("x") > 1) ggplot2::geom_line(linewidth = 0.8)) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$colour), stroke = 0.8) +
    ggplot2::scale_shape_manual(colour$title, values = c(0:6, 8), labels = colour$labels, na.value = 16) +
    colour$layers +
    flip_for_factor(means$x) +
    ggplot2::labs(x = axis_title(roles[["x"]]), y = title)
}

as_levels <- function(values) {
  distinct <- sort(unique(values))
  if (is.factor(values)) values else factor(match(values, distinct), labels = make.unique(describe_values(distinct)))
}

# Quantiles are unevenly spaced, so each point gets a cell of the same size.
draw_map <- function(means, roles, title) {
  breaks <- function(values) {
    if (is.factor(values)) ggplot2::waiver() else function(all) all[unique(round(seq(1, length(all), length.out = 8)))]
  }
  ggplot2::ggplot(means, ggplot2::aes(as_levels(.data$x), as_levels(.data$z), fill = .data$value)) +
    ggplot2::geom_tile() +
    ggplot2::scale_fill_viridis_c(fold_names(title, 12)) +
    ggplot2::scale_x_discrete(
      axis_title(roles[["x"]]),
      breaks = breaks(means$x),
      labels = function(names) shorten(names, 20),
      guide = ggplot2::guide_axis(angle = 45)
    ) +
    ggplot2::scale_y_discrete(axis_title(roles[["z"]]), breaks = breaks(means$z), labels = fold_names)
}
