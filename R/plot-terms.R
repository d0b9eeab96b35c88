# The curves of an additive model.

plot_terms <- function(fit, feature, top, output) {
  table <- tree_effects(fit, "A plot of terms needs")
  table <- table[!is.na(table$level), ]
  known <- unique(table$feature)
  names <- if (is.null(feature)) {
    utils::head(intersect(gain_importance(fit)$feature, known), min(check_count_or_inf(top, "top"), length(known)))
  } else {
    vapply(feature, check_feature_names, "", known)
  }
  outputs <- output_names(fit$response)
  shown <- choose_outputs(output, outputs)
  panels <- Map(
    term_panel,
    names,
    seq_along(names),
    MoreArgs = list(fit = fit, table = table[table$output %in% shown, ])
  )
  gather <- function(field) do.call(rbind, lapply(unname(panels), `[[`, field))
  points <- gather("points")
  points$feature <- factor(points$feature, names)
  colour <- if (!is.null(outputs)) colour_by(factor(outputs[points$output], outputs[shown]), "")
  points$colour <- colour$values
  has_bands <- bag_count(fit$forest) > 1
  ends <- ggplot2::aes(ymin = .data$effect - 2 * .data$se, ymax = .data$effect + 2 * .data$se)
  curves <- points[points$is_curve, ]
  levels <- points[!points$is_curve, ]
  ticks <- gather("ticks")
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$effect, group = .data$output)) +
    ggplot2::geom_hline(yintercept = 0, colour = ink[["faint"]]) +
    list(
      if (has_bands) ggplot2::geom_ribbon(ends, curves, colour = NA, alpha = 0.2),
      if (has_bands) ggplot2::geom_linerange(ends, levels),
      ggplot2::geom_path(data = curves),
      ggplot2::geom_point(data = levels),
      colour$layers
    ) +
    ggplot2::facet_wrap("feature", scales = "free_x", labeller = ggplot2::as_labeller(fold_names)) +
    ggplot2::scale_x_continuous(NULL, breaks = ticks$x, labels = ticks$label, guide = ggplot2::guide_axis(angle = 45)) +
    ggplot2::labs(
      y = paste("Effect on the", scale_name(fit)),
      caption = paste(
        c(
          showing(features = c(length(names), length(known))),
          if (has_bands) "Bands: two standard errors" else "For bands, fit several bags"
        ),
        collapse = ". "
      )
    ) +
    plot_theme()
}

# A feature's `points` and `ticks`. One axis serves all the panels, so the nth has the stretch from 2 n to 2 n + 1.
term_panel <- function(name, n, fit, table) {
  cells <- table[table$feature == name, ]
  shown <- shown_features(fit$features)
  j <- match(name, shown$name)
  is_curve <- !is.na(cells$lower[[1]])
  if (is_curve) {
    finite <- cells$upper[is.finite(cells$upper)]
    span <- fit$volumes[[name]]$range %||% guessed_range(finite)
    x <- pmin(pmax(c(rbind(cells$lower, cells$upper)), span[[1]]), span[[2]])
    cells <- cells[rep(seq_len(nrow(cells)), each = 2), ]
    linear <- fit$features[["linear"]]
    at <- match(j - 1, linear$columns)
    if (!is.na(at)) {
      cells$effect <- cells$effect + linear$slopes[at, cells$output] * (x - linear$centres[[at]])
    }
    ends <- as_drawn(decode_feature(span, shown$kind[[j]], shown$detail[[j]]))
    marks <- pretty(ends, 4)
    marks <- marks[marks >= ends[[1]] & marks <= ends[[2]]]
    ticks <- data.frame(x = as.double(marks), label = describe_values(marks))
  } else {
    labels <- unique(cells$level)
    labels <- labels[sort(utils::head(order(-cells$cover[seq_along(labels)]), most_levels))]
    cells <- cells[cells$level %in% labels, ]
    x <- match(cells$level, labels)
    span <- c(0.5, length(labels) + 0.5)
    ticks <- data.frame(x = seq_along(labels), label = shorten(labels, 15))
  }
  place <- function(x) 2 * n + (x - span[[1]]) / max(diff(span), .Machine$double.xmin)
  list(points = cbind(cells, x = place(x), is_curve), ticks = replace(ticks, "x", list(place(ticks$x))))
}

# A model that was not fitted as an additive one knows only its thresholds.
guessed_range <- function(breaks) {
  ends <- range(if (length(breaks) > 0) breaks else 0)
  ends + c(-1, 1) * if (diff(ends) > 0) diff(ends) / 10 else 1
}
