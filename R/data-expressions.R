# Expressions over a data frame that a model keeps, to evaluate again on new data. A model holds no environment, so
# each keeps the constants and functions that it uses, and the names of the columns that new data must have.

# The names that an expression reads as variables, and those that it calls.
used_names <- function(expression) {
  if (is.name(expression)) {
    return(list(variables = setdiff(as.character(expression), "")))
  }
  if (!is.call(expression) || rlang::is_call(expression, c("::", ":::"))) {
    return(list())
  }
  arguments <- as.list(expression)[-1]
  if (rlang::is_call(expression, c("$", "@"))) {
    arguments <- arguments[1]
  }
  parts <- lapply(c(if (is.call(expression[[1]])) list(expression[[1]]), arguments), used_names)
  gather <- function(field) unlist(lapply(parts, `[[`, field), use.names = FALSE)
  own <- if (rlang::is_call(expression, "function")) names(expression[[2]])
  list(
    variables = setdiff(gather("variables"), own),
    functions = unique(c(if (is.name(expression[[1]])) as.character(expression[[1]]), gather("functions")))
  )
}

# A package's function is kept as the package's name, and a user's as a copy that is free of its environment.
keep_function <- function(name, definition) {
  home <- environment(definition) %||% .BaseNamespaceEnv
  if (isNamespace(home) && identical(home[[name]], definition)) {
    return(unname(getNamespaceName(home)))
  }
  if (is.primitive(definition) || isNamespace(home)) {
    return(definition)
  }
  inner <- setdiff(unlist(used_names(body(definition))), names(formals(definition)))
  borrowed <- inner[!vapply(inner, function(x) identical(get0(x, home), get0(x, globalenv())), NA)]
  if (length(borrowed) > 0) {
    abort(
      c(
        "The function {.fn {name}} uses the local variable {.field {borrowed[1]}}, which a model cannot keep.",
        i = "Compute its result as a column of the data instead."
      ),
      "formula"
    )
  }
  environment(definition) <- globalenv()
  utils::removeSource(definition)
}

# A variable from outside the data is a constant, unless it has a value for each row.
keep_expression <- function(expression, data, env, rows) {
  used <- used_names(expression)
  outside <- used$variables[!symbol_text(used$variables) %in% names(data)]
  values <- mget(outside %||% character(), env, ifnotfound = list(NULL), inherits = TRUE)
  called <- mget(used$functions %||% character(), env, mode = "function", ifnotfound = list(NULL), inherits = TRUE)
  functions <- Filter(is.function, c(called, values))
  inside <- intersect(symbol_text(used$variables %||% character()), names(data))
  # An expression that uses no column, such as `other$x[train]`, takes its rows from a list.
  constants <- keep_constants(values, expression, rows, with_lists = length(inside) > 0)
  kept <- list(
    expression = expression,
    columns = symbol_text(setdiff(used$variables, c(names(constants), names(Filter(is.function, values))))),
    constants = constants,
    functions = Map(keep_function, names(functions), functions)
  )
  units <- drop_nulls(lapply(.subset(data, inside), column_unit))
  kinds <- Filter(function(kind) kind != "number", lapply(.subset(data, inside), term_input_kind))
  c(kept, Filter(length, list(units = units, kinds = kinds)))
}

# Scoring a term without R needs to know what its columns hold.
term_input_kind <- function(column) {
  if (inherits(column, "ArrowDatum")) {
    column <- as_r_vector(column$Slice(0, 0))
  }
  if (NCOL(column) > 1) "other" else column_kind(column)
}

# What a column of measurements or a difftime is expressed in, under the name of its class.
column_unit <- function(column) {
  # Arrow holds measurements as an extension type.
  if (inherits(column, "ArrowDatum") && inherits(column$type, "ExtensionType")) {
    column <- as_r_vector(column$Slice(0, 0))
  }
  if (inherits(column, "units")) {
    list(units = unit_of(column))
  } else if (inherits(column, "difftime")) {
    list(difftime = units(column))
  }
}

# A term such as `as.numeric(distance)` drops the unit, so its columns are first converted to those of training.
in_training_units <- function(data, units, name) {
  data <- unclass(data)
  for (label in intersect(names(units), names(data))) {
    column <- as_r_vector(data[[label]])
    unit <- units[[label]]
    if (inherits(column, "units") && !is.null(unit$units)) {
      data[[label]] <- with_unit(as_values(column, column_label(label, name), unit$units), unit$units)
    } else if (inherits(column, "difftime") && !is.null(unit$difftime) && units(column) != unit$difftime) {
      data[[label]] <- .difftime(as.double(column, units = unit$difftime), unit$difftime)
    }
  }
  data
}

variable_names <- function(expression) symbol_text(all.vars(expression))

# The columns that an expression uses, as R vectors. They are named as it spells them, which depends on the locale.
columns_for <- function(expression, data) {
  spelling <- all.vars(expression)
  found <- match(symbol_text(spelling), names(data))
  stats::setNames(lapply(.subset(data, found[!is.na(found)]), as_r_vector), spelling[!is.na(found)])
}

# Unmentioned columns are included so that get() finds them, except non-ASCII names, which the locale may not support.
evaluate_expression <- function(expression, data, env) {
  columns <- c(columns_for(expression, data), .subset(data, engine_are_ascii(names(data))))
  attempt(
    with_plain_numbers(eval(expression, columns, env)),
    paste0("Evaluating `", deparse1(expression), "`"),
    "formula"
  )
}

evaluate_kept <- function(kept, data, name) {
  find_columns(data, kept$columns, name)
  if (!is.null(kept$units)) {
    data <- in_training_units(data, kept$units, name)
  }
  evaluate_expression(kept$expression, data, kept_environment(kept))
}

kept_environment <- function(kept, parent = baseenv()) {
  functions <- Map(
    function(label, kept) if (is.character(kept)) asNamespace(kept)[[label]] else kept,
    names(kept$functions),
    kept$functions
  )
  list2env(c(kept$constants, functions), parent = parent)
}

# A copy of a function whose environment holds only the local variables that it uses, so that a saved model stays small.
self_contained <- function(fun, enclosing = list()) {
  home <- environment(fun)
  if (is.null(home) || identical(home, topenv(home))) {
    return(fun)
  }
  kept <- new.env(parent = topenv(home))
  used <- unlist(lapply(c(body(fun), as.list(formals(fun))), function(code) unlist(used_names(code))))
  for (name in setdiff(used, c(names(formals(fun)), names(enclosing)))) {
    value <- tryCatch(get0(name, home), error = function(e) NULL)
    if (!identical(value, get0(name, parent.env(kept)))) {
      kept[[name]] <- if (is.function(value)) {
        self_contained(value, c(enclosing, stats::setNames(TRUE, name)))
      } else {
        value
      }
    }
  }
  # Chain the environments, so that recursive and mutually recursive local functions still find each other.
  for (inner in Filter(rlang::is_closure, as.list(kept))) {
    own <- environment(inner)
    if (!identical(own, topenv(own)) && identical(topenv(own), topenv(home))) parent.env(own) <- kept
  }
  environment(fun) <- kept
  utils::removeSource(fun)
}
