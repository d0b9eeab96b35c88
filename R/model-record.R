# The fitted model. docs/model-format.md describes its fields.

model_format <- 4L

# `origin` is "histboost", or the package whose file the trees were read from.
new_model <- function(
  origin,
  settings,
  device,
  history,
  features,
  response,
  forest,
  recipe = NULL,
  has_offset = FALSE,
  rows = NA_integer_,
  training = NULL,
  calibration = NULL,
  arguments = NULL,
  position_bias = NULL,
  volumes = NULL
) {
  model <- list(
    format = model_format,
    settings = settings,
    device = device,
    history = history,
    features = features,
    response = response,
    recipe = recipe,
    has_offset = has_offset,
    rows = rows,
    forest = forest,
    origin = origin
  )
  model$training <- training
  model$calibration <- calibration
  model$arguments <- arguments
  model$position_bias <- position_bias
  model$volumes <- volumes
  model$checksum <- model_checksum(model)
  structure(model, class = "histboost")
}

# A copy with some fields replaced, in today's format. Anything that the user has attached stays.
revise_model <- function(model, ...) {
  fields <- replace(unclass(model), ...names(), list(...))
  revised <- do.call(new_model, fields[intersect(names(formals(new_model)), names(fields))])
  replace(model, names(revised), revised)
}

new_history <- function(round = integer(), set = character(), metric = character(), value = double()) {
  list2DF(list(round = round, set = set, metric = metric, value = value))
}

is_imported <- function(model) model$origin != "histboost"

# Of all that decides a prediction, except a formula's expressions, whose spelling changes with the locale.
model_checksum <- function(model) {
  engine_checksum(list(
    model$forest,
    model$features,
    model$response,
    model$has_offset,
    model$recipe$terms,
    lengths(model$recipe)
  ))
}

open_model <- function(model, name) {
  if (!inherits(model, "histboost") || !is.list(model)) {
    abort(c("{.arg {name}} must be a model from {.fn histboost}.", x = "It is {describe(model)}."), "type")
  }
  if (is_number(model$format) && model$format > model_format) {
    abort(
      c(
        "The model has format {model$format}, and this version of histboost reads up to {model_format}.",
        i = "Upgrade histboost."
      ),
      "model_format"
    )
  }
  model <- migrate_model(model)
  fields <- unclass(model)
  has_changed <- function() !is.null(fields[["checksum"]]) && !identical(fields[["checksum"]], model_checksum(fields))
  if (!has_model_fields(fields) || !isTRUE(is_whole_model(fields)) || has_changed()) {
    abort(
      c(
        "The model is damaged: its fields are absent, disagree, or were edited.",
        i = "Load it again from an intact copy, or refit it."
      ),
      "model_damaged"
    )
  }
  engine(engine_check_forest(fields$forest))
  engine(engine_check_derived(fields$features$derived, length(fields$features$name)))
  model
}

# A model saved without `origin` was imported if it has no count of rows. It was also fitted to the numbers that its
# columns stored, whatever their class.
migrate_model <- function(model) {
  if (is.null(model[["origin"]])) {
    model$origin <- if (identical(model$rows, NA_integer_)) "xgboost" else "histboost"
    model$ignores_classes <- TRUE
  }
  model
}

has_model_fields <- function(model) {
  parts <- c(model[c("features", "response", "forest", "settings")], list(model$recipe %||% list()))
  if (!all(vapply(parts, is.list, NA)) || !is.data.frame(model$history) || !is_string(model$origin)) {
    return(FALSE)
  }
  numbers <- c(
    model$settings[c("trees", "depth", if (!is_imported(model)) "learning_rate")],
    list(model$response$outputs)
  )
  all(
    vapply(numbers, is_number, NA),
    is_string(model$response$objective) && model$response$objective %in% names(families),
    is.numeric(model$history$value)
  )
}

is_whole_model <- function(model) {
  features <- model$features
  response <- model$response
  forest <- model$forest
  all(
    is.integer(model$format) && isTRUE(model$format %in% seq_len(model_format)),
    is.character(features$name),
    features$kind %in% names(kind_names),
    lengths(features[c("name", "kind", "detail")]) == length(forest$levels) - length(features$derived),
    is_whole_derived(features),
    is_whole_linear(features, response$outputs),
    isTRUE(features$named) || isFALSE(features$named),
    identical(objective_name(model$settings$objective), response$objective),
    is.integer(response$outputs) && is.integer(bag_count(forest)),
    identical(response$outputs * bag_count(forest), length(forest$baseline)),
    is_whole_response(response, model$settings),
    isTRUE(model$has_offset) || isFALSE(model$has_offset),
    length(forest$root) * leaf_width(forest) == model$settings$trees * length(forest$baseline)
  )
}


is_whole_response <- function(response, settings) {
  family <- family_of(response)
  is_table <- function(x, dim) is.matrix(x) && is.double(x) && all(dim(x) == dim) && !anyNA(x)
  count <- family$count_parameters(response)
  hazard <- response$hazard
  dispersion <- response[["dispersion"]]
  all(
    family$is_whole(response, objective_options(settings$objective)),
    response$outputs == 1 || family$several_outputs && length(output_names(response)) == response$outputs,
    count == 0 || is_table(response$parameters, c(count, settings$trees + 1)),
    !family$has_hazard || is.list(hazard) && length(hazard$time) * response$outputs == length(hazard$cumulative),
    is.null(dispersion) || is_number(dispersion) && dispersion >= 0,
    is.null(response$scores) ||
      is_table(response$scores, c(NROW(response$scores), count_bands(family$response_width(response))))
  )
}

# The model's objective as the engine takes it, with what it had fitted after so many rounds.
model_objective <- function(model, rounds = model$settings$trees) {
  engine_objective(model$settings$objective, model$response, parameters_at(model$response, rounds))
}
