# Predicted survival curves, or with competing risks cumulative incidence.

most_curves <- 50

plot_survival <- function(fit, newdata, given, feature, times, groups, output) {
  if (family_of(fit$response)$predicts != "survival") {
    abort("A plot of type {.val survival} needs a {.val cox} or {.val aft} model.", "argument")
  }
  newdata <- collected(newdata, c(model_columns(fit, newdata), feature, quoted_columns(given)), "newdata")
  given <- Map(row_argument_values, given, names(given), list(newdata))
  predict_at <- function(type, ...) {
    stats::predict(fit, newdata, type, offset = given$offset, strata = given$strata, ...)
  }
  table <- model_table(fit, newdata, "newdata")
  if (table$rows == 0) {
    abort("{.arg newdata} has no rows to plot.", "no_rows")
  }
  has_steps <- family_of(fit$response)$has_hazard
  times <- sort(times %||% curve_times(if (has_steps) fit$response$hazard$time, predict_at("quantile", probs = 0.9)))
  outputs <- output_names(fit$response)
  shown <- choose_outputs(output, outputs)
  values <- predict_at(if (is.null(outputs)) "survival" else "incidence", times = times)
  members <- curve_members(fit, newdata, table, feature, groups)
  means <- vapply(
    members,
    function(rows) colMeans(matrix(values, table$rows)[rows, , drop = FALSE]),
    numeric(length(values) / table$rows)
  )
  points <- expand.grid(
    time = times,
    output = factor(outputs %||% "", outputs %||% ""),
    curve = factor(names(members), names(members))
  )
  points$value <- c(means)
  points <- points[as.integer(points$output) %in% shown & !is.na(points$value), ]
  colour <- if (length(members) <= 8) colour_by(points$curve, feature %||% "Row")
  points$colour <- colour$values
  drawn <- length(unlist(members))
  ggplot2::ggplot(points, ggplot2::aes(.data$time, .data$value, group = .data$curve)) +
    (if (has_steps) ggplot2::geom_step else ggplot2::geom_line)(alpha = if (is.null(colour)) 0.3 else 1) +
    list(colour$layers, output_panels(outputs)) +
    ggplot2::expand_limits(y = c(0, if (is.null(outputs)) 1)) +
    ggplot2::labs(
      x = "Time",
      y = capitalise(paste0(
        if (!is.null(feature)) "mean ",
        if (is.null(outputs)) "survival" else "cumulative incidence"
      )),
      caption = showing(rows = c(drawn, table$rows))
    ) +
    plot_theme()
}

# A Cox model's curves change only at its event times. Other curves are drawn until most rows have had their event.
curve_times <- function(event_times, late_times) {
  if (is.null(event_times)) {
    return(seq(0, stats::median(late_times, na.rm = TRUE), length.out = 200))
  }
  distinct <- sort(unique(c(0, event_times)))
  distinct[unique(round(seq(1, length(distinct), length.out = 300)))]
}

# The rows whose mean each curve is, under its name.
curve_members <- function(fit, newdata, table, feature, groups) {
  if (is.null(feature)) {
    rows <- unique(round(seq(1, table$rows, length.out = most_curves)))
    return(stats::setNames(as.list(rows), rows))
  }
  set <- list(source = as_source(table, fit$features, "newdata", "missing"))
  by <- grouping_values(fit, set, newdata, feature, choose_device(table$home %||% "cpu", NULL, NULL))
  is_drawn <- if (is.factor(by)) has_common_level(by, 7) else is.finite(by)
  rows <- list(by = by, is_drawn = is_drawn, outcome = list(volume = rep(1, table$rows)))
  members <- group_members(rows, NULL, min(groups, 8))
  stats::setNames(members, make.unique(vapply(members, function(own) describe_group(by[own]), "")))
}
