#' Read an XGBoost model
#'
#' Reads a tree model that XGBoost 1.7 to 3.x saved as JSON or UBJSON. XGBoost need not be installed. The result can be
#' used like any model from [histboost()], but follows XGBoost's rules when it predicts: values are compared in single
#' precision, and an entry that a sparse matrix does not store is missing. Leaf values are summed in double precision,
#' so predictions agree with XGBoost's to about seven digits.
#'
#' @section Categories:
#' Factors and character columns are matched by label if the file has the labels or `levels` gives them. Files have
#' labels if they come from [hb_write_xgboost()], or from Python with XGBoost 3.1 or later. Without labels you get a
#' message, and each categorical column must either hold XGBoost's codes, counted from 0, or be a factor with its
#' levels in the same order as in training.
#'
#' XGBoost 3.1 and 3.2 damage labels that are not ASCII when they come from pandas. The damage cannot always be seen, so
#' a file from these versions with any such label needs `levels`.
#'
#' @section Offsets:
#' XGBoost's `base_margin` replaces the model's intercept, and the file does not record whether training used one. If it
#' did, read the model with `base_margin = TRUE` and pass the margins as `offset`. Otherwise an `offset` is added to the
#' intercept, with a warning.
#'
#' @section LETOR and LIBSVM files:
#' As in XGBoost, a zero that the file writes out is 0, and an index that a line leaves out is missing. XGBoost's own
#' reader counts columns from index 0. If it read the training file and the indices start at 1, the model has an empty
#' first column, so predict from `cbind(0, hb_read_svmlight(file)$x)`.
#'
#' @section What differs:
#' * Classes are named `0`, `1`, .... `"multi:softmax"` predicts probabilities, and classes with `type = "class"`.
#' * With `num_parallel_tree = 4`, each of XGBoost's rounds becomes 4 rounds. Dart's weights are multiplied into the
#'   leaf values.
#' * Before 3.2, trees with vector leaves split a category's codes as numbers. Such a feature becomes an ordered factor.
#' * Only `NA` is missing. A code such as `missing = -999` is not in the file, so replace it in the data.
#' * `"binary:logitraw"` and `"reg:squaredlogerror"` become `"squared"`, and pseudo-Huber becomes `"huber"`. The
#'   predictions are the same, but further training with `init` uses the new loss.
#' * Several quantiles are sorted within each row, except under `type = "link"`.
#' * A Cox model has no baseline hazard, and so no survival curves.
#' * The file has no tuning arguments, so `settings` has only the `objective`, `trees` and the deepest tree's `depth`.
#' * Nodes are renumbered. A split's `value` in [hb_trees()] is the mean of its leaves, weighted by cover.
#'
#' Linear boosters, `"binary:hinge"`, several binary labels at once, dumps and the old binary format are
#' refused.
#' @param file A path, plain or compressed; or the raw vector from `xgboost::xgb.save.raw()`.
#' @param levels A named list with the labels of categorical features, each in the order of XGBoost's codes.
#' @param rounds After early stopping, `"best"` keeps the rounds up to `best_iteration`, which are those that XGBoost
#'   predicts with in R and in scikit-learn. `"all"` keeps them all, as Python's `Booster.predict()` does.
#' @param base_margin Whether the model was trained with a `base_margin`. `TRUE` drops the intercept, as XGBoost does,
#'   and the model then needs an `offset` to predict.
#' @returns A model of class `histboost`.
#' @seealso [hb_write_xgboost()]
#' @examplesIf requireNamespace("xgboost", quietly = TRUE)
#' x <- as.matrix(mtcars[-1])
#' rows <- xgboost::xgb.DMatrix(x, label = mtcars$mpg, nthread = 1)
#' booster <- xgboost::xgb.train(list(nthread = 1), rows, nrounds = 10)
#' fit <- hb_read_xgboost(xgboost::xgb.save.raw(booster))
#' cbind(histboost = predict(fit, x), xgboost = predict(booster, x))[1:3, ]
#' @export
hb_read_xgboost <- function(file, levels = NULL, rounds = "best", base_margin = FALSE) {
  require_argument(missing(file), "file")
  rounds <- check_choice(rounds, "rounds", c("best", "all"))
  base_margin <- check_flag(base_margin, "base_margin")
  document <- xgboost_document(file)
  version <- field_values(document, "version")
  learner <- document[["learner"]]
  notes <- xgboost_notes(learner)
  booster <- xgboost_booster(learner)
  objective <- xgboost_objective(learner[["objective"]])
  baseline <- xgboost_baseline(learner, objective_name(objective))
  trees <- xgboost_trees(booster, length(baseline), if (rounds == "best") field(learner, "attributes"))
  nodes <- xgboost_nodes(trees)
  features <- xgboost_features(learner, booster, nodes, notes, levels, version)
  kept <- max(trees$round) + 1L
  model <- new_model(
    origin = "xgboost",
    settings = list(objective = objective, trees = kept, depth = max(nodes$depth)),
    device = paste("XGBoost", paste(version, collapse = ".")),
    history = new_history(),
    features = features,
    response = imported_response(objective, length(baseline), kept, notes),
    forest = xgboost_forest(nodes, trees, level_counts(features), replace(baseline, base_margin, 0)),
    has_offset = base_margin
  )
  check_model(model, "file")
}

# hb_write_xgboost() stores what XGBoost's format has no field for, such as class names, in an attribute.
xgboost_notes <- function(learner) {
  text <- field(learner, "attributes", "histboost")
  if (is_string(text)) tryCatch(jsonlite::parse_json(text), error = function(e) require_valid(FALSE, "attributes"))
}

xgboost_booster <- function(learner) {
  booster <- learner[["gradient_booster"]]
  if (identical(booster[["name"]], "gblinear")) {
    abort_unreadable("It is a linear model, which has no trees.", "Use {.code booster = \"gbtree\"}.")
  }
  model <- booster[["model"]] %||% field(booster, "gbtree", "model")
  require_valid(is.list(model) && is.list(model[["trees"]]), "trees")
  if (length(model[["trees"]]) == 0) {
    abort_unreadable("It has no trees.", "Train it for a round or more.")
  }
  model$weight_drop <- booster[["weight_drop"]] %||% model[["weight_drop"]]
  model
}
