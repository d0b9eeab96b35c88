# XGBoost's objectives and ours.

# A model is written under the first of XGBoost's names that stands for its objective.
xgboost_objectives <- c(
  "reg:squarederror" = "squared",
  "reg:linear" = "squared",
  "reg:squaredlogerror" = "squared",
  "binary:logitraw" = "squared",
  "binary:logistic" = "logistic",
  "reg:logistic" = "logistic",
  "multi:softprob" = "softmax",
  "multi:softmax" = "softmax",
  "rank:ndcg" = "lambdarank",
  "rank:map" = "lambdarank",
  "rank:pairwise" = "pairwise"
)

# The `objective` as settings hold it, the `response` and the `baseline`.
xgboost_task <- function(learner, notes) {
  name <- field(learner, "objective", "name")
  require_sound(is_string(name), "objective and its parameters")
  if (!name %in% names(xgboost_objectives)) {
    abort_unreadable("histboost has nothing that predicts as its objective {.val {name}} does.", NULL)
  }
  objective <- xgboost_objectives[[name]]
  parameter <- function(name) field_parameter(learner, "learner_model_param", name)
  outputs <- max(parameter("num_class"), parameter("num_target"), 1)
  require_sound(outputs == trunc(outputs) && outputs <= limits[["classes"]], "numbers of outputs")
  if (outputs > 1 && objective != "softmax") {
    abort_unreadable("It has {outputs} targets under {.val {name}}.", "Train a model for each.")
  }
  score <- as_single(parameter("base_score"))
  require_sound(length(score) %in% c(1, outputs), "base scores")
  baseline <- suppressWarnings(if (objective == "logistic") stats::qlogis(score) else score)
  require_sound(is.finite(baseline), "base scores")
  response <- list(objective = objective, outputs = as.integer(outputs))
  if (objective %in% c("logistic", "softmax")) {
    classes <- unlist(field(notes, "classes")) %||% (seq_len(max(outputs, 2)) - 1)
    response$classes <- if (is.numeric(classes)) as.double(classes) else as_utf8(classes)
  }
  if (objective == "logistic") {
    response$positive <- if (identical(field(notes, "positive"), 1L)) 1L else 2L
  }
  response$ordered <- isTRUE(field(notes, "ordered"))
  list(objective = objective, response = response, baseline = rep_len(baseline, outputs))
}

# XGBoost's `objective`, and the `base_score` that adds nothing to the link.
objective_for_xgboost <- function(fit) {
  ours <- fit$response$objective
  name <- names(xgboost_objectives)[match(ours, xgboost_objectives)]
  if (ours %in% ranking_objectives && is.na(name)) {
    name <- "rank:ndcg"
  }
  parameters <- switch(
    sub(":.*", "", name),
    multi = list(softmax_multiclass_param = list(num_class = whole_number(fit$response$outputs))),
    rank = list(lambda_rank_param = list(num_pairsample = "1", fix_list_weight = "0")),
    list(reg_loss_param = list(scale_pos_weight = "1"))
  )
  list(objective = c(list(name = name), parameters), base_score = if (ours == "logistic") "5E-1" else "0E0")
}
