# Actual against expected outcomes, in groups of rows.

# What these plots share: the `outcome`; the values to group `by`, if a `feature` is given; and the rows that are drawn.
grouped_rows <- function(fit, set, newdata, feature, times = NULL) {
  where <- choose_device(getOption("histboost.device", "auto"), NULL, predict_cost(set$table, fit), set$table$home)
  outcome <- describe_outcome(fit, set, where, times)
  by <- if (!is.null(feature)) grouping_values(fit, set, newdata, feature, where)
  is_drawn <- if (is.factor(by)) has_common_level(by) else is.finite(by %||% outcome$volume)
  if (!any(is_drawn)) {
    abort("{.arg newdata} has no value of {.field {feature}} to group the rows by.", "no_rows")
  }
  list(outcome = outcome, feature = feature, by = by, is_drawn = is_drawn, where = where)
}

# One of the model's features, or any other column of the data.
grouping_values <- function(fit, set, newdata, feature, where) {
  if (!is_string(feature)) {
    abort(c("{.arg feature} must be one name.", x = "It is {describe(feature)}."), "argument")
  }
  columns <- as_utf8(if (is.null(dim(newdata)) || is_batched(newdata)) names(newdata) else colnames(newdata))
  feature <- check_feature_names(feature, union(fit$features$name, columns))
  j <- match(feature, fit$features$name)
  if (!is.na(j)) {
    values <- engine(engine_read_columns(set$source, j - 1L, where))[, 1]
    detail <- fit$features$detail[[j]]
    values <- decode_feature(values, fit$features$kind[[j]], detail)
    # The model sorts an unordered factor's levels, but the data's order is the one that a reader expects.
    given <- if (fit$features$kind[[j]] == "factor" && is.data.frame(newdata)) levels(newdata[[feature]])
    return(if (is.null(given)) values else factor(values, detail[order(match(detail, given))]))
  }
  newdata <- collected(newdata, feature, "newdata")
  column <- if (has_columns(newdata)) as_columns(newdata, "newdata")[[feature]] else newdata[, match(feature, columns)]
  as_drawn(check_varied_column(as_r_vector(column), feature))[set$kept %||% TRUE]
}

# Groups of about equal weight, which keep equal values together.
even_groups <- function(values, weights, groups) {
  distinct <- match(values, sort(unique(values)))
  weight <- as_proportions(as.vector(rowsum(weights, distinct)))
  if (length(weight) <= groups) distinct else ceiling((cumsum(weight) - weight / 2) * groups)[distinct]
}

# The numbers of the rows in each group: by the feature if there is one, and otherwise by `key`.
group_members <- function(rows, key, groups) {
  key <- (rows$by %||% key)[rows$is_drawn]
  labels <- if (is.factor(key)) addNA(key) else even_groups(key, rows$outcome$volume[rows$is_drawn], groups)
  unname(split(which(rows$is_drawn), labels, drop = TRUE))
}

mean_by_group <- function(values, members, volume) {
  vapply(members, function(rows) sum(as_proportions(volume[rows]) * as.double(values[rows])), 0)
}

# A row for each group. Its `x` is its value of the feature, or else its number.
summarise_groups <- function(members, rows, k) {
  outcome <- rows$outcome
  by <- rows$by
  observed <- function(own) outcome$observe(own, k, as_proportions(outcome$volume[own]))
  points <- data.frame(
    expected = mean_by_group(outcome$expected[, k], members, outcome$volume),
    t(vapply(members, observed, c(actual = 0, low = 0, high = 0))),
    volume = vapply(members, function(own) sum(outcome$volume[own]), 0),
    k = k
  )
  points$x <- if (is.null(by)) {
    seq_along(members)
  } else if (is.factor(by)) {
    as_drawn(by[vapply(members, `[[`, 0L, 1)])
  } else {
    as_drawn(`attributes<-`(mean_by_group(by, members, outcome$volume), attributes(by)))
  }
  points
}

# A lift chart has the groups side by side, and otherwise rows grouped by their prediction are placed by it.
plot_actual <- function(fit, rows, groups, output, is_lift = FALSE) {
  outcome <- rows$outcome
  if (!outcome$on_response_scale && (is_lift || !is.null(rows$by))) {
    abort(
      "This model's scores are not on its response's scale. Plot {.val actual} without a {.arg feature}.",
      "argument"
    )
  }
  names <- if (ncol(outcome$expected) > 1) colnames(outcome$expected)
  shown <- choose_outputs(output, names)
  of_output <- function(k) summarise_groups(group_members(rows, outcome$expected[, k], groups), rows, k)
  points <- do.call(rbind, lapply(shown, of_output))
  points$output <- factor(names[points$k] %||% "", names[shown] %||% "")
  drawing <- if (is.null(rows$by) && !is_lift) {
    draw_calibration(points, outcome)
  } else {
    draw_groups(points, rows, paste("Group, by expected", outcome$name))
  }
  drawing +
    output_panels(names, if (is.null(fit$response$classes)) "free" else "fixed") +
    actual_notes(rows, outputs = c(length(shown), length(names)))
}

actual_notes <- function(rows, ...) {
  notes <- showing(..., rows = c(sum(rows$is_drawn), length(rows$is_drawn)))
  list(
    ggplot2::labs(caption = paste(c(notes, "Bars: two standard errors"), collapse = ". ")),
    plot_theme(legend.position = "top")
  )
}

actual_bars <- function(...) {
  colours <- c(Actual = ink[["low"]], Expected = ink[["high"]], Other = "#009E73")
  list(
    ggplot2::geom_pointrange(
      ggplot2::aes(y = .data$actual, ymin = .data$low, ymax = .data$high, colour = "Actual"),
      size = 0.35,
      ...
    ),
    ggplot2::scale_colour_manual(NULL, values = colours, labels = function(keys) sub("Other", "Other model", keys))
  )
}

draw_calibration <- function(points, outcome) {
  has_exposure <- outcome$volume_name == "Exposure"
  ggplot2::ggplot(points, ggplot2::aes(.data$expected)) +
    list(
      if (outcome$on_response_scale) ggplot2::geom_abline(slope = 1, linetype = "dashed", colour = ink[["faint"]]),
      if (has_exposure) ggplot2::geom_point(ggplot2::aes(y = .data$actual, size = .data$volume), colour = "grey85"),
      if (has_exposure) ggplot2::scale_size_area(outcome$volume_name, max_size = 8)
    ) +
    actual_bars(show.legend = FALSE) +
    ggplot2::labs(
      x = if (outcome$on_response_scale) paste("Expected", outcome$name) else "Score",
      y = paste("Actual", outcome$name)
    )
}

# `points` may have the predictions of an `other` model.
draw_groups <- function(points, rows, title_without_feature) {
  if (is.factor(points$x) && !is.ordered(points$x)) {
    points$x <- stats::reorder(points$x, -points$expected)
  }
  is_curve <- !is.factor(points$x) && length(unique(points$x)) > 1
  curve <- function(mapping) {
    list(if (is_curve) ggplot2::geom_line(mapping, show.legend = FALSE), ggplot2::geom_point(mapping, size = 2))
  }
  ggplot2::ggplot(points, ggplot2::aes(.data$x)) +
    volume_bars(points, rows$outcome$volume_name) +
    actual_bars() +
    curve(ggplot2::aes(y = .data$expected, colour = "Expected")) +
    list(
      if (!is.null(points$other)) curve(ggplot2::aes(y = .data$other, colour = "Other")),
      if (is.null(rows$by)) ggplot2::scale_x_continuous(breaks = function(limits) unique(round(pretty(limits, 10))))
    ) +
    flip_for_factor(points$x) +
    ggplot2::labs(x = axis_title(rows$feature %||% title_without_feature), y = capitalise(rows$outcome$name))
}

# They rise from below the outcomes to two fifths of the height, and are read on a second axis. Panels with their own
# scales cannot share that axis.
volume_bars <- function(points, name) {
  if (nlevels(droplevels(points$output)) > 1) {
    return(NULL)
  }
  ends <- range(points[intersect(c("low", "high", "expected", "other"), names(points))], finite = TRUE)
  height <- max(diff(ends), abs(ends[[2]]) / 100, 1e-12)
  base <- if (ends[[1]] >= 0 && ends[[1]] < height) 0 else ends[[1]] - height / 4
  unit <- 0.4 * (ends[[2]] - base + 1e-12) / max(points$volume)
  breaks <- pretty(c(0, max(points$volume)), 2)
  list(
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = base, ymax = base + unit * .data$volume),
      colour = "grey85",
      linewidth = 4
    ),
    ggplot2::scale_y_continuous(
      sec.axis = ggplot2::sec_axis(function(y) (y - base) / unit, name = name, breaks = breaks)
    )
  )
}
