#' Plot a search for settings
#'
#' Draws each candidate's held-out metric against each setting that varies, with one standard error either way.
#' @param x The result of [hb_tune()].
#' @param ... Must be empty.
#' @returns A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' plot(hb_tune(mpg ~ ., mtcars, trials = 6, seed = 1, threads = 1))
#' @export
plot.hb_tune <- function(x, ...) {
  check_dots_empty(...)
  require_ggplot2()
  results <- x$results
  varied <- setdiff(names(results), c("mean", "se", "stopped", if (ncol(results) > 4) "trees"))
  outcomes <- c("Best", "Finished", "Stopped early")
  results$outcome <- factor(outcomes[c(1, 2 + results$stopped[-1])], outcomes)
  results$se[is.na(results$se)] <- 0
  points <- do.call(rbind, lapply(varied, setting_points, results))
  points$setting <- factor(points$setting, varied)
  # A value is prefixed by its setting, so that each panel can have its own order.
  points$value <- factor(points$value, unique(points$value))
  ggplot2::ggplot(points[order(points$outcome, decreasing = TRUE), ], ggplot2::aes(.data$value, .data$mean)) +
    ggplot2::geom_pointrange(
      ggplot2::aes(ymin = .data$mean - .data$se, ymax = .data$mean + .data$se, colour = .data$outcome),
      position = ggplot2::position_jitter(0.2, 0, seed = 1),
      size = 0.2,
      linewidth = 0.3,
      na.rm = TRUE
    ) +
    ggplot2::facet_wrap(ggplot2::vars(.data$setting), scales = "free_x") +
    ggplot2::scale_x_discrete(
      labels = function(values) sub(".*=", "", values),
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::scale_colour_manual(values = stats::setNames(ink[c("high", "low", "faint")], outcomes)) +
    ggplot2::labs(x = NULL, y = paste("Held-out", x$metric), colour = NULL, caption = "Bars: one standard error") +
    plot_theme(legend.position = "top")
}

setting_points <- function(name, results) {
  results <- results[order(results[[name]]), ]
  values <- paste0(name, "=", describe_values(results[[name]]))
  data.frame(setting = name, value = values, results[c("mean", "se", "outcome")])
}
