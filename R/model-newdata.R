# Reading other rows the way that a model read its training data. Only the model's `features`, `recipe`, `response` and
# `has_offset` are used, so a fit can read its validation data before it has any trees.

model_table <- function(model, newdata, name) {
  table <- if (uses_recipe(model, newdata)) {
    recipe_table(model$recipe, as_columns(newdata, name), name)
  } else {
    as_table(newdata, name, wanted = if (model$features$named) model$features$name)
  }
  if (is.null(model[["ignores_classes"]]) || table$form != "columns") table else without_classes(table)
}

# The first release read the numbers that a column stores whatever its class, and its models' splits refer to those.
without_classes <- function(table) {
  other <- which(!engine_are_bare_numbers(table$values))
  has_class <- function(column) is.object(column) && is.atomic(column) && !inherits(column, native_classes)
  classed <- other[vapply(table$values[other], has_class, NA)]
  table$values[classed] <- lapply(table$values[classed], stored_values)
  table
}

# If a formula has only bare names, they can also be matched to the columns of a source such as a sparse matrix.
uses_recipe <- function(model, newdata) {
  !is.null(model$recipe) && (length(model$recipe$computed) > 0 || can_evaluate(newdata))
}

model_offset <- function(model, newdata, offset, rows, name) {
  unit <- model$response$units$offset
  if (!is.null(offset) && !model$has_offset) {
    warn_if_base_margin(model)
  }
  if (is_number(offset)) {
    offset <- matrix(offset_values(offset, unit), rows, if (has_spread(model$response)) 1 else model$response$outputs)
  } else if (is.null(offset) && model$has_offset) {
    if (uses_recipe(model, newdata)) {
      offset <- recipe_offset(model$recipe, as_columns(newdata, name), name, unit)
    }
    if (is.null(offset)) {
      abort(
        c(
          "The model was fitted with an offset, and {.arg {name}} has none.",
          i = "Pass {.arg offset}, or {.code offset = 0} to leave it out."
        ),
        "offset"
      )
    }
  }
  if (!is.null(offset)) check_offset_outputs(check_offset_shape(offset, rows, unit), model$response)
}


# A set of rows with their responses. Each of the `fields` that was not `given` is looked for in `newdata`. `remedy`
# says how to pass the response.
labelled_rows <- function(model, newdata, given, fields, name, remedy) {
  set <- list(table = model_table(model, newdata, name))
  find <- function(field) {
    if (field %in% names(given)) {
      given[[field]]
    } else if (!uses_recipe(model, newdata)) {
      carried_values(newdata, field)
    } else if (field == "y") {
      evaluate_kept(model$recipe$response, as_columns(newdata, name), name)
    } else {
      recipe_argument(model$recipe, field, as_columns(newdata, name), name)
    }
  }
  set$y <- find("y") %||%
    abort(c("Only a formula in a data frame can find the response in {.arg {name}}.", i = remedy), "argument")
  # The offset below is in the model's unit, so the response is converted before the two meet.
  units <- model$response$units
  if (is.data.frame(set$y) && !is.null(units$columns)) {
    set$y <- list2DF(in_training_units(set$y, units$columns, "y"))
  } else if (!is.null(units$y)) {
    set$y <- as_values(set$y, "The response", units$y)
  }
  for (field in union(fields, if (!is.null(model$response$strata)) "strata")) {
    set[[field]] <- find(field)
  }
  set$offset <- model_offset(model, newdata, given[["offset"]], set$table$rows, name)
  set
}

# The columns of a dataset that a model may read.
model_columns <- function(model, data) {
  if (!model$features$named) {
    return(names(data))
  }
  recipe <- model$recipe
  in_rows <- lapply(c(list(recipe$response), recipe$row_arguments), `[[`, "columns")
  c(model$features$name, recipe$terms, formula_columns(recipe), unlist(in_rows))
}

# The columns that arguments such as `query` may name.
quoted_columns <- function(quosures) {
  unlist(lapply(quosures, function(quosure) {
    value <- tryCatch(rlang::eval_tidy(quosure), error = function(e) NULL)
    c(variable_names(rlang::quo_get_expr(quosure)), if (is_string(value)) value)
  }))
}

# The usable rows that a model is evaluated on, with their `source` for the engine. `quosures` holds the arguments `y`,
# `weights` and so on. One that is NULL is looked for in `newdata`, except `weights` if `has_weights` is TRUE.
evaluation_rows <- function(model, newdata, quosures, has_weights, by_query = FALSE) {
  names_columns <- uses_recipe(model, newdata) || is_batched(newdata)
  newdata <- collected(newdata, c(model_columns(model, newdata), quoted_columns(quosures)), "newdata")
  given <- if (names_columns) {
    data <- as_columns(newdata, "newdata")
    Map(function(quosure, name) read_row_argument(quosure, name, data)$values, quosures, names(quosures))
  } else {
    lapply(quosures, rlang::eval_tidy)
  }
  given <- given[lengths(given) > 0 | (names(given) == "weights" & has_weights)]
  fields <- union(c(if (by_query) "query", "weights"), intersect(row_extra_names, names(given)))
  set <- labelled_rows(model, newdata, given, fields, "newdata", "Pass {.arg y}.")
  set <- usable_rows(set, "newdata")
  set <- in_kept_rows(set$kept, as_model_rows(set, model$response))
  set$source <- as_source(set$table, model$features, "newdata")
  set
}

# An argument such as `query`: as it is given, or as the data carry it, or from where a formula fit found it.
found_row_values <- function(model, newdata, quosure, name) {
  row_argument_values(quosure, name, newdata) %||%
    carried_values(newdata, name) %||%
    if (has_columns(newdata)) recipe_argument(model$recipe, name, as_columns(newdata, "newdata"), "newdata")
}
