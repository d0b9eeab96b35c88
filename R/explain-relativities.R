#' The table of an additive model
#'
#' With `interactions = FALSE`, each tree splits on one feature, so the link is a constant plus a term for each feature.
#' Under a log link that is a tariff: a base rate, times a relativity for each feature. This function lists them,
#' `predict(type = "terms")` gives each row's, and `plot(fit, "terms")` draws them.
#'
#' Each term is centred on its mean over the training rows, weighted by their hessians. Automatic mode makes the curves
#' smooth, by drawing thresholds at random and averaging ten `bags`. The bags also give standard errors, which
#' [histboost-ensembles] describes. For a shorter table, lower `bins`.
#' @param fit A model from [histboost()] in which each tree splits on one feature.
#' @returns A data frame with a row for each level or interval of each feature that the model uses. Its attribute
#'   `constant` is the link at which all effects are 0.
#'   * `feature`, and `output` if the model has several;
#'   * `level`: the label, or the interval as text. It is `NA` for missing values, if training had any. A column with a
#'     linear term has one more row, whose effect counts for each unit that a value lies above its centre;
#'   * `lower`, `upper`: the ends of an interval, which holds the lower one;
#'   * `effect`: what it adds to the link, and with several bags its standard error `se`;
#'   * `relativity`: `exp(effect)`, or `NA` if the link is not a logarithm;
#'   * `cover`: the weight of its training rows, times their exposure if the offset has one. It is `NA` unless the model
#'     was fitted with `interactions = FALSE`.
#' @examples
#' fit <- histboost(breaks ~ wool + tension, warpbreaks, objective = "poisson", interactions = FALSE, trees = 100)
#' hb_relativities(fit)
#' predict(fit, warpbreaks[1:3, ], type = "terms")
#' @export
hb_relativities <- function(fit) {
  require_argument(missing(fit), "fit")
  fit <- check_model(fit, "fit")
  table <- tree_effects(fit, "Relativities need")
  slopes <- slope_rows(fit)
  rows <- rbind(table[which(!is.na(table$level) | table$cover > 0), ], slopes)
  rows <- rows[order(rows$output, match(rows$feature, table$feature)), ]
  is_logarithm <- !engine_link(fit$response$objective) %in% c("identity", "sorted", "first")
  rows$relativity <- if (is_logarithm) exp(rows$effect) else NA_real_
  rows$output <- output_names(fit$response)[rows$output]
  columns <- c(
    "feature",
    "output",
    "level",
    "lower",
    "upper",
    "effect",
    if (bag_count(fit$forest) > 1) "se",
    "relativity",
    "cover"
  )
  structure(list2DF(as.list(rows[intersect(columns, names(rows))])), constant = attr(table, "constant"))
}

# The trees' effect for each `output`, and each level or interval of each used feature, followed by its missing values.
tree_effects <- function(fit, what) {
  parts <- additive_parts(fit, what)
  shown <- shown_features(fit$features)
  cells <- lapply(parts$used + 1, function(j) {
    feature_cells(lapply(shown, `[[`, j), feature_breaks(parts$forest, j - 1), fit$volumes[[shown$name[[j]]]]$volume)
  })
  counts <- vapply(cells, nrow, 0L)
  at <- cbind(sequence(counts), rep(seq_along(cells), counts))
  cells <- do.call(rbind, cells)
  values <- replace(matrix(NA_real_, max(counts), length(counts)), at, cells$value)
  effects <- additive_effects(
    fit,
    parts,
    values,
    choose_device("cpu", 1L, NULL),
    has_errors = bag_count(fit$forest) > 1
  )
  by_output <- lapply(seq_len(fit$response$outputs), function(k) {
    cbind(
      cells[names(cells) != "value"],
      output = k,
      effect = effects$fit[cbind(at, k)],
      se = effects$se.fit[cbind(at, k)] %||% NA
    )
  })
  structure(
    do.call(rbind, by_output),
    constant = stats::setNames(attr(effects$fit, "baseline"), output_names(fit$response))
  )
}

# Each cell has a `value` that the trees would take for it.
feature_cells <- function(feature, breaks, volumes) {
  cells <- if (feature$kind %in% c("factor", "ordered")) {
    list(level = as.character(feature$detail), lower = NA, upper = NA, value = seq_along(feature$detail) - 1)
  } else {
    ends <- c("-Inf", distinct_texts(decode_feature(breaks, feature$kind, feature$detail)), "Inf")
    level <- paste0("[", utils::head(ends, -1), ", ", ends[-1], ")")
    list(level = level, lower = c(-Inf, breaks), upper = c(breaks, Inf), value = c(-Inf, breaks))
  }
  cells <- lapply(cells, function(column) c(rep_len(column, length(cells$value)), NA))
  data.frame(feature = feature$name, cells, cover = volumes %||% NA_real_)
}

# With as few digits as tell them apart. A date's threshold may lie within a day, and the first whole one above it is
# shown.
distinct_texts <- function(values) {
  if (inherits(values, "Date")) {
    return(format(.Date(ceiling(unclass(values)))))
  }
  if (inherits(values, "POSIXt")) {
    return(format(values, tz = "UTC"))
  }
  for (digits in 6:17) {
    texts <- sprintf("%.*g", digits, as.double(values))
    if (!anyDuplicated(texts)) break
  }
  texts
}

slope_rows <- function(fit) {
  linear <- fit$features[["linear"]]
  if (is.null(linear)) {
    return(NULL)
  }
  level <- paste("per unit above", sprintf("%.15g", linear$centres))
  cells <- data.frame(feature = fit$features$name[linear$columns + 1], level, lower = NA, upper = NA, cover = NA)
  data.frame(cells, output = c(col(linear$slopes)), effect = c(linear$slopes), se = NA, row.names = NULL)
}
