#' @export
plot.hb_compare <- function(x, ...) {
  require_ggplot2()
  shown <- x$differences[order(x$differences$difference, decreasing = !isTRUE(x$is_loss)), ]
  shown$place <- seq_len(nrow(shown))
  shown$outcome <- rep(c("win", "tie", "loss"), c(x$wins, x$ties, x$losses))
  column <- rlang::sym
  ggplot2::ggplot(shown) +
    ggplot2::annotate("rect", xmin = -Inf, xmax = Inf, ymin = x$conf.int[[1]], ymax = x$conf.int[[2]], alpha = 0.15) +
    ggplot2::geom_col(
      ggplot2::aes(!!column("place"), !!column("difference"), fill = !!column("outcome")),
      width = 1,
      show.legend = FALSE
    ) +
    ggplot2::geom_hline(yintercept = x$estimate, linetype = "dashed") +
    ggplot2::scale_fill_manual(values = c(win = "#0072B2", tie = "grey60", loss = "#D55E00")) +
    ggplot2::labs(
      x = paste0(capitalise(names(x$parameter)), ", by difference"),
      y = paste("Difference in", x$metric),
      title = sprintf("%d wins, %d ties, %d losses", x$wins, x$ties, x$losses),
      subtitle = sprintf(
        "Mean %.2g, %g%% interval %.2g to %.2g, p = %.2g",
        x$estimate,
        100 * attr(x$conf.int, "conf.level"),
        x$conf.int[[1]],
        x$conf.int[[2]],
        x$p.value
      )
    ) +
    ggplot2::theme_minimal()
}

#' @export
plot.hb_comparisons <- function(x, ...) {
  check_dots_empty(...)
  require_ggplot2()
  pairs <- x$comparisons
  plot_intervals(paste(pairs$a, "minus", pairs$b), pairs$estimate, pairs$lower, pairs$upper) +
    ggplot2::labs(
      x = paste("Difference in", x$metric),
      caption = paste0("Bars: joint ", 100 * x$conf.level, "% intervals")
    )
}
