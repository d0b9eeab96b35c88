# A model as every writer sees it: the columns that a caller gives, the steps that make features and offsets from them,
# the trees, and the link.

#' Serving a model without R
#'
#' [hb_save()], [hb_write_onnx()] and [hb_sql()] write models that take the data's own columns, and give what
#' [predict()] does. `vignette("serving", "histboost")` compares them.
#'
#' @section Types:
#' The scoring library gives the response, the link, and every type from a distribution or a survival curve. ONNX and
#' SQL give the same, except those that need special functions or a sum over every event: the quantiles of counts, the
#' survival of log-normal times, and a Cox model's quantiles and incidence under competing risks.
#'
#' @section Columns:
#' * A factor or character column is matched by label. An unseen label counts as missing.
#' * A logical is 0 or 1. A date is the number of days since 1970, and a time the seconds since then in UTC. A
#'   `difftime` or a measurement must be in the unit that it had in training.
#' * An offset in the formula is computed from its columns. Any other is one more column, named `offset`. With several
#'   classes or responses, each has its own, such as `offset_setosa`.
#' * Likewise, strata that did not come from a formula's columns are a column of labels, named `strata`.
#'
#' @section Formula terms:
#' These may be combined freely, and may use constants from the workspace:
#' * arithmetic and comparisons, `&`, `|`, `!`, `%in%`, `is.na()`, `ifelse()`, `pmin()` and `pmax()`; `%%` and `%/%` by
#'   a whole constant;
#' * `log()`, `log1p()`, `log2()`, `log10()`, `exp()`, `expm1()`, `sqrt()`, `sin()`, `cos()`, `abs()`, `sign()`,
#'   `floor()`, `ceiling()`, `trunc()`, and `round()` to whole numbers;
#' * `scale()` and `poly()` of one column; `cut()` and `findInterval()` at given breaks;
#' * `factor()`, `ordered()`, `interaction()`, `as.character()`, `as.numeric()` and `as.integer()`, though not the codes
#'   of a factor;
#' * the difference between dates, and `difftime()` with `units`.
#'
#' Any other term is refused by name. Compute it as a column instead.
#' @name histboost-serving
NULL

# * `columns`: each one's `name`, `kind` and `unit`.
# * `features`: a step of the `program` for each feature of the forest, or NULL if no tree uses it.
# * `offsets`: a step for each output, or none.
# * `stratum`: a step for the row's stratum, if the model has strata and they are wanted.
describe_model <- function(fit, with_strata = TRUE) {
  program <- new_program()
  inputs <- new_inputs(program)
  recipe <- portable_recipe(fit$recipe)
  features <- feature_steps(fit, recipe, inputs)
  offsets <- if (fit$has_offset) offset_steps(fit, recipe, inputs)
  linear <- fit$features[["linear"]]
  if (!is.null(linear)) {
    offsets <- Map(add_offsets, offsets %||% list(NULL), linear_steps(linear, features))
  }
  stratum <- if (with_strata && !is.null(fit$response$strata)) stratum_step(fit, recipe, inputs)
  objective <- model_objective(fit)
  link <- engine_link(objective$name)
  list(
    columns = inputs$columns(),
    program = program,
    features = features,
    offsets = offsets,
    stratum = stratum,
    recipe = recipe,
    forest = fit$forest,
    unstored = fit$features$unstored %||% 0,
    link = link,
    thresholds = as.double(if (link == "ordinal") objective$parameters),
    probs = as.double(if (link == "sorted") objective$probs),
    response_names = names_on_scale(fit$response, "response"),
    link_names = names_on_scale(fit$response, "link")
  )
}

names_on_scale <- function(response, type) {
  family <- family_of(response)
  width <- if (type == "link") response$outputs else family$response_width(response)
  positive <- if (family$has_positive) class_labels(response$classes)[[response$positive]]
  colnames(family$shape(numeric(width), type, response)) %||% positive %||% type
}

served_kinds <- c(
  number = "number",
  difftime = "number",
  units = "number",
  factor = "label",
  ordered = "label",
  Date = "date",
  POSIXt = "time"
)

# declare(names, kinds, units) adds those columns that are new, value(name) reads one, and columns() lists them.
new_inputs <- function(program) {
  columns <- list(name = character(), kind = character(), unit = character())
  declare <- function(names, kinds, units) {
    is_new <- !names %in% columns$name
    columns <<- Map(function(old, new) c(old, unname(new[is_new])), columns, list(names, kinds, units))
  }
  steps <- list()
  value <- function(name, j = match(name, columns$name)) {
    if (j > length(steps) || is.null(steps[[j]])) {
      steps[[j]] <<- add_step(program, "column", column = j)
    }
    step <- steps[[j]]
    if (served_kinds[[columns$kind[[j]]]] != "label") {
      return(of_kind(step, columns$kind[[j]]))
    }
    labelled(function(labels, values, other, missing) {
      add_step(program, "match", list(step), as.double(c(values, other, missing)), labels = labels)
    })
  }
  list(declare = declare, value = value, columns = function() {
    replace(columns, "kind", list(unname(served_kinds[columns$kind])))
  })
}

# The value of a kept expression, whose constants have been folded.
kept_value <- function(kept, inputs) {
  for (name in kept$columns) {
    unit <- kept$units[[name]]
    kind <- if (is.null(unit)) kept$kinds[[name]] %||% "number" else names(unit)
    if (!kind %in% names(served_kinds)) {
      refuse_term("It uses a column that is a matrix or a list.")
    }
    inputs$declare(name, kind, paste(unlist(unit), collapse = " "))
  }
  term_value(kept$expression, inputs$value)
}

feature_steps <- function(fit, recipe, inputs) {
  features <- fit$features
  has_units <- features$kind %in% c("number", "difftime") & lengths(features$detail) > 0
  units <- replace(
    character(length(has_units)),
    has_units,
    vapply(features$detail[has_units], paste, "", collapse = " ")
  )
  kinds <- replace(features$kind, features$coded, "number")
  term_of <- term_of_features(features$name, names(recipe$computed))
  is_bare <- is.na(term_of)
  inputs$declare(features$name[is_bare], kinds[is_bare], units[is_bare])

  used <- union(0L, used_features(fit$forest, features)) + 1L
  derived <- used[used > length(is_bare)]
  steps <- vector("list", length(fit$forest$levels))
  place <- cumsum(is_bare)
  for (j in intersect(which(is_bare), columns_behind(features, used))) {
    steps[[j]] <- encoded_step(inputs$value(j = place[[j]]), features, j)
  }
  for (k in seq_along(recipe$computed)) {
    own <- which(term_of == k)
    steps[own] <- in_term_of(fit$recipe$computed[[k]], {
      Map(encoded_step, as_value_list(kept_value(recipe$computed[[k]], inputs), length(own)), list(features), own)
    })
  }
  for (j in derived) {
    predictor <- features$derived[[j - length(is_bare)]]
    steps[[j]] <- derived_step(predictor, steps[predictor$inputs + 1L])
  }
  replace(vector("list", length(steps)), used, steps[used])
}

# For each feature, the computed term that it comes from, or NA. A term that is a matrix gives a feature for each
# column.
term_of_features <- function(names, terms) {
  found <- match(names, terms)
  for (k in which(!terms %in% names)) {
    found[is.na(found) & startsWith(names, paste0(terms[[k]], "."))] <- k
  }
  found
}

as_value_list <- function(value, count) {
  values <- if (is.object(value) || is.atomic(value)) list(value) else value
  if (length(values) != count) refuse_term("It gives other columns than in training.") else values
}

# A value as the trees take it for feature j.
encoded_step <- function(value, features, j) {
  labels <- features$detail[[j]]
  if (j %in% features$coded) {
    other <- length(labels) - 1
    choose_step(value < 0, other, lesser(floor(value), other))
  } else if (features$kind[[j]] %in% c("factor", "ordered")) {
    as_labelled(value)$code(as.character(labels), seq_along(labels) - 1, NA, NA)
  } else if (isTRUE(features$zero_is_missing)) {
    choose_step(abs(value) > largest_zero, value, NA)
  } else {
    numbers_of(value, numeric_kinds)
  }
}

offset_steps <- function(fit, recipe, inputs) {
  outputs <- fit$response$outputs
  by_output <- function(values) {
    if (has_spread(fit$response)) {
      # It applies only to the mean, but a row without one has no prediction at all.
      list(values[[1]], if (is_step(values[[1]])) choose_step(missing_step(values[[1]]), NA, 0) else 0)
    } else if (length(values) == 1) {
      rep(values, outputs)
    } else {
      as_value_list(values, outputs)
    }
  }
  parts <- Map(offset_expressions(recipe), offset_expressions(fit$recipe), f = function(kept, original) {
    in_term_of(original, {
      value <- kept_value(kept, inputs)
      by_output(lapply(if (is_step(value)) list(value) else value, numbers_of))
    })
  })
  if (length(parts) > 0) {
    return(Reduce(function(sums, part) Map(`+`, sums, part), parts))
  }
  is_shared <- outputs == 1 || !is.null(fit$response$probs) || has_spread(fit$response)
  names <- if (is_shared) "offset" else paste0("offset_", names_on_scale(fit$response, "link"))
  names <- utils::tail(make.unique(c(inputs$columns()$name, names)), length(names))
  unit <- paste(fit$response$units$offset, collapse = " ")
  inputs$declare(names, rep("number", length(names)), rep(unit, length(names)))
  by_output(lapply(names, inputs$value))
}

# As linear_offset() computes them.
linear_steps <- function(linear, features) {
  centred <- Map(features[linear$columns + 1], linear$centres, f = function(value, centre) {
    or_else(choose_step(abs(value - centre) < Inf, value - centre, 0), 0)
  })
  linear_sums(linear, centred)
}

# It counts from 0, and is missing for a stratum that the model does not know.
stratum_step <- function(fit, recipe, inputs) {
  labels <- fit$response$strata
  code <- function(value) as_labelled(value)$code(labels, seq_along(labels) - 1, NA, NA)
  if (!is.null(recipe$row_arguments$strata)) {
    return(in_term_of(fit$recipe$row_arguments$strata, code(kept_value(recipe$row_arguments$strata, inputs))))
  }
  name <- utils::tail(make.unique(c(inputs$columns()$name, "strata")), 1)
  inputs$declare(name, "factor", "")
  code(inputs$value(name))
}
