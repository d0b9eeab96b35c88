#' Learners for mlr3
#'
#' `lrn("classif.histboost")` and `lrn("regr.histboost")` exist once histboost and mlr3 are both loaded. Their
#' parameters are the tuning arguments of [histboost()], with `metrics`, `patience`, `effort`, `time_limit`, `device`
#' and `threads`. Without `trees` the fit is automatic. `threads` defaults to 1, as in other mlr3 learners, and
#' `set_threads()` changes it.
#'
#' * Features may be of any type, with missing values and new levels. The task's weights are used, as are its groups
#'   when automatic mode holds out rows, and its positive class is the one that `monotone` refers to.
#' * A column with the role `"offset"` is added to the link, in training and in prediction. For two classes it is added
#'   to the log odds of the positive class. For more, name the columns `offset_<class>`; a class without one gets 0. Set
#'   `use_pred_offset = FALSE` to predict without the offset.
#' * `$importance()` gives each feature's gain from [hb_importance()], and `$selected_features()` those that are split
#'   on. `$model` is the fitted model.
#' * With `$validate` set, `$internal_valid_scores` has the `metrics` on those rows. With `trees` and `patience` too,
#'   `$internal_tuned_values` has the best number of rounds, so `trees = to_tune(upper = 2000, internal = TRUE)` works.
#' * `mlr3tuningspaces::lts(learner)` gives it ranges for `trees`, `learning_rate`, `depth`, `l2`, `smoothing`,
#'   `row_sample`, `node_sample` and `split_points`.
#' * `"regr.histboost"` takes `predict_type = "quantiles"`, and then fits `$quantiles` in one model.
#' @name histboost-mlr3
#' @aliases mlr_learners_classif.histboost mlr_learners_regr.histboost
#' @examplesIf requireNamespace("mlr3", quietly = TRUE)
#' learner <- mlr3::lrn("classif.histboost", trees = 200, patience = 10, validate = 0.2)
#' learner$train(mlr3::tsk("iris"))
#' learner$internal_tuned_values
#' learner$importance()
NULL

# R6 binds these in each method.
utils::globalVariables(c("self", "private", "super"))

register_with_mlr3 <- function() {
  # The methods' environment is our namespace, so a parallel worker that receives a learner loads histboost.
  learner_class <- function(name, parent, initialize) {
    rlang::inject(R6::R6Class(
      name,
      inherit = !!parent,
      public = c(list(initialize = initialize), learner_members$public),
      private = learner_members$private,
      active = learner_members$active,
      parent_env = topenv()
    ))
  }
  mlr3::mlr_learners$add(
    "classif.histboost",
    learner_class("LearnerClassifHistboost", quote(mlr3::LearnerClassif), function() {
      do.call(super$initialize, learner_description("classif", "prob", c("twoclass", "multiclass")))
    })
  )
  mlr3::mlr_learners$add(
    "regr.histboost",
    learner_class("LearnerRegrHistboost", quote(mlr3::LearnerRegr), function() {
      do.call(super$initialize, learner_description("regr", "quantiles"))
    })
  )
}

learner_description <- function(type, predict_type, properties = NULL) {
  known <- mlr3::mlr_reflections
  of_data <- c("missings", "new_levels", "offset", "weights")
  shared <- c(of_data, "importance", "internal_tuning", "selected_features", "validation")
  types <- c("logical", "integer", "numeric", "character", "factor", "ordered", "POSIXct", "Date")
  list(
    id = paste0(type, ".histboost"),
    param_set = learner_parameters(type),
    predict_types = c("response", predict_type),
    feature_types = intersect(types, known$task_feature_types),
    properties = intersect(c(shared, properties), known$learner_properties[[type]]),
    packages = "histboost",
    label = "Histogram Gradient Boosting",
    man = "histboost::histboost-mlr3"
  )
}

learner_members <- list(
  public = list(
    importance = function() {
      importance <- hb_importance(trained_model(self))
      sort(stats::setNames(importance$gain, importance$feature), decreasing = TRUE)
    },
    selected_features = function() {
      model <- trained_model(self)
      model$features$name[used_columns(model)]
    }
  ),
  active = list(
    validate = function(rhs) {
      if (!missing(rhs)) {
        private$.validate <- mlr3::assert_validate(rhs)
      }
      private$.validate
    },
    internal_valid_scores = function() self$state$internal_valid_scores,
    internal_tuned_values = function() self$state$internal_tuned_values
  ),
  private = list(
    .validate = NULL,
    .train = function(task) train_learner(self, task, private$.get_weights),
    .predict = function(task) predict_learner(self, task),
    .extract_internal_valid_scores = function() {
      last <- final_metrics(self$model)
      stats::setNames(as.list(last$value), last$metric)
    },
    .extract_internal_tuned_values = function() {
      values <- self$state$param_vals
      if (!is.null(values$trees) && !is.null(values$patience)) list(trees = self$model$settings$trees)
    }
  )
)

trained_model <- function(learner) {
  learner$model %||% abort("The learner has no model. Train it first.", "argument")
}

task_features <- function(task) task$data(cols = task$feature_names)

# The task's offset in the shape that the model takes, or NULL. `classes` are those that have training rows. The model
# has a link for each if `per_class`, and otherwise one link, which rises with the probability of `positive`.
task_offset <- function(task, classes, per_class, positive) {
  columns <- task$col_roles$offset
  if (length(columns) == 0) {
    return(NULL)
  }
  offset <- as.matrix(task$data(cols = columns))
  if (is.null(classes) || !per_class && length(classes) > 2) {
    return(offset)
  }
  owners <- as_utf8(if (length(task$class_names) == 2) task$positive else sub("^offset_", "", columns))
  if (!all(owners %in% as_utf8(task$class_names))) {
    abort(
      "With more than two classes, the offset column {.field {columns}} must be named {.code offset_<class>}.",
      "offset"
    )
  }
  colnames(offset) <- owners
  offset <- with_all_classes(offset, task$class_names)
  if (per_class) offset[, classes, drop = FALSE] else offset[, positive] - offset[, setdiff(classes, positive)]
}

prediction_offset <- function(model, task, is_used) {
  if (!model$has_offset) {
    return(NULL)
  }
  if (!is_used) {
    return(0)
  }
  classes <- model$response$classes
  task_offset(task, classes, model$response$outputs > 1, classes[model$response$positive %||% 2]) %||%
    abort(
      c(
        "The learner was trained with an offset, and the new data have none.",
        i = "Add the offset column, or set {.code use_pred_offset = FALSE}."
      ),
      "offset"
    )
}

train_learner <- function(learner, task, weights_of) {
  arguments <- learner$param_set$get_values(tags = "train")
  held_out <- task$internal_valid_task
  if (is.null(held_out) && !is.null(arguments$trees) && !is.null(arguments$patience)) {
    abort("{.arg patience} needs validation rows. Set the learner's {.field validate}.", "argument")
  }
  if (learner$predict_type == "quantiles") {
    if (is.null(learner$quantile_response) || !is.null(arguments$objective)) {
      abort(
        "To predict quantiles, set {.field quantiles} and {.field quantile_response}, and no objective.",
        "argument"
      )
    }
    arguments$objective <- hb_objective("quantile", probs = learner$quantiles)
  }
  y <- task$truth()
  objective <- check_tuning(arguments$objective, "objective")
  if (is.factor(y) && nlevels(y) == 2 && (is.null(objective) || objective_family(objective)$has_positive)) {
    arguments$positive <- task$positive
  }
  classes <- if (is.factor(y)) levels(droplevels(y[(weights_of(task) %||% 1) > 0]))
  per_class <- if (is.null(objective)) length(classes) > 2 else objective_family(objective)$offset_per_class
  offset_of <- function(task) task_offset(task, classes, per_class, arguments$positive %||% classes[2])
  arguments$offset <- offset_of(task)
  if (!is.null(held_out)) {
    arguments$validation <- list(x = task_features(held_out), y = held_out$truth(), weights = weights_of(held_out))
    arguments$validation$offset <- offset_of(held_out)
  }
  x <- task_features(task)
  fit <- function(...) histboost(x, y, weights = weights_of(task), group = task$groups$group, verbose = FALSE, ...)
  do.call(fit, arguments)
}

predict_learner <- function(learner, task) {
  model <- learner$model
  arguments <- learner$param_set$get_values(tags = "predict")
  offset <- prediction_offset(model, task, !isFALSE(arguments$use_pred_offset))
  arguments$use_pred_offset <- NULL
  predicted <- function(type) {
    run <- function(...) stats::predict(model, task_features(task), type, offset = offset, unseen = "missing", ...)
    do.call(run, arguments)
  }
  if (learner$predict_type == "prob") {
    return(list(prob = with_all_classes(predicted("prob"), task$class_names)))
  }
  if (learner$task_type == "classif") {
    return(list(response = as.character(predicted("class"))))
  }
  if (learner$predict_type == "response") {
    if (model$response$outputs > 1) {
      abort("The model has several quantiles. Use {.code predict_type = \"quantiles\"}.", "argument")
    }
    return(list(response = predicted("response")))
  }
  if (!identical(model$response$probs, as.double(learner$quantiles))) {
    abort("The model was not trained for these quantiles. Train the learner again.", "argument")
  }
  quantiles <- matrix(predicted("response"), ncol = length(learner$quantiles))
  list(quantiles = structure(quantiles, probs = learner$quantiles, response = learner$quantile_response))
}
