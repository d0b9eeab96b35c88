# Predictions from a row's whole distribution: its parameters and quantiles, and survival curves.

forecast_types <- c("parameters", "quantile", "time", "survival", "incidence")

# The `times` or `probs` at which a type is predicted, or NULL if it takes neither.
check_forecast_points <- function(type, times, probs) {
  if (is.null(times) == type %in% c("survival", "incidence")) {
    abort("{.arg times} and a {.arg type} of {.val survival} or {.val incidence} go together.", "argument")
  }
  if (is.null(probs) == (type == "quantile")) {
    abort("{.arg probs} and {.code type = \"quantile\"} go together. Give both or neither.", "argument")
  }
  if (!is.null(times)) {
    check_times(times)
  } else if (!is.null(probs)) {
    check_probs(probs, "probs")
  } else if (type == "time") {
    0.5
  }
}

check_times <- function(times) check_range(as_numbers(times, "times"), "times", "from 0 up", 0, Inf)

# Why the model has no distribution, as a message, or NULL if it has one.
distribution_obstacle <- function(model) {
  response <- model$response
  family <- family_of(response)
  if (is.null(family$distribution(objective_options(model$settings$objective)))) {
    "A {.val {model$response$objective}} model has no distribution."
  } else if (family$has_hazard && is_imported(model) && length(response$hazard$time) == 0) {
    "A Cox model from XGBoost has no baseline hazard, and so no survival curves."
  } else if (family$has_dispersion && response$outputs > 1) {
    "A model of several responses has no distribution."
  } else if (family$has_dispersion && is.null(response[["dispersion"]])) {
    c(
      "The model has no dispersion, which must be estimated on rows that it was not fitted on.",
      i = "Call {.fn hb_calibrate}; or refit with {.arg validation}, or without {.arg trees}."
    )
  }
}

# The distribution as src/model/forecast.h takes it.
response_distribution <- function(model, rounds = model$settings$trees) {
  obstacle <- distribution_obstacle(model)
  if (!is.null(obstacle)) {
    abort(obstacle, "argument")
  }
  response <- model$response
  family <- family_of(response)
  if (family$has_hazard || family$has_dispersion) {
    require_all_rounds(model, rounds, if (family$has_hazard) "baseline hazard" else "dispersion")
  }
  list(
    name = family$distribution(objective_options(model$settings$objective)),
    spread = as.double(response[["dispersion"]] %||% parameters_at(response, rounds) %||% NA),
    times = as.double(response$hazard$time),
    strata = as.integer(response$hazard$stratum),
    cumulative = as.double(response$hazard$cumulative)
  )
}

# The names of the columns of a forecast, or for incidence of its last two dimensions.
forecast_names <- function(response, type, at) {
  switch(
    type,
    parameters = list(family_of(response)$parameter_names),
    quantile = list(percent_names(at)),
    time = list("time"),
    survival = list(class_labels(at)),
    incidence = list(class_labels(at), response$causes %||% "event")
  )
}

# `strata` are from known_strata().
forecast <- function(margins, model, type, at = NULL, strata = NULL, rounds = model$settings$trees, threads = 1L) {
  margins <- matrix(margins, ncol = model$response$outputs)
  distribution <- response_distribution(model, rounds)
  quantity <- if (type == "time") "quantile" else type
  values <- nan_to_na(engine(engine_forecast(
    margins,
    distribution,
    quantity,
    as.double(at),
    as.integer(strata),
    threads
  )))
  names <- forecast_names(model$response, type, at)
  if (type == "time") values else array(values, c(nrow(margins), lengths(names)), c(list(NULL), names))
}

# An array of rows by times by causes as a matrix.
flat_forecast <- function(values) {
  if (length(dim(values)) < 3) {
    return(as.matrix(values))
  }
  as_named_columns(
    c(values),
    c(outer(dimnames(values)[[2]], dimnames(values)[[3]], function(at, of) paste(of, "by", at)))
  )
}

# The stratum of each row, counted from 0, or -1 if it is missing. NULL if the model has no strata.
known_strata <- function(labels, response) {
  codes <- stratum_codes(labels, response)
  unseen <- unique(labels[codes >= length(response$strata) & !is.na(labels)])
  if (length(unseen) > 0) {
    abort(
      c(
        "The model has no baseline hazard for the strat{?um/a} {.val {unseen}}.",
        i = "It has {.val {response$strata}}."
      ),
      "unseen_level"
    )
  }
  if (!is.null(codes)) replace(codes, is.na(labels), -1L)
}

# The labels of the rows' strata: as they are given, or from where a formula fit found them.
model_strata <- function(model, newdata, strata, rows) {
  if (is.null(strata) && uses_recipe(model, newdata)) {
    strata <- recipe_argument(model$recipe, "strata", as_columns(newdata, "newdata"), "newdata")
  }
  if (!is.null(strata)) {
    strata <- as_values(as_r_vector(strata), argument_label("strata"))
    check_row_count(if (length(strata) == 1) rep(strata, rows) else strata, "strata", rows)
    rep_len(stratum_labels(strata), rows)
  }
}

# What a plot's axis calls a `type` of prediction.
scale_name <- function(model, type = "link") {
  if (type == "link" && model$has_offset && identical(family_of(model$response)$scale_names[["link"]], "log mean")) {
    return("log rate")
  }
  others <- c(prob = "probability", time = "median time", incidence = "cumulative incidence", parameters = "parameter")
  c(as.list(c(family_of(model$response)$scale_names, others)), stats::setNames(type, type))[[type]]
}
