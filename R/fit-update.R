#' Fit a model again
#'
#' Refits with the model's formula, objective, seed and original arguments, plus any changes. Automatic mode chooses its
#' settings again. To add rounds to a model instead, pass it to [histboost()] as `init`.
#'
#' A model keeps no rows, so `data` is needed, or else `x` and `y`. `query`, `weights` and the like are found again in
#' `data`. Any that came from elsewhere must be given again, or as `NULL`, and so must `validation` data and `metrics`
#' that were functions. `device`, `threads`, `verbose` and `time_limit` are not kept. A model that was continued, or
#' saved by a version without `update()`, is refitted with its `settings`.
#' @param object,x A model from [histboost()].
#' @param formula. A new formula, in which `.` stands for that side of the old one, as in `. ~ . - wt`.
#' @param data The data frame or Arrow table to fit to.
#' @param ... For `update()`, arguments of [histboost()] to add or change. Otherwise ignored.
#' @returns `update()` gives the new model. `formula()` gives the model's formula, with the columns that `.` stood for,
#'   and `terms()` its terms. `nobs()` gives the number of rows that it was trained on.
#' @examples
#' fit <- histboost(mpg ~ wt + hp, mtcars, trees = 30, depth = 2)
#' update(fit, data = mtcars[1:20, ], learning_rate = 0.2)
#' formula(update(fit, . ~ . - hp + factor(cyl), mtcars))
#' @importFrom stats update
#' @export
update.histboost <- function(
  object,
  formula. = NULL, # nolint: object_name_linter.
  data = NULL,
  ...
) {
  object <- check_model(object, "object")
  if (is_imported(object)) {
    abort(
      c("A model from {object$device} has nothing to refit with.", i = "Pass it as {.arg init} to add rounds."),
      "argument"
    )
  }
  changed <- ...names()
  inputs <- if ("x" %in% changed) {
    list(formula = formula., data = data)
  } else if (is.null(data) && !inherits(formula., "formula")) {
    refit_inputs(object, NULL, formula., parent.frame())
  } else {
    refit_inputs(object, formula., data, parent.frame())
  }
  kept <- object[["arguments"]]
  arguments <- c(kept$values, inputs$row_arguments)
  if (isTRUE(object$response$positive == 1)) {
    arguments$positive <- object$response$classes[[1]]
  }
  lacking <- setdiff(c(kept$lost, used_row_arguments(object)), c(changed, names(arguments)))
  if (length(lacking) > 0) {
    abort(
      c(
        "The model was fitted with {.arg {lacking}}, which it could not keep.",
        i = "Give {cli::qty(lacking)}{?it/them} again, or as NULL to fit without."
      ),
      "argument"
    )
  }
  refit <- function(..., settings = NULL) {
    histboost(formula = inputs$formula, data = inputs$data, settings = refit_settings(object, settings), ...)
  }
  eval(as.call(c(refit, arguments[!names(arguments) %in% changed], quote(...))))
}

#' @rdname update.histboost
#' @importFrom stats formula
#' @export
formula.histboost <- function(x, ...) {
  x <- check_model(x, "x")
  recipe_formula(require_recipe(x), parent.frame())
}

#' @rdname update.histboost
#' @importFrom stats terms
#' @export
terms.histboost <- function(x, ...) {
  x <- check_model(x, "x")
  terms(recipe_formula(require_recipe(x), parent.frame()), specials = names(special_arguments))
}

#' @rdname update.histboost
#' @importFrom stats nobs
#' @export
nobs.histboost <- function(object, ...) check_model(object, "object")$rows

require_recipe <- function(model) model$recipe %||% abort("The model was not fitted with a formula.", "formula")

# Whether a row argument was given as a term such as strata().
is_from_term <- function(kept) !is.null(kept[["terms"]])

used_row_arguments <- function(model) {
  if (!is.null(model$recipe)) {
    names(Filter(Negate(is_from_term), model$recipe$row_arguments))
  } else if (model$has_offset) {
    "offset"
  }
}

refit_settings <- function(model, given) {
  if (!is.null(given) && !is.list(given)) {
    return(given)
  }
  kept <- model[["arguments"]]
  settings <- model$settings
  settings$trees <- kept$trees %||% settings$trees
  # Defaults are not passed on. Automatic mode can then choose them, and `leaves` can lift the default depth.
  defaults <- tuning_defaults[names(settings)]
  is_default <- mapply(function(value, default) isTRUE(all.equal(value, default, tolerance = 0)), settings, defaults)
  fixed <- kept$fixed %||% c(names(settings)[!is_default], if (!is.null(settings$leaves)) "depth")
  settings <- settings[names(settings) %in% c(fixed, "objective", "seed")]
  c(given, settings[!names(settings) %in% names(given)])
}

refit_inputs <- function(model, change, data, caller) {
  recipe <- model$recipe
  if (is.null(recipe) || is.null(data)) {
    remedy <- if (is.null(recipe)) "Give {.arg x} and {.arg y}." else "Give {.arg data}."
    abort(c("A model keeps no training rows, so {.fn update} needs them.", i = remedy), "no_rows")
  }
  if (!is.null(change) && !inherits(change, "formula")) {
    abort(c("{.arg formula.} must be a formula.", x = "It is {describe(change)}."), "formula")
  }
  formula <- recipe_formula(recipe, environment(change) %||% caller)
  # update.formula() would call terms(), which cannot cope with many thousands of columns.
  with_dot <- function(side, old) do.call(substitute, list(side, list(. = old)))
  if (length(change) == 3) {
    formula[[2]] <- with_dot(change[[2]], formula[[2]])
  }
  if (!is.null(change)) {
    formula[[3]] <- with_dot(change[[length(change)]], formula[[3]])
  }
  # Otherwise an absent column could silently be taken from a variable of the same name in the caller.
  columns <- intersect(setdiff(recipe$terms, names(recipe$computed)), names(list_terms(formula[[3]], character())))
  lacking <- setdiff(columns, names(as_columns(data, "data")))
  if (length(lacking) > 0) {
    abort_lacking(lacking, "data")
  }
  found <- Filter(Negate(is_from_term), drop_nulls(recipe$row_arguments))
  as_quosure <- function(kept) rlang::new_quosure(kept$expression, kept_environment(kept))
  list(formula = formula, data = data, row_arguments = lapply(found, as_quosure))
}

# Terms are as they were written, so that those like poly(x, 2) compute their constants again.
recipe_formula <- function(recipe, parent) {
  written <- recipe[["written"]] %||% Map(written_term, recipe$computed, names(recipe$computed))
  terms <- stats::setNames(lapply(recipe$terms, as_symbol), recipe$terms)
  terms[names(written)] <- lapply(written, `[[`, "expression")
  terms <- c(unname(terms), lapply(recipe$offsets, function(kept) call("offset", kept$expression)))
  from_terms <- unname(Filter(is_from_term, recipe$row_arguments))
  terms <- c(terms, flat_map(from_terms, `[[`, "terms"))
  response <- recipe$response[["written"]] %||% recipe$response
  env <- parent
  constants <- list()
  for (kept in c(written, recipe$offsets, from_terms, list(response))) {
    # Two terms may have kept different elements of one list.
    constants <- utils::modifyList(constants, as.list(kept$constants))
    env <- kept_environment(replace(kept, "constants", list(constants)), env)
  }
  side <- Reduce(function(left, right) call("+", left, right), terms)
  structure(call("~", response$expression, side), class = "formula", .Environment = env)
}

# An older model has only the term's label.
written_term <- function(kept, label) {
  if (is.call(kept$expression)) replace(kept, "expression", list(str2lang(label))) else kept
}
