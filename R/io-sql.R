#' Write a model as SQL
#'
#' Gives an expression of a table's [columns][histboost-serving] for what [predict()] gives, to use as in
#' `SELECT id, <expression> AS score FROM rows`. `NULL` and NaN are missing. Names and labels are quoted, whatever they
#' hold.
#'
#' The expression is a subquery that reads each column once, so it can stand in a query or a view, but not in a
#' generated column. With several classes or quantiles, each one's expression holds all the trees.
#'
#' * **DuckDB** and **PostgreSQL** take dates and times in their own types. In PostgreSQL, `SET jit = off` first, or it
#'   may spend minutes compiling the expression.
#' * **SQLite** needs version 3.35 with its mathematical functions. It takes a date or time as ISO text, or as R's
#'   number. Text in a column of numbers is missing, unless it is a number.
#' @param fit A model from [histboost()].
#' @param dialect `"duckdb"`, `"postgres"` or `"sqlite"`.
#' @param type,times,probs As in [predict.histboost()], for [the types that can be written][histboost-serving].
#' @returns A string; or for several classes, quantiles, times or responses, a named vector with one for each.
#' @seealso `vignette("serving", "histboost")`
#' @examples
#' fit <- histboost(Sepal.Length ~ Species + Petal.Length, iris, trees = 2, depth = 2)
#' cat("SELECT", hb_sql(fit), "AS predicted FROM flowers")
#' @export
hb_sql <- function(fit, dialect = "duckdb", type = "response", times = NULL, probs = NULL) {
  require_argument(missing(fit), "fit")
  program <- response_program(fit, type, times, probs)
  dialect <- c(sql_dialects[[check_choice(dialect, "dialect", names(sql_dialects))]], title = dialect)
  columns <- program$columns
  check_sql_names(columns$name, dialect)
  steps <- program$steps
  prefix <- unused_prefix(columns$name)
  is_constant <- vapply(steps, function(step) step$operation == "constant", NA)
  aliases <- paste0(prefix, seq_along(steps))
  aliases[is_constant] <- sql_numbers(vapply(steps[is_constant], `[[`, 0, "constants"), dialect)
  expressions <- vapply(steps, function(step) sql_step(step, aliases[step$inputs], columns, dialect), "")
  inputs <- lapply(steps, function(step) step$inputs[!is_constant[step$inputs]])
  queries <- vapply(program$results, sql_query, "", inputs, aliases, expressions, prefix, dialect)
  if (length(queries) == 1) queries else stats::setNames(queries, program$names)
}

check_sql_names <- function(names, dialect) {
  folded <- chartr(paste(LETTERS, collapse = ""), paste(letters, collapse = ""), names)
  alike <- names[folded %in% folded[duplicated(folded)]]
  if (dialect$ignores_case && length(alike) > 0) {
    abort(
      c("{.val {dialect$title}} cannot tell the columns {.field {alike}} apart.", i = "Rename one, and refit."),
      "export"
    )
  }
}

# A chain of queries, each of which computes the steps whose inputs are ready and passes on what is still needed.
sql_query <- function(result, inputs, aliases, expressions, prefix, dialect) {
  level <- integer(result)
  for (k in seq_len(result)) {
    level[[k]] <- max(level[inputs[[k]]], 0L) + 1L
  }
  needed_until <- replace(integer(result), result, level[[result]] + 1L)
  for (k in rev(seq_len(result))) {
    if (needed_until[[k]] > 0) needed_until[inputs[[k]]] <- pmax(needed_until[inputs[[k]]], level[[k]])
  }
  tables <- paste0(prefix, "_", seq_len(level[[result]]))
  queries <- vapply(seq_along(tables), FUN.VALUE = "", function(at) {
    live <- which(level <= at & needed_until > at)
    if (length(live) > dialect$most_columns) {
      abort(
        c("The model needs more columns at once than {.val {dialect$title}} allows.", i = "Use {.val duckdb}."),
        "export"
      )
    }
    items <- ifelse(level[live] == at, paste(expressions[live], "AS", aliases[live]), aliases[live])
    paste0("SELECT ", paste(items, collapse = ",\n  "), if (at > 1) paste("\nFROM", tables[[at - 1]]), dialect$barrier)
  })
  chain <- paste0(tables, " AS (", queries, ")", collapse = ",\n")
  paste0("(WITH ", chain, "\nSELECT ", aliases[[result]], " FROM ", tables[[length(tables)]], ")")
}

sql_step <- function(step, inputs, columns, dialect) {
  switch(
    step$operation,
    constant = "",
    column = {
      kind <- columns$kind[[step$column]]
      value <- sprintf(dialect$read[[kind]], dialect$name(columns$name[[step$column]]))
      if (kind == "number") sprintf(dialect$without_nan, value) else value
    },
    match = sql_match(inputs, step, dialect),
    trees = sql_trees(inputs, step$nodes, dialect),
    {
      fields <- c(inputs, sql_numbers(c(Inf, 1, 2), dialect))
      names(fields) <- c(c("x", "y", "z")[seq_along(inputs)], "INF", "ONE", "TWO")
      fill <- function(form, field) gsub(paste0("{", field, "}"), fields[[field]], form, fixed = TRUE)
      value <- Reduce(fill, names(fields), sql_forms[[step$operation]])
      if (step$operation %in% sql_makes_nan) sprintf(dialect$without_nan, value) else value
    }
  )
}

sql_match <- function(column, step, dialect) {
  values <- sql_numbers(step$constants, dialect)
  count <- length(step$labels)
  cases <- paste0(" WHEN ", dialect$text(step$labels), " THEN ", values[seq_len(count)], collapse = "", recycle0 = TRUE)
  known <- if (count == 0) values[[1]] else paste0("CASE ", column, cases, " ELSE ", values[[count + 1]], " END")
  if (values[[count + 1]] == values[[count + 2]]) {
    return(known)
  }
  paste0("CASE WHEN ", column, " IS NULL THEN ", values[[count + 2]], " ELSE ", known, " END")
}

# Parsers limit nesting. So a split nests only its smaller child, and its larger one goes on in the same CASE.
sql_trees <- function(inputs, nodes, dialect) {
  is_leaf <- is.na(nodes$left)
  size <- rep(1, length(is_leaf))
  whole <- replace(character(length(is_leaf)), is_leaf, sql_numbers(nodes$value[is_leaf], dialect))
  arms <- paste("ELSE", whole)
  for (splits in splits_upwards(nodes)) {
    left <- nodes$left[splits]
    nests_left <- size[left] <= size[left + 1]
    test <- sql_tests(inputs[nodes$input[splits]], lapply(nodes, `[`, splits), nests_left, dialect)
    arms[splits] <- paste("WHEN", test, "THEN", whole[left + !nests_left], arms[left + nests_left])
    whole[splits] <- paste("CASE", arms[splits], "END")
    size[splits] <- size[left] + size[left + 1]
  }
  terms <- whole[nodes$depth == 0]
  while (length(terms) > 1) {
    terms <- paste0("(", vapply(split(terms, (seq_along(terms) - 1) %/% 16), paste, "", collapse = "\n  + "), ")")
  }
  terms
}

# The conditions under which rows go to the left child, or where `is_left` is FALSE to the right one.
sql_tests <- function(inputs, splits, is_left, dialect) {
  tests <- paste(inputs, ifelse(is_left, "<", ">="), sql_numbers(splits$threshold, dialect))
  by_set <- !vapply(splits$set, is.null, NA)
  # A list may not be empty, and no level is -1.
  lists <- vapply(splits$set[by_set], function(set) paste(if (length(set) == 0) -1 else set, collapse = ","), "")
  tests[by_set] <- paste0(ifelse(is_left[by_set], "", "NOT "), sprintf(dialect$is_among, inputs[by_set], lists))
  ifelse(splits$missing_left == is_left, paste(tests, "OR", inputs, "IS NULL"), tests)
}
