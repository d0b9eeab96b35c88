#' @include util-checks.R util-domains.R objective-options.R fit-constraints.R fit-class-weights.R
#' @include fit-derived-candidates.R fit-linear.R
NULL

# The table of tuning arguments, which are the fields of a model's `settings`. A row gives histboost() and hb_cv() the
# argument, with its default, check and help, and gives mlr3 the parameter. The engine receives it under the same name.

# `synonyms` are other packages' names for it. `tasks` limits it to some of mlr3's.
tuning_argument <- function(default, domain, help, synonyms = NULL, parsnip = NULL, tasks = c("classif", "regr")) {
  list(default = default, domain = domain, help = help, synonyms = synonyms, parsnip = parsnip, tasks = tasks)
}

# The function of dials that tunes an argument, and its `range` if not that function's own. `main` is the argument of
# boost_tree() that stands for it, if there is one. The `usual` arguments make up mlr3's default tuning space.
#
# Any point in the ranges should give a fair model, since a small grid tries only a few.
tuned_by <- function(fun, range = NULL, main = NULL, log = FALSE, usual = FALSE) {
  list(fun = fun, range = range, main = main, log = log, usual = usual)
}

penalties <- real_numbers("from 0 to 1e100", 0, 1e100)

check_seed <- function(value, name) {
  if (!is.null(value)) check_number(value, name, "a whole number", function(x) x == trunc(x) && abs(x) <= 2^53)
}

rows_in_leaf <- c("min_data_in_leaf", "min_child_samples", "n.minobsinnode", "min.bucket", "min.node.size")

tuning <- list(
  objective = tuning_argument(
    NULL,
    checked_by(check_objective),
    r"(The loss to minimise: a name, or the result of [hb_objective()], which lists them. The default is `"lambdarank"`
    with a `query`, `"squared"` for a numeric response, `"logistic"` for two classes and `"softmax"` for more. For a
    `Surv` it is `"cox"`, or `"aft"` if some time is censored on the left or in an interval. Relevance is any number
    from 0 to 1,000. `"logistic"` also takes proportions.)",
    c("family", "distribution")
  ),
  trees = tuning_argument(
    NULL,
    whole_numbers(1L, special = list(NULL)),
    "The number of boosting rounds. A round grows one tree for each output and bag. `NULL` turns on
    [automatic mode][histboost-automatic], which chooses it and the other tuning arguments.",
    c(
      "nrounds",
      "num_round",
      "num_iterations",
      "n_estimators",
      "iterations",
      "n.trees",
      "num_boost_round",
      "num.trees"
    ),
    tuned_by("trees", c(200L, 1000L), main = "trees", usual = TRUE)
  ),
  learning_rate = tuning_argument(
    0.1,
    positive_numbers(),
    "Each leaf's value is multiplied by this.",
    c("eta", "shrinkage", "shrinkage_rate", "learn_rate"),
    tuned_by("learn_rate", c(0.005, 0.05), main = "learn_rate", log = TRUE, usual = TRUE)
  ),
  depth = tuning_argument(
    6,
    # Frameworks tune it up to the limit that holds without `leaves`.
    replace(whole_numbers(1L, 255L, special = list(Inf)), "to", 30L),
    "The maximum number of splits from root to leaf: from 1 to 30, or to 255 with `leaves`.",
    c("max_depth", "tree_depth", "max.depth"),
    tuned_by("tree_depth", c(2L, 7L), main = "tree_depth", usual = TRUE)
  ),
  leaves = tuning_argument(
    NULL,
    whole_numbers(2L, special = list(NULL)),
    "If given, each tree takes its best split first, until it has this many leaves. `depth` then applies only if it is
    given too. Otherwise a tree stops at depth 255.",
    c("num_leaves", "max_leaves", "interaction.depth"),
    tuned_by("num_leaves")
  ),
  l2 = tuning_argument(
    1,
    penalties,
    "The penalty on the squares of leaf values.",
    c("lambda", "reg_lambda", "lambda_l2", "l2_leaf_reg"),
    tuned_by("penalty_L2", c(0.1, 30), log = TRUE, usual = TRUE)
  ),
  l1 = tuning_argument(
    0,
    penalties,
    "The penalty on the absolute leaf values.",
    c("alpha", "reg_alpha", "lambda_l1"),
    tuned_by("penalty_L1", c(0.001, 10), log = TRUE)
  ),
  min_gain = tuning_argument(
    0,
    penalties,
    "The gain that a split must exceed. Gain is `GL^2 / (HL + l2) + GR^2 / (HR + l2) - G^2 / (H + l2)`, for sums of
    gradients `G` and hessians `H`.",
    c("gamma", "min_split_loss", "min_gain_to_split"),
    tuned_by("loss_reduction", c(1e-10, 1), main = "loss_reduction", log = TRUE)
  ),
  max_step = tuning_argument(
    Inf,
    real_numbers("above 0, or Inf for no limit", 0, Inf, above = TRUE),
    "The largest absolute value of a leaf, before the learning rate.",
    "max_delta_step"
  ),
  min_leaf_weight = tuning_argument(
    1,
    penalties,
    "The minimum sum of hessians in a leaf. Under squared loss without weights, that is its number of rows.",
    c("min_child_weight", "min_sum_hessian_in_leaf", rows_in_leaf),
    tuned_by("min_n", c(1L, 10L), main = "min_n")
  ),
  smoothing = tuning_argument(
    0,
    penalties,
    "Shrinks each node's value towards its parent's. A child keeps `H / (H + smoothing)` of the difference, where `H` is
    the parent's sum of hessians. This stops deep trees from overfitting where rows are few.",
    parsnip = tuned_by("penalty", c(1, 300), log = TRUE, usual = TRUE)
  ),
  row_sample = tuning_argument(
    1,
    fractions(),
    "The fraction of rows drawn for each tree.",
    c("subsample", "bagging_fraction", "bag.fraction", "sample.fraction"),
    tuned_by("sample_prop", c(0.5, 1), main = "sample_size", usual = TRUE)
  ),
  column_sample = tuning_argument(
    1,
    fractions(),
    "The fraction of columns drawn for each tree.",
    c("colsample_bytree", "feature_fraction"),
    tuned_by("mtry_prop")
  ),
  node_sample = tuning_argument(
    1,
    fractions(),
    "The fraction of a tree's columns drawn for each node.",
    c("colsample_bynode", "feature_fraction_bynode", "mtry"),
    tuned_by("mtry_prop", c(0.2, 1), usual = TRUE)
  ),
  sampling = tuning_argument(
    "uniform",
    one_of(c("uniform", "gradient")),
    r"(How `row_sample` draws rows. `"gradient"` prefers those with large gradients, and weights each by the inverse of
    its chance of being drawn.)"
  ),
  split_points = tuning_argument(
    Inf,
    counts_or_inf(),
    "The maximum number of thresholds that a node tries on a numeric column. They are evenly spaced among its bins, from
    a random start. A small number makes the model smoother.",
    "num.random.splits",
    tuned_by("num_breaks", c(1L, 32L), usual = TRUE)
  ),
  bins = tuning_argument(
    255,
    whole_numbers(2L, 65535L),
    "The maximum number of bins for a numeric column, from 2 to 65,535. Missing values get one more.",
    c("max_bin", "border_count"),
    tuned_by("num_breaks", c(16L, 255L))
  ),
  monotone = tuning_argument(
    NULL,
    checked_by(check_monotone),
    "Columns in which the link may only rise (1) or fall (-1), as in `c(price = -1)`. It applies to every output, and in
    a two-class model to the `positive` class. Unordered factors cannot be named.",
    c("monotone_constraints", "var.monotone")
  ),
  interactions = tuning_argument(
    NULL,
    checked_by(check_interactions),
    r"(Groups of columns that may interact, as in `list(c("a", "b"), c("b", "c"))`. The splits on the way to any leaf
    all use columns of one group. A column in no group is still used, but interacts with no other. `FALSE` gives an
    [additive model][hb_relativities].)",
    "interaction_constraints"
  ),
  class_weights = tuning_argument(
    NULL,
    checked_by(check_class_weights),
    r"(Multipliers for the weights of each class's rows: numbers named by class, with 1 for any left out, or
    `"balanced"` to give the classes equal totals. They also weight the metrics of rows that the package holds out, but
    not those of `validation` data.)",
    "class.weights",
    tasks = "classif"
  ),
  seed = tuning_argument(
    NULL,
    new_domain("whole", check_seed, from = -Inf, to = Inf, special = list(NULL)),
    "A whole number that decides all sampling. By default it is drawn from R's random number generator."
  ),
  vector_leaves = tuning_argument(
    FALSE,
    flags(),
    "Whether a round grows one tree for all the classes, quantiles or responses, with a value for each in every leaf.
    That is far faster when they are many. See [histboost-ensembles].",
    "multi_strategy"
  ),
  bags = tuning_argument(
    1,
    whole_numbers(1L, 1000L),
    "The number of models to average, each grown on its own sample. For `\"normal\"` and `\"negbin\"`, 1 stands for 5.
    See [histboost-ensembles].",
    c("outer_bags", "n_bags")
  ),
  derive = tuning_argument(
    NULL,
    checked_by(check_derive),
    r"(The kinds of predictor to make from the columns: any of `"levels"`, `"arithmetic"`, `"projections"` and
    `"calendar"`. Held-out rows choose which are kept. See [histboost-derived].)"
  ),
  factor_splits = tuning_argument(
    "sorted",
    one_of(c("sorted", "held_out")),
    r"(How the levels of a factor are divided. `"sorted"` orders them by their gradients in the node. For a factor of
    over 16 levels, `"held_out"` also tries them in order of frequency, and in order of a mean response that leaves each
    row's own out. That helps when many levels are rare.)"
  ),
  linear = tuning_argument(
    NULL,
    checked_by(check_linear),
    "The names of numeric or date columns that also get a linear term in the link, so that a trend goes on beyond the
    training range. See [histboost-trends]."
  )
)

tuning_defaults <- lapply(tuning, `[[`, "default")

check_tuning <- function(value, name) tuning[[name]]$domain$check(value, name)

# The defaults in the types that `settings` has.
default_settings <- Map(check_tuning, tuning_defaults, names(tuning))

# Gives `fun` the tuning arguments with their defaults. Those that its signature does not place go at the end.
with_tuning_arguments <- function(fun) {
  formals(fun)[names(tuning)] <- tuning_defaults
  fun
}

# For roxygen2.
tuning_help <- function() paste("@param", names(tuning), gsub("\n +", "\n", vapply(tuning, `[[`, "", "help")))
