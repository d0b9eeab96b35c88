# Reading a formula. A model stores a `recipe`, as lm() stores its terms, to compute the same columns from new data.

sum_offsets <- function(parts) Reduce(`+`, parts)

# The set of training rows that a formula describes, with its recipe.
read_formula <- function(formula, data, row_arguments) {
  if (length(formula) != 3) {
    abort("The formula must have a response, as in {.code y ~ .}.", "formula")
  }
  env <- environment(formula) %||% globalenv()
  data <- as_columns(data %||% list(), "data")
  if (anyDuplicated(names(data)) || anyNA(names(data)) || !all(nzchar(names(data)))) {
    abort(
      "The columns of {.arg data} must have distinct names. Rename them, as with {.fn make.unique}.",
      "column_names"
    )
  }
  given <- Map(read_row_argument, row_arguments, names(row_arguments), MoreArgs = list(data = data))
  named <- list_terms(formula[[3]], character())
  y <- evaluate_expression(formula[[2]], data, env)
  for_arguments <- if (inherits(y, "Surv")) Filter(is_argument_term, named)
  if (length(for_arguments) > 0) {
    found <- read_argument_terms(for_arguments, given, formula[[3]], data, env)
    given[names(found)] <- found
  }
  offsets <- lapply(unname(named[offset_terms(named)]), `[[`, 2)
  taken <- c(
    variable_names(formula[[2]]),
    unlist(lapply(offsets, variable_names)),
    unlist(lapply(given, `[[`, "mentioned"))
  )
  terms <- list_terms(formula[[3]], setdiff(names(data), taken))
  terms <- terms[!offset_terms(terms) & !names(terms) %in% c(term_label(formula[[2]]), names(for_arguments))]

  rows <- if (is.data.frame(data)) nrow(data) else NROW(y)
  check_specials(named[!names(named) %in% names(for_arguments)], env, is_survival = inherits(y, "Surv"))
  check_removed(formula[[3]], data, env, rows)
  keep <- function(expression) keep_expression(expression, data, env, rows)
  # Only update() needs a term in its original form, so failing to store that form must not stop the fit.
  keep_if_possible <- function(term) tryCatch(keep(term), histboost_error = function(e) list(expression = term))
  is_computed <- vapply(terms, is.call, NA) | !names(terms) %in% names(data)
  computed <- lapply(terms[is_computed], evaluate_expression, data, env)
  recipe <- list(
    terms = names(terms),
    computed = Map(function(value, term) keep(prediction_call(value, term)), computed, terms[is_computed]),
    written = lapply(terms[is_computed], keep_if_possible),
    response = keep_response(formula[[2]], y, keep),
    offsets = lapply(offsets, keep),
    row_arguments = lapply(Filter(function(argument) length(argument) > 0, given), `[[`, "kept")
  )
  for (label in names(computed)) {
    check_term(recipe$computed[[label]], label, computed[[label]], data)
  }
  check_term(recipe$response, term_label(formula[[2]]), y, data, by_row = FALSE)
  offset_parts <- lapply(offsets, evaluate_expression, data, env)
  for (k in seq_along(offsets)) {
    check_term(recipe$offsets[[k]], term_label(call("offset", offsets[[k]])), offset_parts[[k]], data)
  }
  offset_parts <- lapply(drop_nulls(c(offset_parts, list(given$offset$values))), check_offset_shape, rows, unit_of(y))
  values <- lapply(rlang::set_names(setdiff(row_argument_names, "offset")), function(name) given[[name]]$values)
  table <- term_table(recipe, data, computed, rows, "data")
  c(list(table = table, recipe = recipe, y = y, offset = sum_offsets(offset_parts)), values)
}

# The term with the constants that it computed from the training rows, as in model.frame().
prediction_call <- function(value, term) {
  if (!is.call(term)) {
    return(term)
  }
  # makepredictcall() does not recognise base::scale(), and fails if its arguments were given by position.
  if (!is.null(attr(value, "scaled:center") %||% attr(value, "scaled:scale")) && is_scale_call(term)) {
    named <- match.call(base::scale, term)
    named[[1]] <- quote(scale)
    return(replace(stats::makepredictcall(value, named), 1, list(term[[1]])))
  }
  stats::makepredictcall(value, term)
}

is_scale_call <- function(term) rlang::is_call(term, "scale", ns = c("", "base"))

# A response such as scale(y) keeps its constants too. update() then needs it as it was `written`.
keep_response <- function(expression, y, keep) {
  kept <- keep(prediction_call(y, expression))
  if (identical(kept$expression, expression)) kept else c(kept, list(written = keep(expression)))
}

term_table <- function(recipe, data, computed, rows, name) {
  bare <- setdiff(recipe$terms, names(computed))
  columns <- stats::setNames(.subset(data, find_columns(data, bare, name)), bare)
  table <- as_table(c(columns, computed)[recipe$terms], name)
  table$rows <- rows %||% table$rows
  table
}

recipe_table <- function(recipe, data, name) {
  computed <- lapply(recipe$computed, evaluate_kept, data, name)
  term_table(recipe, data, computed, if (is.data.frame(data)) .row_names_info(data, 2L), name)
}

# A row argument such as `weights`, computed from `data`. NULL if the fit had none, or it did not come from a column.
recipe_argument <- function(recipe, argument, data, name) {
  kept <- recipe$row_arguments[[argument]]
  if (!is.null(kept)) evaluate_kept(kept, data, name)
}

# The kept expressions whose sum is the offset. There are none if some part did not come from the columns.
offset_expressions <- function(recipe) {
  parts <- c(recipe$offsets, recipe$row_arguments[names(recipe$row_arguments) == "offset"])
  if (all(lengths(parts) > 0)) parts
}

recipe_offset <- function(recipe, data, name, unit = NULL) {
  parts <- lapply(offset_expressions(recipe), evaluate_kept, data, name)
  sum_offsets(lapply(parts, function(part) check_offset_shape(part, NROW(part), unit)))
}

# The columns from which a recipe computes its terms, offsets and strata.
formula_columns <- function(recipe) {
  unlist(lapply(c(recipe$computed, recipe$offsets, recipe$row_arguments[c("offset", "strata")]), `[[`, "columns"))
}

# A recipe with change(kept, is_needed) in place of each kept expression. Prediction needs only some of them.
map_kept <- function(recipe, change) {
  if (is.null(recipe)) {
    return(NULL)
  }
  one <- function(kept, is_needed) if (!is.null(kept)) change(kept, is_needed)
  response <- one(recipe[["response"]], FALSE)
  response$written <- one(recipe[["response"]][["written"]], FALSE)
  arguments <- recipe[["row_arguments"]]
  changed <- list(
    terms = recipe[["terms"]],
    computed = lapply(recipe[["computed"]], one, TRUE),
    written = lapply(recipe[["written"]], one, FALSE),
    response = response,
    offsets = lapply(recipe[["offsets"]], one, TRUE),
    row_arguments = Map(one, arguments, names(arguments) %in% c("offset", "strata"))
  )
  changed[intersect(names(recipe), names(changed))]
}

# For comparing recipes. Older models do not record their columns' kinds, and a blank shard does not know them.
without_kinds <- function(recipe) map_kept(recipe, function(kept, is_needed) kept[names(kept) != "kinds"])
