# Each row's loss under any model's predictions, for hb_compare().

row_measures <- c("deviance", "logloss", "brier", "error", "mae", "pinball")

# See pairing_of_queries(). `rows` has `y`, and any `weights`, `group` and `objective`.
pairing_of_rows <- function(systems, metric, rows) {
  count <- NROW(rows$y)
  set <- usable_rows(c(list(table = list(rows = count)), rows[c("y", "weights", "group")]), "y")
  objective <- check_objective(rows$objective, "objective")
  response <- learn_response(set$y, objective, NULL, has_query = FALSE)
  metric <- choose_row_metric(metric, response)
  targets <- as_targets(set, response, by_query = FALSE)
  losses <- Map(systems, names(systems), f = function(predictions, name) {
    predictions <- pick_rows(check_predictions(predictions, name, count, response), set$kept %||% TRUE)
    in_kept_rows(set$kept, row_losses(predictions, name, targets, objective %||% response$objective, response, metric))
  })
  weights <- targets$weights %||% rep(1, set$table$rows)
  ids <- which(set$kept %||% rep(TRUE, count))
  if (!is.null(set$group)) {
    unit <- numbered(set$group)
    totals <- as.vector(rowsum(weights, unit))
    losses <- lapply(losses, function(loss) as.vector(rowsum(weights * loss, unit)) / totals)
    ids <- rows$group[ids[!duplicated(unit)]]
    weights <- totals
  }
  unit <- if (is.null(set$group)) "row" else "group"
  list(metric = metric, is_loss = TRUE, unit = unit, pair = function(a, b) {
    pairs <- list(ids, a = losses[[a]], b = losses[[b]], difference = losses[[a]] - losses[[b]], weight = weights)
    list2DF(stats::setNames(pairs, c(unit, names(pairs)[-1])))
  })
}

choose_row_metric <- function(metric, response) {
  family <- family_of(response)
  is_plain <- family$count_parameters(response) == 0 && family$predicts %in% c("mean", "quantile", "probability")
  if (!is_plain) {
    abort(
      c(
        "Predictions alone do not give each row a loss under the {.val {response$objective}} objective.",
        i = "Choose another {.arg objective}, or judge each model with {.fn hb_evaluate}."
      ),
      "argument"
    )
  }
  known <- replace(family$metrics(response), family$metrics(response) == "rmse", "mse")
  known <- intersect(known, c("mse", row_measures))
  # The root of the mean has no loss for each row, and orders the models as the mean does.
  check_choice(if (identical(metric, "rmse")) "mse" else metric %||% known[[1]], "metric", known)
}

# A matrix with a column for each output.
check_predictions <- function(predictions, name, rows, response) {
  if (inherits(predictions, "hb_cv")) {
    predictions <- predictions$predictions
  }
  values <- if (is.atomic(predictions) || is.data.frame(predictions)) as.matrix(predictions)
  labels <- output_names(response) %||% if (family_of(response)$has_positive) class_labels(response$classes)[[2]]
  if (!is.null(labels) && all(labels %in% colnames(values))) {
    values <- values[, labels, drop = FALSE]
  }
  if (!is.numeric(values) || !identical(dim(values), as.integer(c(rows, response$outputs)))) {
    abort(
      c(
        "{.arg {name}} must be numeric predictions, {response$outputs} for each of the {rows} rows of {.arg y}.",
        x = "It is {describe(predictions)}."
      ),
      "type"
    )
  }
  values
}

# NA where a prediction is missing.
row_losses <- function(predictions, name, targets, objective, response, metric) {
  link <- engine_link(response$objective)
  is_known <- rowSums(is.na(predictions)) == 0
  predictions[!is_known, ] <- 0.5
  margins <- if (link %in% c("logit", "softmax")) {
    check_range(predictions, name, "probabilities, from 0 to 1", 0, 1)
    # A certain prediction that is wrong gets a large loss, and not an infinite one.
    (if (link == "logit") stats::qlogis else log)(pmin(pmax(predictions, 1e-15), 1 - 1e-15))
  } else if (link == "log") {
    log(check_range(predictions, name, "finite and above 0, on the response scale", from = .Machine$double.xmin))
  } else {
    check_range(predictions, name, "finite")
  }
  measure <- if (metric == "mse") "rmse" else metric
  losses <- engine(engine_row_losses(targets, as.double(margins), engine_objective(objective, response), measure))
  replace(losses, !is_known, NA)
}
