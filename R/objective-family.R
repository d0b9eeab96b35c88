# One record for each objective, as stats::family() is for glm(). Other code asks the record, and never tests the name.
# The loss and the link are the engine's, which knows them by the same name.

families <- new.env(parent = emptyenv())

# Every objective must say:
#
# * `title(response)`: what print() calls the task.
# * `takes`: the responses that it accepts, of "number", "numbers" (a matrix), "classes", "trials" (successes and
#   failures) and "times" (a Surv).
# * `several_outputs`: whether a model may have more than one.
# * `learn(y, options, classes)`: the fields of the model's `response`, from `outputs` on.
# * `encode(y, response, threads)`: checks a response, and gives the engine's labels for it.
# * `is_whole(response, options)`: whether a saved `response` has those fields intact.
# * `predicts`: "mean", "quantile", "probability", "survival", "score" (only its order counts) or "link".
# * `types`: each `type` of predict(), with the scale that it is made from. `shape(values, type, response)` makes it.
# * `scale_names`: what plots call its `link` and its `response`.
# * `metrics(response)`: the names of the metrics that suit it. The first is the default.
# * `calibrations(response)`: what hb_calibrate() does, of "intervals", "totals", "dispersion", "probabilities" and
#   "thresholds".
# * `xgboost`: from xgboost_equivalent() or xgboost_stand_in(); or NULL if XGBoost's files cannot hold it.
#
# The rest describe what only some objectives have:
#
# * `options`: a named list from new_option(). `constants` are sent to the engine with them, and users cannot set them.
# * `lightgbm`: from lightgbm_equivalent().
# * `count_parameters(response)`: how many values it fits besides the trees. `parameter_option` can give their start,
#   and print() shows them as `parameter_label` unless that is NULL.
# * `response_width(response)`: the columns of a prediction on the response scale.
# * `variance_power(options)`: for a response from 0 up, whose variance grows as this power of its mean.
# * `gradient_size(labels, options)`: about the largest gradient, if that has the response's units.
# * `quantile_levels(response)`: for each output, the probability of the quantile that it predicts.
# * `has_positive`, `offset_per_class`, `has_hazard`: a `positive` class, an offset for each class, a baseline hazard.
# * `distribution(options)`: the name that src/model/forecast.h gives the distribution of a response. Its
#   `parameter_names` are for predict().
# * `has_dispersion`: whether that needs a dispersion from held-out rows.
# * `standard_deviation(parameters)`: that of the distribution, if a second output fits its spread.
# * `slopes_from`: the objective that fits the slopes of `linear`, if its own loss cannot.
# * `ranks`: whether it needs `query`. `position_as` says whether a position's bias enters as an "offset" or a "gain".
# * `cluster_obstacle`: why its rows cannot be divided among processes.
# * `derivatives(options, targets, outputs)`: the loss, if R computes it. `keep_options(options)` is what a model
#   stores.
new_family <- function(
  name,
  title,
  takes,
  several_outputs,
  learn,
  encode,
  is_whole,
  predicts,
  types,
  shape,
  scale_names,
  metrics,
  calibrations,
  xgboost,
  options = list(),
  constants = list(),
  lightgbm = NULL,
  count_parameters = function(response) 0,
  parameter_option = NULL,
  parameter_label = "Parameters",
  response_width = function(response) response$outputs,
  variance_power = function(options) NULL,
  gradient_size = function(labels, options) 1,
  quantile_levels = function(response) NULL,
  has_positive = FALSE,
  offset_per_class = FALSE,
  has_hazard = FALSE,
  distribution = function(options) NULL,
  parameter_names = NULL,
  has_dispersion = FALSE,
  standard_deviation = NULL,
  slopes_from = NULL,
  ranks = FALSE,
  position_as = NULL,
  cluster_obstacle = NULL,
  derivatives = NULL,
  keep_options = NULL
) {
  # eval() fails on a field that was left out, where mget() would not.
  family <- lapply(
    rlang::set_names(names(formals())),
    function(field, frame) eval(as.name(field), frame),
    environment()
  )
  c(family, list(defaults = lapply(options, `[[`, "default")))
}

# `like` holds the fields that related objectives have in common. Those in `...` win over it.
define_family <- function(name, ..., like = list()) {
  own <- list(name = name, ...)
  families[[name]] <- do.call(new_family, c(own, like[setdiff(names(like), names(own))]))
}

# The only place that has an option's default. A fit can continue a model only if its `fixed` options are the same.
new_option <- function(default, domain, fixed = FALSE) list(default = default, check = domain$check, fixed = fixed)

# XGBoost's `names` for the objective. A model is written under the first.
#
# read(name, stored) gives our options, where stored$numbers() and stored$text() take a section and a key of the file.
# write(options, parameters, response) gives those sections. It wraps a vector that XGBoost reads as an array in I().
xgboost_equivalent <- function(
  names,
  read = function(name, stored) list(),
  write = function(options, parameters, response) list(reg_loss_param = list(scale_pos_weight = 1))
) {
  list(names = names, read = read, write = write, stand_in = NULL, warning = NULL)
}

# XGBoost has no such loss, so a model is written as one of our other objectives, which has the same link.
xgboost_stand_in <- function(objective, warning = NULL) {
  list(names = character(), stand_in = objective, warning = warning)
}

# LightGBM's `names` for objectives that are read as this one. The other arguments give its parameter for each option.
lightgbm_equivalent <- function(names, ...) list(names = names, options = list(...))

family_names <- function(keep = function(family) TRUE) {
  sort(names(Filter(keep, as.list(families))), method = "radix")
}

family_of <- function(response) families[[response$objective]]

# An objective is a name, or the result of hb_objective().
objective_name <- function(objective) if (is.list(objective)) objective$name else objective

objective_family <- function(objective) families[[objective_name(objective)]]

objective_options <- function(objective) if (is.list(objective)) objective$options else families[[objective]]$defaults

variance_power <- function(objective) objective_family(objective)$variance_power(objective_options(objective))

has_spread <- function(response) !is.null(family_of(response)$standard_deviation)

has_dispersion <- function(response) family_of(response)$has_dispersion && response$outputs == 1

# Whether it predicts counts or amounts under a log link, so that an offset is the logarithm of an exposure.
has_rates <- function(response) {
  family_of(response)$predicts == "mean" && engine_link(response$objective) %in% c("log", "log_of_first")
}

# What the objective had fitted besides the trees after so many rounds: thresholds, a scale, or Huber's deltas.
parameters_at <- function(response, rounds) if (!is.null(response$parameters)) response$parameters[, rounds + 1]

# The objective as the engine takes it: its name and every option that has a value.
engine_objective <- function(objective, response, parameters = NULL) {
  family <- families[[response$objective]]
  options <- c(objective_options(objective), family$constants)
  if (is.null(parameters) && !is.null(family$parameter_option)) {
    parameters <- rep(options[[family$parameter_option]], family$count_parameters(response))
  }
  options$parameters <- parameters
  options$dispersion <- response[["dispersion"]]
  sizes <- list(name = family$name, outputs = response$outputs, classes = length(response$classes))
  c(sizes, options[lengths(options) > 0])
}

needs_query <- function(objective) {
  objective_family(objective)$ranks || takes_query(objective_options(objective)[["fun"]])
}

# Of a user's objective or metric.
takes_query <- function(fun) is.function(fun) && "query" %in% names(formals(args(fun)))
