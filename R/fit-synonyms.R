#' @include fit-tuning.R
NULL

# What an error says when a call uses another package's name for an argument.

# Other packages' names for the arguments that are not in the table of tuning arguments.
other_synonyms <- list(
  patience = c("early_stopping_rounds", "early_stopping_round"),
  metrics = c("eval_metric", "metric"),
  validation = c("evals", "watchlist", "valids", "eval_set", "train.fraction", "cv.folds"),
  threads = c("nthread", "nthreads", "num_threads", "n_jobs", "thread_count", "num.threads", "n.cores"),
  query = "qid",
  weights = c("weight", "case.weights"),
  offset = c("base_margin", "init_score"),
  y = c("label", "dependent.variable.name", "status.variable.name")
)

# Synonyms that are not exact equivalents, and how our argument differs.
inexact_synonyms <- list(
  list(
    rows_in_leaf,
    "It is a sum of hessians, not a count of rows. The two agree only under squared loss without weights. Under
    logistic loss a row adds p * (1 - p), which is at most 0.25, so the same number needs far more rows."
  ),
  list("interaction.depth", "gbm counts the splits in a tree, so give one more than that."),
  list(
    "family",
    "For gaussian() it is {.val squared}, for binomial() {.val logistic}, for poisson() and quasipoisson()
    {.val poisson}, and for Gamma() {.val gamma}, which has a log link. {.fn hb_objective} lists the others."
  ),
  list(
    "distribution",
    "gbm's {.val gaussian} is {.val squared}, {.val laplace} is {.val absolute}, {.val bernoulli} is {.val logistic},
    {.val multinomial} is {.val softmax}, and {.val coxph} is {.val cox}. {.fn hb_objective} lists the others."
  ),
  list("mtry", "It is a fraction of the columns, not their number."),
  list("train.fraction", "It is the fraction to hold out, at random unless {.arg time} is given."),
  list("cv.folds", "For folds, call {.fn hb_cv}; or leave out {.arg trees}, and they are chosen on held-out rows."),
  list(c("dependent.variable.name", "status.variable.name"), "It holds the values. To name columns, use a formula."),
  list("max.depth", "It has no value for no limit."),
  list("border_count", "CatBoost counts the borders between bins, so give one more than that."),
  list("multi_strategy", "It is TRUE for XGBoost's {.val multi_output_tree}."),
  list("max_delta_step", "No limit is Inf here, not 0."),
  list(
    "alpha",
    "It is XGBoost's {.arg alpha}. LightGBM's is the {.arg probs} or {.arg delta} of {.fn hb_objective}."
  ),
  list(c("monotone_constraints", "interaction_constraints", "var.monotone"), "It identifies columns by name."),
  list(c("base_margin", "init_score"), "It is added to a fitted intercept, and does not replace the intercept."),
  list("weight", "It has one value for each row, also in ranking, where XGBoost takes one for each query.")
)

local({
  for (inexact in inexact_synonyms) {
    for (name in inexact[[1]]) {
      synonym_differences[[name]] <- gsub("\n +", " ", inexact[[2]])
    }
  }
  synonyms <- c(lapply(tuning, `[[`, "synonyms"), other_synonyms)
  list2env(stats::setNames(as.list(rep(names(synonyms), lengths(synonyms))), unlist(synonyms)), argument_synonyms)
})

# Other packages' arguments that have no counterpart in a fit, and what to do instead.
list2env(
  list(
    importance = "Call {.fn hb_importance} on the model.",
    probability = "Every classifier gives probabilities: see {.fn predict.histboost}.",
    quantreg = "Use {.code hb_objective(\"quantile\", probs = )}, or {.code objective = \"normal\"}.",
    splitrule = "The {.arg objective} decides the splits. For extremely random trees, use {.code split_points = 1}.",
    respect.unordered.factors = "Factors are always split into sets of levels.",
    replace = "{.arg row_sample} always draws without replacement.",
    keep.data = "A model never keeps its training rows."
  ),
  synonym_differences
)
