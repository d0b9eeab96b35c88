#' Plot a model or a cross-validation
#'
#' Every plot in the package is a ggplot2 object, so `+` adds themes, labels and scales to it.
#'
#' | `type` | Shows | Uses |
#' | --- | --- | --- |
#' | `"history"` | The learning curve of each metric, and the number of rounds kept. | |
#' | `"importance"` | The features with the highest gain. | `top` |
#' | `"tree"` | One tree from its root on the left. A wider branch has more cover. | `tree`, `depth` |
#' | `"terms"` | An [additive model's][hb_relativities] curves, with bands if it has bags. | `feature`, `top` |
#' | `"actual"` | Actual against expected outcomes, in groups of rows. | `newdata`, `feature`, `groups`, `times` |
#' | `"lift"` | The same groups side by side, with their volume. | The same |
#' | `"double_lift"` | Two models and the actual outcome, in groups by how they differ. | Also `against` |
#' | `"lorenz"` | The share of the actual total against that of the volume, and Gini's index. | Also `against` |
#' | `"survival"` | Each row's curve, or each group's mean one. | `newdata`, `feature`, `groups`, `times` |
#' | `"position"` | For a ranker of clicks, the bias of each position, with its interval. | |
#'
#' Rows are put in groups of about equal volume by their prediction, or by `feature`. A row's volume is its weight.
#' Under a log link with an offset, it is also multiplied by the exposure, and the outcomes are rates. A group's actual
#' outcome is its mean, its fraction of a class, or its quantile; or its Kaplan-Meier survival or Aalen-Johansen
#' incidence at one time. Bars extend two standard errors to each side.
#' @param x A model from [histboost()], or the result of [hb_cv()].
#' @param type A name from the table. The default is `"actual"` with `newdata`, `"tree"` with `tree`, `"history"` if
#'   the model has one, and otherwise `"importance"`.
#' @param ... Must be empty.
#' @param top The maximum number of features to show.
#' @param tree The tree's number in [hb_trees()].
#' @param depth The maximum depth to draw.
#' @param newdata,y,weights,offset,strata Labelled rows, as in [hb_evaluate()]. `"survival"` needs no response.
#' @param feature A column to group the rows by, in the model or not. For `"terms"`, the features to show.
#' @param times For `"survival"`, the times to draw. For a survival model's actual outcome, one time; by default the
#'   median event time.
#' @param against Another model, such as a GLM, or its predictions of the response in `newdata`.
#' @param groups The maximum number of groups.
#' @param output Names of the classes, quantiles or responses to show. The default is the first six.
#' @returns A ggplot2 object.
#' @seealso [plot.hb_shap()], [plot.hb_partial()], [plot.hb_importance()]
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' fit <- histboost(stations ~ ., quakes[1:700, ], trees = 60, depth = 3, validation = 0.2, seed = 1)
#' plot(fit)
#' plot(fit, "tree", tree = 2)
#' plot(fit, newdata = quakes[701:1000, ])
#' plot(fit, newdata = quakes[701:1000, ], feature = "mag")
#' plot(fit, "double_lift", quakes[701:1000, ], against = lm(stations ~ ., quakes[1:700, ]))
#' plot(hb_cv(stations ~ ., quakes, trees = 60, depth = 3, seed = 1))
#' @importFrom rlang .data
#' @export
plot.histboost <- function(
  x,
  type = NULL,
  newdata = NULL,
  ...,
  y = NULL,
  weights = NULL,
  offset = NULL,
  feature = NULL,
  groups = 10,
  output = NULL,
  top = 15,
  tree = 1,
  depth = 4,
  times = NULL,
  against = NULL,
  strata = NULL
) {
  check_dots_empty(...)
  x <- check_model(x, "x")
  require_ggplot2()
  given <- setdiff(names(match.call())[-1], c("x", "type"))
  labelled <- c("newdata", "y", "weights", "offset", "feature", "groups")
  uses <- list(
    actual = c(labelled, "output", "times", "strata"),
    tree = c("tree", "depth"),
    importance = "top",
    history = character(),
    position = character(),
    terms = c("feature", "top", "output"),
    lift = c(labelled, "output", "times", "strata"),
    double_lift = c(labelled, "against"),
    lorenz = c(labelled, "against"),
    survival = c("newdata", "offset", "feature", "groups", "output", "times", "strata")
  )
  implied <- c(
    if ("against" %in% given) "double_lift",
    names(Filter(function(arguments) any(arguments %in% given), uses))
  )
  type <- type %||% c(implied, if (nrow(x$history) > 0) "history" else "importance")[[1]]
  unused <- setdiff(given, uses[[check_choice(type, "type", names(uses))]])
  if (length(unused) > 0) {
    abort("A plot of type {.val {type}} does not use {.arg {unused}}. Leave {?it/them} out.", "argument")
  }
  require_argument("newdata" %in% uses[[type]] && is.null(newdata), "newdata")
  groups <- check_count(groups, "groups")
  quosures <- rlang::enquos(y = y, weights = weights, offset = offset, strata = strata)
  switch(
    type,
    history = plot_history(x$history, x$settings$trees, c(train = "Training", validation = "Validation")) +
      ggplot2::labs(subtitle = describe_scoring(click_scoring_of(x), "Metrics ")),
    position = plot_position_bias(x$position_bias),
    importance = plot(hb_importance(x), top = top),
    tree = plot_tree(x, tree, depth),
    terms = plot_terms(x, feature, top, output),
    survival = plot_survival(x, newdata, quosures[c("offset", "strata")], feature, times, groups, output),
    {
      set <- evaluation_rows(x, newdata, quosures, "weights" %in% given)
      rows <- grouped_rows(x, set, newdata, feature, times)
      if (type %in% c("actual", "lift")) {
        plot_actual(x, rows, groups, output, is_lift = type == "lift")
      } else {
        require_one_mean(x, rows, type)
        require_argument(type == "double_lift" && is.null(against), "against")
        other <- if (!is.null(against)) other_predictions(against, newdata, set, rows$outcome)
        if (type == "lorenz") plot_lorenz(rows, other, groups) else plot_double_lift(rows, other, groups)
      }
    }
  )
}

#' @rdname plot.histboost
#' @export
plot.hb_cv <- function(x, ...) {
  check_dots_empty(...)
  require_ggplot2()
  plot_history(x$history, x$settings$trees, c(train = "Training", validation = "Held-out")) +
    ggplot2::labs(
      subtitle = paste0(cli::pluralize("Mean of {x$folds} fold{?s}"), describe_scoring(x[["clicks"]], ", "))
    )
}

plot_position_bias <- function(bias) {
  if (is.null(bias)) {
    abort("The model was not fitted with {.arg position}, so it has no bias to plot.", "argument")
  }
  bias$position <- as_drawn(bias$position)
  has_intervals <- !is.null(bias$lower)
  ggplot2::ggplot(bias, ggplot2::aes(.data$position, .data$bias)) +
    list(
      if (has_intervals) {
        ggplot2::geom_linerange(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), colour = ink[["low"]])
      }
    ) +
    ggplot2::geom_point(colour = ink[["low"]]) +
    ggplot2::expand_limits(y = 0) +
    ggplot2::labs(
      x = "Position",
      y = "Chance of a look, relative to the first",
      caption = if (has_intervals) "Bars: 95% intervals"
    ) +
    plot_theme()
}

plot_history <- function(history, kept, sets) {
  history <- history[is.finite(history$value), ]
  if (nrow(history) == 0) {
    abort(
      c("No metric was recorded, so there is no learning curve.", i = "Refit with {.arg validation}."),
      "no_history"
    )
  }
  history$metric <- factor(history$metric, unique(history$metric))
  history$set <- factor(history$set, names(sets), sets)
  present <- unique(as.character(history$set))
  several <- nlevels(history$metric) > 1
  ggplot2::ggplot(history, ggplot2::aes(.data$round, .data$value, colour = .data$set)) +
    ggplot2::geom_vline(xintercept = kept, linetype = "dashed", colour = ink[["faint"]]) +
    list(
      if (length(unique(history$round)) > 1) ggplot2::geom_line(linewidth = 0.7) else ggplot2::geom_point(),
      ggplot2::geom_point(data = history[history$round == kept, ], size = 2),
      if (several) ggplot2::facet_wrap("metric", scales = "free_y")
    ) +
    ggplot2::scale_colour_manual(values = stats::setNames(ink[c("high", "low")], sets)) +
    ggplot2::scale_x_continuous(breaks = function(limits) unique(round(pretty(limits)))) +
    ggplot2::labs(
      x = "Round",
      y = paste(c(if (length(present) == 1) present, if (!several) levels(history$metric)), collapse = " "),
      colour = NULL,
      caption = as.character(cli::pluralize("Dashed: the {kept} round{?s} kept"))
    ) +
    plot_theme(legend.position = if (length(present) > 1) "top" else "none")
}

#' Plot importance
#'
#' @param x The result of [hb_importance()].
#' @param measure `"gain"`, `"cover"` or `"splits"`, which is drawn as a fraction of its total. Leave it out for
#'   permutation importance.
#' @inheritParams plot.histboost
#' @returns A ggplot2 object.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' plot(hb_importance(histboost(mpg ~ ., mtcars, trees = 50)), measure = "splits")
#' @export
plot.hb_importance <- function(x, measure = "gain", top = 15, ...) {
  check_dots_empty(...)
  require_ggplot2()
  if ("change" %in% names(x) && missing(measure)) {
    shown <- utils::head(x, min(check_count_or_inf(top, "top"), nrow(x)))
    plot <- plot_intervals(shown$feature, shown$change, shown$change - 2 * shown$se, shown$change + 2 * shown$se)
    return(
      plot +
        ggplot2::labs(
          x = paste("Worsening of", attr(x, "metric") %||% "the metric", "when shuffled"),
          caption = "Bars: two standard errors"
        )
    )
  }
  measure <- check_choice(measure, "measure", intersect(c("gain", "cover", "splits"), names(x)))
  if (anyNA(x[[measure]])) {
    abort("The model was imported without its {measure}. Use {.code measure = \"splits\"}.", "argument")
  }
  share <- as_proportions(x[[measure]])
  shown <- utils::head(order(-share), min(check_count_or_inf(top, "top"), nrow(x)))
  bars <- data.frame(feature = factor(x$feature[shown], rev(x$feature[shown])), share = share[shown])
  rest <- nrow(x) - length(shown)
  ggplot2::ggplot(bars, ggplot2::aes(.data$share, .data$feature)) +
    ggplot2::geom_col(fill = ink[["low"]], width = 0.7) +
    ggplot2::geom_text(ggplot2::aes(label = percent(.data$share)), hjust = -0.15, size = 3) +
    ggplot2::scale_x_continuous(
      labels = function(shares) paste0(100 * shares, "%"),
      expand = ggplot2::expansion(c(0, 0.12))
    ) +
    ggplot2::scale_y_discrete(labels = fold_names) +
    ggplot2::labs(
      x = paste("Share of", measure),
      y = NULL,
      caption = if (rest > 0) paste0("The other ", rest, ": ", percent(sum(share[-shown])))
    ) +
    plot_theme(panel.grid.major.y = ggplot2::element_blank())
}
