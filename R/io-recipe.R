#' @include io-terms.R
NULL

# A recipe that runs no code of the user's: its expressions call only the functions listed here, on columns and values.

# The package of each function that a stored expression may call.
portable_functions <- c(
  unlist(by_name(setdiff(names(term_functions), "poly"), function(name) "base")),
  poly = "stats",
  Surv = "survival"
)

# These too may make a constant. A function that is not listed could give another value next time, as Sys.Date() does.
constant_functions <- c(
  "c",
  ":",
  "seq",
  "seq_len",
  "rep",
  "list",
  "$",
  "[",
  "[[",
  "as.Date",
  "as.POSIXct",
  "min",
  "max"
)

# An expression that prediction does not need is dropped if it cannot be stored.
portable_recipe <- function(recipe) {
  map_kept(recipe, function(kept, is_needed) {
    fold <- function() with_expression(kept, folded_expression(kept$expression, kept))
    if (is_needed) {
      in_term_of(kept, fold())
    } else {
      tryCatch(fold(), error = function(e) with_expression(list(columns = character()), NULL))
    }
  })
}

with_expression <- function(kept, expression) {
  functions <- as.list(portable_functions[used_names(expression)$functions %||% character()])
  own <- list(expression = expression, columns = kept[["columns"]], constants = list(), functions = functions)
  c(own, kept[intersect(c("units", "kinds"), names(kept))])
}

# Gives `code`, or says which term cannot be scored without R, and why.
in_term_of <- function(kept, code) {
  withCallingHandlers(code, error = function(e) {
    abort(
      c(
        "The formula's term {.code {shorten(deparse1(kept$expression), 80)}} can be computed only in R.",
        x = if (inherits(e, "histboost_unportable")) {
          "{conditionMessage(e)}"
        } else {
          "Its arguments are not the usual ones."
        },
        i = "Compute it as a column of the data, and refit. {.help histboost-serving} lists the terms that can be kept."
      ),
      "export"
    )
  })
}

# The name of the function that a call uses, which must be R's own and one of those `allowed`.
called_name <- function(call, kept, allowed) {
  head <- call[[1]]
  has_package <- rlang::is_call(head, "::")
  name <- deparse1(if (has_package) head[[3]] else head, backtick = FALSE)
  home <- if (has_package) as.character(head[[2]]) else kept$functions[[name]]
  if (!name %in% allowed || !identical(home, c(as.list(portable_functions), stats::setNames("base", name))[[name]])) {
    refuse_term(paste0("It calls ", if (is.function(home)) "your own ", name, "()."))
  }
  name
}

# Each part that uses no column becomes its value.
folded_expression <- function(expression, kept) {
  if (!is.language(expression)) {
    expression
  } else if (!any(symbol_text(used_names(expression)$variables %||% character()) %in% kept$columns)) {
    require_constant(expression, kept)
    value <- evaluate_expression(expression, list(), kept_environment(kept))
    if (is.function(value) || is.language(value)) refuse_term("It uses a function as a value.") else value
  } else if (is.call(expression)) {
    head <- as.name(called_name(expression, kept, names(portable_functions)))
    as.call(c(head, lapply(as.list(expression)[-1], folded_expression, kept)))
  } else {
    expression
  }
}

require_constant <- function(expression, kept) {
  if (is.call(expression)) {
    called_name(expression, kept, c(names(portable_functions), constant_functions))
    lapply(as.list(expression)[-1], require_constant, kept)
  }
}
