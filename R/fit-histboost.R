#' Fit gradient-boosted trees
#'
#' Fits a model for regression, classification, survival or ranking. The same data, settings and seed give the identical
#' model on the GPU and the CPU, at any number of threads.
#'
#' Call it as `histboost(formula, data)`, as `data |> histboost(formula)`, as `histboost(x, y)`, or as `histboost(x)`
#' with the result of [hb_data()] or [hb_read_svmlight()].
#'
#' These pages have the details:
#' * [histboost-data]: how columns, missing values and formulas are read.
#' * [histboost-automatic]: how settings are chosen when `trees` is not given.
#' * [histboost-survival]: late entry, strata, competing risks and curves.
#' * [histboost-distributions]: whole predictive distributions, and their quantiles.
#' * [histboost-trends]: `linear` terms, for forecasts beyond the training range.
#' * [histboost-ensembles]: `vector_leaves` for many outputs, and `bags` with their standard errors.
#' * [histboost-derived]: predictors that the package makes from the columns.
#' * [histboost-clicks]: learning to rank from clicks, with `position`.
#' * [histboost-checkpoints]: saving a fit as it grows, and resuming it.
#' * [histboost-limits]: limits on sizes and memory.
#'
#' An interrupt stops the fit within a second, and [hb_interrupted()] then gives the rounds grown so far.
#' @param x A formula; or the predictors, as a data frame, an Arrow table or record batch, a numeric matrix or a Matrix;
#'   or the result of [hb_data()], [hb_read_svmlight()] or [hb_device_columns()]; or an Arrow dataset, as in
#'   [hb_data()].
#' @param y The response: a vector, a matrix of several numeric ones, or a `survival::Surv()` object. After a formula,
#'   its data.
#' @param ... Must be empty. An unknown argument is refused. If it is another package's name for one of these,
#'   the error says which.
#' @param formula,data A formula and its data frame or Arrow table, by name.
#' @param query The query of each row: ids of any atomic type, in any order. In a formula fit, this and
#'   `weights`, `offset`, `position`, `propensity`, `group`, `time` and `strata` are looked up in `data` first, and a
#'   single string names a column.
#' @param weights Multipliers for each row's loss, which are not rescaled. In ranking, a pair of rows has the weight of
#'   the more relevant one, and in metrics a query has that of its heaviest row.
#' @param offset Added to each row's prediction on the link scale. For `"softmax"`, a matrix with a column for each
#'   class.
#' @param position For ranking from clicks: where each row was shown. See [histboost-clicks].
#' @param propensity,least_propensity For ranking from clicks, in place of `position`: each row's known chance of being
#'   looked at, and the value that smaller ones are raised to. See [histboost-clicks].
#' @param group,time These affect only which rows are held out: by a `validation` fraction, automatic mode, [hb_cv()],
#'   `bags` and derived predictors. A group is held out whole. With `time` the latest rows are held out, except by
#'   `bags`. `time` is numeric, a date or a date-time.
#' @param strata For `"cox"`: each row's stratum, which has its own baseline hazard. A formula can use `strata()`.
#' @param positive The class whose probability a two-class model gives; by default the second.
#' @eval tuning_help()
#' @param validation Rows to evaluate after each round: a fraction to hold out (whole queries, stratified by class), a
#'   data frame for a formula fit, `list(x =, y =)` with any of `query`, `weights`, `offset`, `position`,
#'   `propensity` and `strata`, an Arrow dataset, or the result of [hb_read_svmlight()]. A held-out fraction is left out
#'   of all that is learnt from the response, but the bins and factor levels come from the predictors of all the rows.
#' @param metrics Names of metrics or functions, as in [hb_evaluate()]. Without validation rows they are computed on the
#'   training rows.
#' @param patience Stop after this many rounds without a better value of the first metric, and keep the best round. With
#'   `init`, that may be the model itself. Rounds are counted only once the metric has a value.
#' @param settings The `settings` of a model, to fit with again. Arguments given beside it win.
#' @param init A model to add `trees` more rounds to. Its settings and seed apply unless others are given, and the data
#'   must have its predictors. It learns new levels of unordered factors, which its earlier trees take as missing. On
#'   the same data, 50 rounds and then 50 more give the model of 100.
#' @param time_limit Seconds after which to return the rounds grown so far, with a warning.
#'   The data are always binned, and one round is
#'   always grown.
#' @param device `"auto"`, `"cpu"`, `"cuda"` or a GPU such as `"cuda:1"`. See [hb_devices()].
#' @param threads The number of CPU threads; by default the cores that this process may use.
#' @param verbose Whether to show a progress bar.
#' @param cluster The result of [hb_mpi()], to fit with several processes that each pass their own rows.
#' @param checkpoint The path of a file to save the model to as it grows, and to resume from. See
#'   [histboost-checkpoints].
#' @param effort How hard [automatic mode][histboost-automatic] tries: `"low"`, `"medium"` or `"high"`. By default it
#'   is `"medium"` without `trees`, and there is no search with it. Beside `trees`, an effort chooses the other settings
#'   for that many rounds.
#' @returns A list of class `histboost`, which holds no pointer and no training rows and so survives [saveRDS()]. Its
#'   public fields are `settings` (the tuning arguments as used, with `trees` the number of rounds kept), `device`,
#'   `history` (a data frame of `round`, `set`, `metric` and `value`) and `format`.
#' @seealso [predict.histboost()], [hb_evaluate()], [hb_trees()]
#' @examples
#' fit <- histboost(Species ~ ., iris)
#' fit
#'
#' # Rank each month's days by their ozone.
#' air <- transform(airquality[!is.na(airquality$Ozone), ], grade = findInterval(Ozone, c(30, 60, 90)))
#' ranker <- histboost(grade ~ Wind + Temp + Solar.R, air[air$Month < 9, ], query = Month, trees = 30)
#' hb_evaluate(ranker, air[air$Month == 9, ], metrics = "ndcg@10")
#' @include fit-tuning.R
#' @export
histboost <- with_tuning_arguments(function(
  x = NULL,
  y = NULL,
  ...,
  formula = NULL,
  data = NULL,
  query = NULL,
  weights = NULL,
  offset = NULL,
  position = NULL,
  group = NULL,
  time = NULL,
  positive = NULL,
  class_weights,
  objective,
  trees,
  learning_rate,
  depth,
  leaves,
  l2,
  l1,
  min_gain,
  max_step,
  min_leaf_weight,
  smoothing,
  row_sample,
  column_sample,
  node_sample,
  sampling,
  split_points,
  bins,
  monotone,
  interactions,
  validation = NULL,
  metrics = NULL,
  patience = NULL,
  settings = NULL,
  init = NULL,
  time_limit = Inf,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  seed,
  verbose = interactive(),
  cluster = NULL,
  checkpoint = NULL,
  effort = NULL,
  propensity = NULL,
  least_propensity = 0,
  vector_leaves,
  bags,
  derive,
  factor_splits,
  linear,
  strata = NULL
) {
  model <- together(cluster, {
    check_dots_empty(...)
    with_problem(read_call(environment()), train)
  })
  # The fit's frames still count as references to the model. A new list lets model-cache.R see when it is removed.
  rlang::duplicate(model, shallow = TRUE)
})

# Gives use(problem), and then frees the bins.
with_problem <- function(request, use) {
  rows <- read_rows(request)
  task <- read_task(request, rows)
  hint_at_counts(rows, task$response)
  binned <- bin_rows(rows, request, expected_work(request, task))
  on.exit(release_bins(binned, returnValue()))
  use(new_problem(request, task, binned))
}

train <- function(problem) UseMethod("train")

#' @export
train.default <- function(problem) {
  problem <- with_progress(problem, expected_trials(problem, models = 1))
  plan <- if (is_automatic(problem)) automatic_plan(problem) else given_plan(problem)
  plan <- with_chosen_derived(problem, plan)
  end_search(problem)
  with_derived(problem, plan, function(problems) {
    run <- boost(problems[[1]], plan)
    warn_of_shortfalls(problems[[1]], plan, run)
    model <- fitted_model(problems[[1]], plan, run, plan$search$history %||% run$history)
    with_volumes(with_dispersion(model, problems[[1]], plan), problem, run$split)
  })
}
