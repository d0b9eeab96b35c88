#' Compare rankers, or any models' predictions
#'
#' A paired randomisation test of the mean over queries of `a - b`. If the rankers are equally good, each query's
#' difference is as likely to have the other sign, so the test flips the signs at random. The interval holds the mean
#' differences that the test would not reject.
#'
#' When there are no more ways to flip the signs than `permutations`, all are tried and the test is exact. Otherwise the
#' draws follow [set.seed()]. With very few queries no difference can be significant, and the interval is infinite.
#'
#' Given a named list of several systems, it tests every pair. The p-values are adjusted by Holm's method, and the
#' intervals by Bonferroni's, so that `conf.level` holds for all of them together.
#'
#' With `y`, the systems are predictions of the same held-out rows, from this package or any other, on the response
#' scale. Each row's loss takes the place of a query's metric, so a negative difference favours `a`.
#' @param a,b Results of [hb_rank_metrics()] or [hb_trec_eval()] for the same queries, in any order. Queries for which
#'   either is `NA` are left out, and counted. If they have weights, the mean is weighted. Or `a` is a named list of
#'   such results, and `b` is left out. With `y`, each is a vector of predictions, a matrix with a column for each
#'   class, or the result of [hb_cv()]. For two classes, a vector is the probability of the second.
#' @param metric The column to compare; by default the first metric of `a`. With `y`: `"deviance"`, which for
#'   `"squared"` is the squared error; `"mse"`, `"mae"` or `"pinball"`; or for classes `"logloss"`, `"brier"` or
#'   `"error"`. The default is the objective's own loss.
#' @param alternative `"two.sided"`, `"greater"` for `a` having the higher values, or `"less"`.
#' @param y,weights The response that was predicted, and the rows' weights.
#' @param group Rows that depend on each other, such as one customer's. A group's rows are flipped together.
#' @param objective What defines the loss, such as `"poisson"` for counts. By default it follows `y`, as in
#'   [histboost()].
#' @param conf.level The interval's level.
#' @param permutations The number of random flips.
#' @inheritParams histboost
#' @returns An `htest` with the `estimate` of the mean difference, its `conf.int` and the `p.value`. It also has the
#'   counts of `wins`, `ties` and `losses` for `a` and of queries `dropped`, and a data frame of `differences`. Its
#'   `plot()` is a ggplot of the differences in decreasing order, with their mean and its interval.
#'
#'   For a list, an object of class `hb_comparisons`, which prints and plots. Each later system is an `a`, and each
#'   earlier one a `b`:
#'   * `comparisons`: a data frame of `a`, `b`, the `estimate` with its `lower` and `upper` ends, `p.value`,
#'     `p.adjusted`, `wins`, `ties` and `losses`;
#'   * `changed`: for each pair, the five queries that changed most, with both values and their `difference`;
#'   * `tests`: each pair's `htest`.
#' @examples
#' query <- rep(1:40, each = 10)
#' relevance <- rbinom(400, 3, 0.2)
#' sharp <- hb_rank_metrics(relevance, relevance + rnorm(400), query)
#' blunt <- hb_rank_metrics(relevance, relevance + rnorm(400, sd = 3), query)
#' hb_compare(sharp, blunt)
#'
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' predictions <- list(
#'   glm = predict(glm(stations ~ ., poisson, train), test, type = "response"),
#'   boosted = predict(histboost(stations ~ ., train, objective = "poisson", trees = 100, depth = 2), test)
#' )
#' hb_compare(predictions, y = test$stations, objective = "poisson")
#' @export
hb_compare <- function(
  a,
  b,
  metric = NULL,
  alternative = "two.sided",
  conf.level = 0.95, # nolint: object_name_linter. As in t.test().
  permutations = 9999,
  ...,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  y = NULL,
  weights = NULL,
  group = NULL,
  objective = NULL
) {
  check_dots_empty(...)
  require_argument(missing(a), "a")
  is_list <- missing(b) && is.list(a) && !is.object(a)
  require_argument(missing(b) && !is_list, "b")
  label <- function(expression, otherwise) if (is.language(expression)) deparse(expression, nlines = 1) else otherwise
  compared <- if (!is_list) paste(label(substitute(a), "a"), "and", label(substitute(b), "b"))
  alternative <- check_choice(alternative, "alternative", c("two.sided", "greater", "less"))
  level <- check_confidence(conf.level)
  permutations <- check_count(permutations, "permutations", to = 1e8)
  systems <- if (is_list) check_systems(a) else list(a = a, b = b)
  rows <- list(y = y, weights = weights, group = group, objective = objective)
  pairing <- if (is.null(y)) pairing_of_queries(systems, metric, rows) else pairing_of_rows(systems, metric, rows)
  test <- function(a, b, level) paired_test(pairing, a, b, alternative, level, permutations, device, threads)
  if (is_list) compare_systems(names(systems), test, level) else replace(test("a", "b", level), "data.name", compared)
}

# A pairing has the `metric`, whether it `is_loss`, what the `unit` of a pair is, and pair(a, b), which gives a data
# frame of the pairs of two systems, by their names.
pairing_of_queries <- function(systems, metric, rows) {
  unused <- names(drop_nulls(rows))
  if (length(unused) > 0) {
    abort("{.arg {unused}} {?is/are} only for predictions. Give {.arg y} too.", "argument")
  }
  columns <- Map(metric_columns, systems, names(systems))
  metric <- check_choice(metric %||% c(columns[[1]], "")[[1]], "metric", Reduce(intersect, columns))
  list(metric = metric, is_loss = FALSE, unit = "query", pair = function(a, b) {
    pair_queries(systems[[a]], systems[[b]], metric)
  })
}

plural_units <- c(query = "queries", row = "rows", group = "groups")

paired_test <- function(pairing, a, b, alternative, level, permutations, device, threads) {
  metric <- pairing$metric
  pairs <- pairing$pair(a, b)
  all_pairs <- nrow(pairs)
  pairs <- pairs[!is.na(pairs$difference) & pairs$weight > 0, ]
  if (nrow(pairs) == 0) {
    abort("No {pairing$unit} has a value of {.field {metric}} in both {.arg a} and {.arg b}.", "no_rows")
  }
  check_range(pairs$difference, metric, "finite")

  # Differences that are equal but for rounding count as equal.
  slack <- 1e-10 * max(abs(c(pairs$a, pairs$b)))
  exact <- 2^nrow(pairs) - 1 <= permutations
  count <- if (exact) 2^nrow(pairs) - 1 else permutations
  where <- choose_device(
    device,
    threads,
    job_cost(cpu = 1e-9 * count * nrow(pairs), gpu = 3e-4 + 1e-11 * count * nrow(pairs))
  )
  seed <- if (exact) 0L else sample.int(.Machine$integer.max, 1)
  means <- engine(engine_subset_means(pairs$difference, pairs$weight, count, exact, seed, where))
  estimate <- stats::weighted.mean(pairs$difference, pairs$weight)
  gains <- if (pairing$is_loss) -pairs$difference else pairs$difference
  structure(
    c(
      invert_flips(means, slack, alternative, level),
      list(
        statistic = c(`mean difference` = estimate),
        parameter = stats::setNames(nrow(pairs), plural_units[[pairing$unit]]),
        estimate = c(`mean difference` = estimate),
        null.value = c(`mean difference` = 0),
        alternative = alternative,
        method = paste(if (exact) "Exact paired" else "Paired", "randomisation test of", metric),
        data.name = paste(a, "and", b),
        metric = metric,
        wins = sum(gains > slack),
        ties = sum(abs(pairs$difference) <= slack),
        losses = sum(gains < -slack),
        dropped = all_pairs - nrow(pairs),
        differences = list2DF(as.list(pairs[c(pairing$unit, "a", "b", "difference")])),
        is_loss = pairing$is_loss
      )
    ),
    class = c("hb_compare", "htest")
  )
}

check_confidence <- function(level) check_number(level, "conf.level", "between 0 and 1", function(x) x > 0 && x < 1)

metric_columns <- function(x, name) {
  if (!is.data.frame(x) || !"query" %in% names(x)) {
    abort(
      c(
        "{.arg {name}} must come from {.fn hb_rank_metrics} or {.fn hb_trec_eval}.",
        x = "It is {describe(x)}.",
        i = "To compare predictions, give {.arg y}."
      ),
      "type"
    )
  }
  setdiff(names(Filter(is.numeric, as.list(x))), c("query", "weight"))
}

# The pairs are sorted by id, so that the result does not depend on the order of the rows.
pair_queries <- function(a, b, metric) {
  ids <- lapply(list(a = a, b = b), function(x) id_texts(x$query))
  for (name in names(ids)) {
    check_rows(anyDuplicated(ids[[name]]) > 0, duplicated(ids[[name]]), ids[[name]], paste0(name, "$query"), "distinct")
  }
  unpaired <- c(setdiff(ids$a, ids$b), setdiff(ids$b, ids$a))
  if (length(unpaired) > 0) {
    abort(
      c(
        "{.arg a} and {.arg b} must have the same queries.",
        x = "Only one of them has {.val {utils::head(unpaired, 5)}}.",
        i = "Evaluate both on the same queries; for runs, use {.code complete = TRUE}."
      ),
      "query"
    )
  }
  in_a <- order(ids$a, method = "radix")
  in_b <- match(ids$a[in_a], ids$b)
  if (!identical(a[["weight"]][in_a], b[["weight"]][in_b])) {
    abort("{.arg a} and {.arg b} must have the same weights, or none.", "value")
  }
  pairs <- list2DF(list(query = a$query[in_a], a = a[[metric]][in_a], b = b[[metric]][in_b]))
  pairs$difference <- as.double(pairs$a) - pairs$b
  pairs$weight <- a[["weight"]][in_a] %||% rep(1, length(in_a))
  pairs
}

# `means` has the mean difference of the queries in each flipped subset. The observed data count as one more
# permutation, which flips no query.
invert_flips <- function(means, slack, alternative, level) {
  sides <- if (alternative == "two.sided") 2 else 1
  one_side <- function(means) {
    means <- c(-Inf, replace(means, is.na(means), -Inf))
    rank <- min(floor((1 - level) / sides * length(means) + 1e-9) + 1, length(means))
    # A full sort of many permutations would ignore an interrupt for seconds.
    list(p = mean(means <= slack), bound = sort(means, partial = rank)[[rank]])
  }
  greater <- if (alternative == "less") list(p = 1, bound = -Inf) else one_side(means)
  less <- if (alternative == "greater") list(p = 1, bound = -Inf) else one_side(-means)
  list(
    p.value = min(1, sides * c(greater$p, less$p)),
    conf.int = structure(c(greater$bound, -less$bound), conf.level = level)
  )
}

#' @export
print.hb_compare <- function(x, ...) {
  NextMethod()
  units <- if (x$dropped == 1) names(x$differences)[[1]] else names(x$parameter)
  writeLines(paste(
    cli::pluralize("{x$wins} win{?s}, {x$ties} tie{?s}, {x$losses} loss{?es};"),
    x$dropped,
    units,
    "left out"
  ))
  invisible(x)
}
