# A formula's terms. They are read here and not by terms(), which cannot cope with many thousands of columns.

term_label <- function(term) symbol_text(if (is.name(term)) as.character(term) else with_plain_numbers(deparse1(term)))

# The predictors that one side of a formula names, as a list of expressions named by their labels. The columns that
# `.` stands for are strings.
# Trees find interactions themselves, so `a * b` and `a:b` just name `a` and `b`. But removing `a:b` removes
# neither, so interactions are skipped in a side that `is_removed`.
list_terms <- function(side, dot, is_removed = FALSE) {
  if (!is.call(side)) {
    return(list_single_term(side, dot, is_removed))
  }
  # A long sum nests to the left, so it is unwound in a loop.
  steps <- list()
  while (rlang::is_call(side, c("+", "-", "*", if (!is_removed) ":"), n = 2)) {
    steps[[length(steps) + 1]] <- list(removes = rlang::is_call(side, "-"), operand = side[[3]])
    side <- side[[2]]
  }
  steps <- rev(steps)
  found <- c(
    list(list_single_term(side, dot, is_removed)),
    lapply(steps, function(step) list_terms(step$operand, dot, is_removed || step$removes))
  )
  removes <- rep(c(FALSE, vapply(steps, `[[`, NA, "removes")), lengths(found))
  terms <- do.call(c, found)
  # As in terms(), `- x` removes only an `x` that came before it.
  last_removal <- rev(which(removes))[match(names(terms), rev(names(terms)[removes]))]
  terms <- terms[is.na(last_removal) | seq_along(terms) > last_removal]
  terms[!duplicated(names(terms))]
}

list_single_term <- function(term, dot, is_removed) {
  if (identical(term, quote(.))) {
    return(stats::setNames(as.list(dot), dot))
  }
  if (is.name(term)) {
    return(stats::setNames(list(term), term_label(term)))
  }
  if (rlang::is_call(term, c("(", "^", "+"))) {
    return(list_terms(term[[2]], dot, is_removed))
  }
  if (is.numeric(term) || rlang::is_call(term, c("-", ":"))) {
    return(list())
  }
  if (!is.language(term) || rlang::is_call(term, c("/", "|", "%in%", "~"))) {
    abort(
      c("The formula's term {.code {deparse1(term)}} is not understood.", i = "Wrap arithmetic in {.fn I}."),
      "formula"
    )
  }
  stats::setNames(list(term), term_label(term))
}

# The operands of every minus sign among the formula's operators, however deeply they are nested.
removed_operands <- function(side) {
  found <- list()
  while (rlang::is_call(side, c("+", "-", "*", ":", "^", "("))) {
    last <- side[[length(side)]]
    if (rlang::is_call(side, "-")) {
      found[[length(found) + 1]] <- list(last)
    }
    if (length(side) == 3 && is.call(last)) {
      found[[length(found) + 1]] <- removed_operands(last)
    }
    side <- side[[2]]
  }
  do.call(c, found)
}

# A misspelt `- x` would otherwise leave `x` in the model. As in model.frame(), what is removed must have a value for
# each row, so a function such as date() does not pass for a column.
check_removed <- function(side, data, env, rows) {
  removed <- do.call(c, lapply(removed_operands(side), list_terms, character()))
  has_rows <- function(term) {
    value <- tryCatch(suppressWarnings(evaluate_expression(term, data, env)), histboost_error = function(e) NULL)
    !is.null(value) && !is.function(value) && NROW(value) == rows
  }
  removed <- removed[!names(removed) %in% names(data)]
  is_known <- function(term) is_special(term) && all(variable_names(term) %in% names(data)) || has_rows(term)
  unknown <- names(removed)[!vapply(removed, is_known, NA)]
  if (length(unknown) > 0) {
    abort(
      c("The formula removes {.field {unknown}}, which {.arg data} lacks.", i = "Check the spelling and the case."),
      "formula"
    )
  }
}

offset_terms <- function(terms) {
  vapply(terms, function(term) is.call(term) && rlang::is_call(term, "offset", n = 1, ns = c("", "stats")), NA)
}
