# Objectives in XGBoost's files. Each objective's record has XGBoost's names for it and for its options.

# XGBoost keeps its intercept on the response scale, except under softmax.
base_score_link <- function(objective) {
  link <- engine_link(objective)
  stats::make.link(if (link %in% c("logit", "log")) link else "identity")
}

# The intercept of each output, on the link scale.
xgboost_baseline <- function(learner, objective) {
  parameter <- function(name) field_parameter(learner, "learner_model_param", name)
  outputs <- max(parameter("num_class"), parameter("num_target"), 1)
  require_valid(outputs == trunc(outputs) && outputs <= limits[["classes"]], "numbers of outputs")
  if (outputs > 1 && !families[[objective]]$several_outputs) {
    abort_unreadable("It has {outputs} targets, but {.val {objective}} takes one.", "Train a model for each.")
  }
  score <- as_single(parameter("base_score"))
  require_valid(
    c(length(score) %in% c(1, outputs), engine_link(objective) != "logit" || all(score > 0 & score < 1)),
    "base scores"
  )
  baseline <- suppressWarnings(base_score_link(objective)$linkfun(score))
  require_valid(is.finite(baseline), "base scores")
  rep_len(baseline, outputs)
}

# The objective, in the form that a model's `settings` stores.
xgboost_objective <- function(stored) {
  name <- field(stored, "name")
  require_valid(is_string(name), "objective and its parameters")
  ours <- family_names(function(family) name %in% family$xgboost$names)
  if (length(ours) == 0) {
    abort_unreadable("Its objective {.val {name}} has no equivalent in histboost.", NULL)
  }
  readers <- list(numbers = function(...) field_parameter(stored, ...), text = function(...) field_strings(stored, ...))
  check_objective(new_objective(ours, families[[ours]]$xgboost$read(name, readers)), "objective")
}

# The file's `objective`, whose parameters are all text.
objective_for_xgboost <- function(fit) {
  own <- family_of(fit$response)$xgboost
  written <- if (is.null(own$stand_in)) own else families[[own$stand_in]]$xgboost
  parameters <- parameters_at(fit$response, fit$settings$trees)
  as_parameter <- function(value) {
    text <- if (is.character(value)) value else paste(sprintf("%.9g", value), collapse = ",")
    if (inherits(value, "AsIs")) paste0("[", text, "]") else text
  }
  sections <- written$write(objective_options(fit$settings$objective), parameters, fit$response)
  c(list(name = written$names[[1]]), lapply(sections, lapply, as_parameter))
}
