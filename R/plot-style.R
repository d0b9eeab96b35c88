# Themes, labels and scales that several plots use.

require_ggplot2 <- function() {
  if (!requireNamespace("ggplot2", quietly = TRUE) || utils::packageVersion("ggplot2") < "3.4") {
    abort(
      c("Plots need the package {.pkg ggplot2}, 3.4 or later.", i = "Run {.code install.packages(\"ggplot2\")}."),
      "unavailable"
    )
  }
}

# Blue and orange stay apart under every common colour blindness.
ink <- c(low = "#0072B2", high = "#D55E00", faint = "grey55")

plot_theme <- function(...) {
  ggplot2::theme_minimal() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.caption = ggplot2::element_text(colour = "grey40"),
      plot.title.position = "plot",
      plot.caption.position = "plot",
      strip.background = ggplot2::element_rect(fill = "grey94", colour = NA),
      plot.margin = ggplot2::margin(6, 16, 6, 6),
      panel.spacing = ggplot2::unit(1, "lines"),
      strip.text = ggplot2::element_text(face = "bold")
    ) +
    ggplot2::theme(...)
}

# Names on at most two lines of about `width`, broken after a separator if one lies near the middle.
fold_names <- function(names, width = 28) {
  fold <- function(name) {
    size <- nchar(name)
    if (size <= width) {
      return(name)
    }
    breaks <- gregexpr("[ _.,:(/-](?![. ])", name, perl = TRUE)[[1]]
    breaks <- breaks[breaks > 0 & pmax(breaks, size - breaks) <= 1.15 * width]
    at <- if (length(breaks) > 0) breaks[[which.min(abs(breaks - size / 2))]] else ceiling(size / 2)
    paste0(trimws(substr(name, 1, at)), "\n", substring(name, at + 1))
  }
  names <- as.character(names)
  vapply(shorten(replace(names, is.na(names), "NA"), 2 * width), fold, "", USE.NAMES = FALSE)
}

axis_title <- function(name) fold_names(name, 55)

# Formats each value separately, because format() would give them all the same number of decimals.
short_numbers <- function(values, digits = 3) vapply(values, format, "", digits = digits, scientific = 2)

signed_numbers <- function(values) paste0(ifelse(values > 0, "+", ""), short_numbers(values))

describe_values <- function(values) {
  if (inherits(values, "difftime")) {
    return(paste(short_numbers(as.double(values), 4), units(values)))
  }
  if (is.numeric(values) && !is.object(values)) short_numbers(values, 4) else format(values, justify = "none")
}

# The positions of the outputs to draw, among `names`, which is NULL if there is one.
choose_outputs <- function(output, names) {
  if (is.null(output)) {
    return(seq_len(min(max(length(names), 1), 6)))
  }
  if (is.null(names)) {
    abort("There is only one output. Leave {.arg output} out.", "argument")
  }
  found <- if (is.atomic(output)) match(as_utf8(as.character(output)), names)
  if (length(found) == 0 || anyNA(found)) {
    abort(c("{.arg output} must be among {.val {names}}.", x = "It is {describe(output)}."), "argument")
  }
  unique(found)
}

# A panel for each of the data's `output`, if the model has several.
output_panels <- function(names, scales = "fixed") {
  if (!is.null(names)) ggplot2::facet_wrap("output", scales = scales, labeller = ggplot2::as_labeller(fold_names))
}

# "Showing 15 of 200 features, 6 of 10 outputs", from counts named as in `features = c(15, 200)`.
showing <- function(...) {
  counts <- Filter(function(count) count[[1]] < count[[2]], list(...))
  parts <- vapply(counts, function(count) paste(format(count, big.mark = " ", trim = TRUE), collapse = " of "), "")
  if (length(parts) > 0) paste("Showing", toString(paste(parts, names(parts))))
}

most_levels <- 25

# Whether each value is missing or is one of the factor's commonest levels.
has_common_level <- function(values, most = most_levels) {
  is.na(values) | as.integer(values) %in% utils::head(order(-tabulate(values, nlevels(values))), most)
}

# Converts values to a type that ggplot2's axes accept: a factor, date, time or plain number.
as_drawn <- function(values) {
  if (is.character(values) || is.logical(values) || is.factor(values)) {
    factor(values)
  } else if (inherits(values, c("Date", "POSIXct"))) {
    values
  } else {
    as.double(values)
  }
}

# Flips the axes if the plot's `x` values are a factor, because long labels are easier to read on the vertical axis.
flip_for_factor <- function(values) {
  if (is.factor(values)) list(ggplot2::scale_x_discrete(labels = fold_names, limits = rev), ggplot2::coord_flip())
}

# Vertical offsets of up to 0.4 for a beeswarm, larger where points are dense. They use no random numbers, so plotting
# does not change the user's seed.
swarm_offsets <- function(values) {
  bin <- findInterval(values, seq(min(values), max(values), length.out = 40), all.inside = TRUE)
  crowd <- tabulate(bin)[bin]
  0.8 * ((seq_along(values) * 0.618034) %% 1 - 0.5) * sqrt((crowd - 1) / max(crowd))
}

# The `values` of a plot's column `colour`, the `layers` that map it, and their legend's `title` and `labels`.
colour_by <- function(values, name) {
  title <- fold_names(name, 18)
  if (is.factor(values)) {
    drawn <- factor(replace(values, !has_common_level(values, 8), NA))
    labels <- function(breaks) fold_names(replace(breaks, is.na(breaks), "other or NA"), 18)
    colours <- c(unname(ink[c("low", "high")]), "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "black", "#8C6D31")
    scale <- ggplot2::scale_colour_manual(title, values = colours, labels = labels, na.value = "grey70")
  } else {
    drawn <- as.double(values)
    labels <- function(breaks) describe_values(`attributes<-`(breaks, attributes(values)))
    scale <- ggplot2::scale_colour_viridis_c(title, labels = labels, end = 0.92, na.value = "grey70")
  }
  list(values = drawn, layers = list(ggplot2::aes(colour = .data$colour), scale), title = title, labels = labels)
}

# Panels share an axis unless their values differ greatly in size, as those of responses in different units do.
scales_for <- function(values, output, axis) {
  sizes <- tapply(abs(values), droplevels(output), max)
  if (max(sizes) > 10 * min(sizes[sizes > 0], Inf)) paste0("free_", axis) else "fixed"
}

# A row for each label, from the top down, with a line at 0.
plot_intervals <- function(labels, estimate, lower, upper) {
  rows <- data.frame(label = factor(labels, rev(labels)), estimate, lower, upper)
  ggplot2::ggplot(rows, ggplot2::aes(.data$estimate, .data$label, xmin = .data$lower, xmax = .data$upper)) +
    ggplot2::geom_vline(xintercept = 0, colour = ink[["faint"]]) +
    ggplot2::geom_pointrange(colour = ink[["low"]], size = 0.3) +
    ggplot2::scale_y_discrete(NULL, labels = fold_names) +
    plot_theme()
}
