# How well predictions tell high from low outcomes: the Lorenz curve, and the double lift of two models.

require_one_mean <- function(fit, rows, type) {
  if (!family_of(fit$response)$predicts %in% c("mean", "probability") || ncol(rows$outcome$expected) > 1) {
    abort("A plot of type {.val {type}} needs a model of one mean or probability.", "argument")
  }
}

# `against` on the outcome's scale. It is a model, or its predictions of the response.
other_predictions <- function(against, newdata, set, outcome) {
  if (is.list(against) && !is.data.frame(against)) {
    against <- attempt(stats::predict(against, newdata, type = "response"), "Predicting from `against`", "argument")
  }
  values <- as_numbers(if (is.data.frame(against)) unlist(against) else against, "against")
  check_row_count(values, "against", length(set$kept %||% outcome$volume))
  in_kept_rows(set$kept, check_range(values[set$kept %||% TRUE], "against", "finite")) / outcome$exposure
}

# Where the models disagree most, the actual outcome shows which is nearer.
plot_double_lift <- function(rows, other, groups) {
  own <- rows$outcome$expected[, 1]
  is_ratio <- min(own, other) > 0
  members <- group_members(rows, signif(if (is_ratio) own / other else own - other, 10), groups)
  points <- summarise_groups(members, rows, 1)
  points$other <- mean_by_group(other, members, rows$outcome$volume)
  points$output <- factor("")
  title <- paste("Group, by expected", if (is_ratio) "over" else "minus", "the other model's")
  draw_groups(points, rows, title) + actual_notes(rows)
}

plot_lorenz <- function(rows, other, groups) {
  outcome <- rows$outcome
  if (min(outcome$labels) < 0 || max(outcome$labels) == 0) {
    abort("A Lorenz curve needs a response that is not negative, and not all 0.", "response")
  }
  members <- if (is.null(rows$by)) list(which(rows$is_drawn)) else group_members(rows, NULL, groups)
  scores <- drop_nulls(list(Expected = outcome$expected[, 1], `Other model` = if (!is.null(other)) signif(other, 10)))
  cases <- expand.grid(model = names(scores), group = seq_along(members))
  curves <- Map(scores[cases$model], members[cases$group], f = function(score, own) {
    lorenz_curve(score[own], outcome$labels[own, 1], outcome$volume[own], rows$where)
  })
  if (!is.null(rows$by)) {
    cases$group <- factor(
      cases$group,
      labels = make.unique(vapply(members, function(own) describe_group(rows$by[own]), ""))
    )
  }
  cases$gini <- vapply(curves, attr, 0, "gini")
  points <- cbind(cases[rep(seq_along(curves), vapply(curves, nrow, 0L)), ], do.call(rbind, unname(curves)))
  ggplot2::ggplot(points, ggplot2::aes(.data$volume, .data$actual, colour = .data$model)) +
    ggplot2::geom_abline(slope = 1, linetype = "dashed", colour = ink[["faint"]]) +
    ggplot2::geom_path(linewidth = 0.7) +
    ggplot2::geom_text(
      ggplot2::aes(0, 1.05 - 0.1 * as.integer(.data$model), label = sprintf("Gini %.3f", .data$gini)),
      cases,
      hjust = 0,
      size = 3,
      show.legend = FALSE
    ) +
    list(if (!is.null(rows$by)) ggplot2::facet_wrap("group", labeller = ggplot2::as_labeller(fold_names))) +
    ggplot2::scale_colour_manual(NULL, values = c(Expected = ink[["high"]], `Other model` = "#009E73")) +
    ggplot2::labs(
      x = paste0("Share of ", tolower(outcome$volume_name), ", from the lowest expected ", outcome$name),
      y = "Share of the actual total",
      subtitle = if (!is.null(rows$by)) paste("By", axis_title(rows$feature)),
      caption = "Gini: relative to the best order, as in hb_evaluate()"
    ) +
    plot_theme(legend.position = if (is.null(other)) "none" else "top")
}

# Rows of equal score lie on one straight piece. At most 500 corners are kept.
lorenz_curve <- function(scores, rates, volumes, where) {
  totals <- rbind(0, rowsum(cbind(volumes, volumes * rates), scores))
  kept <- unique(round(seq(1, nrow(totals), length.out = 500)))
  shares <- function(amounts) unname(cumsum(as_proportions(amounts))[kept])
  metric <- list(measure = "gini", cutoff = Inf)
  targets <- list(labels = rates, weights = volumes)
  gini <- engine(engine_evaluate(targets, scores, list(name = "squared", outputs = 1L), metric, plain_rules(), where))
  structure(data.frame(volume = shares(totals[, 1]), actual = shares(totals[, 2])), gini = nan_to_na(gini))
}

describe_group <- function(values) {
  if (is.factor(values)) paste(values[[1]]) else paste(unique(describe_values(range(values))), collapse = " to ")
}
