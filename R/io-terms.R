#' @include io-steps.R
NULL

# The formula terms that can be scored without R, as steps. Each gives what R's function does.
#
# A term's value is a constant; a step with the `kind` of a column, or "logical"; `labelled()`; or a list of columns.

refuse_term <- function(cause) rlang::abort(cause, "histboost_unportable")

of_kind <- function(step, kind) if (is_step(step)) replace(step, "kind", kind) else step

# code(labels, values, other, missing) gives a step with the value of each row's label.
labelled <- function(code) structure(list(code = code), class = "hb_labelled")

value_kind <- function(value) {
  if (inherits(value, "hb_labelled") || is.character(value)) {
    "factor"
  } else if (is_step(value)) {
    value$kind %||% "number"
  } else if (is.atomic(value) && length(value) == 1) {
    column_kind(value)
  } else {
    refuse_term("It computes with several columns or constants at once.")
  }
}

# The bare numbers of a value, which must be of one of these kinds.
numbers_of <- function(value, kinds = c("number", "logical")) {
  if (!value_kind(value) %in% kinds) {
    refuse_term("It computes with labels, dates or units in a way that only R knows.")
  }
  if (is_step(value)) of_kind(value, "number") else as.double(value)
}

numeric_kinds <- c("number", "logical", "Date", "POSIXt", "difftime", "units")

value_of_label <- function(found, labels, values, other, missing) {
  ifelse(is.na(found), missing, c(values, other)[match(found, labels, length(labels) + 1)])
}

as_labelled <- function(value) {
  if (inherits(value, "hb_labelled")) {
    value
  } else if (!is_step(value)) {
    if (length(value) != 1) {
      refuse_term("It computes with several constants at once.")
    }
    labelled(function(...) value_of_label(as_utf8(as.character(value)), ...))
  } else if (value_kind(value) == "logical") {
    labelled(function(...) interval_step(value, 0.5, value_of_label(c("FALSE", "TRUE"), ...), ..4))
  } else {
    labelled(function(...) code_of_number(numbers_of(value), ...))
  }
}

# factor() labels a number by its first 15 digits, and a logical column as TRUE or FALSE.
code_of_number <- function(x, labels, values, other, missing) {
  numbers <- suppressWarnings(as.double(ifelse(labels %in% c("TRUE", "FALSE"), as.double(labels == "TRUE"), labels)))
  if (anyNA(numbers)) {
    refuse_term("The model does not record that its column holds labels. Refit it with this version.")
  }
  rising <- order(numbers)
  numbers <- numbers[rising]
  reach <- ifelse(is.finite(numbers), 0.5 * 10^(floor(log10(abs(numbers))) - 14), 0)
  ends <- ifelse(numbers == Inf, NA, engine_next_up(numbers + reach))
  breaks <- c(rbind(numbers - reach, ends))
  interval_step(
    x,
    cummax(breaks[!is.na(breaks)]),
    c(other, rbind(values[rising], other))[c(TRUE, !is.na(breaks))],
    missing
  )
}

# The kind of a result, by the operator and the kinds of its sides. Sides of other kinds are refused.
arithmetic_kinds <- c(
  "Date - Date" = "difftime",
  "Date + number" = "Date",
  "Date - number" = "Date",
  "POSIXt + number" = "POSIXt",
  "POSIXt - number" = "POSIXt",
  stats::setNames(rep("difftime", 4), paste("difftime", c("+", "-", "*", "/"), "number"))
)

arithmetic_term <- function(sign) {
  function(x, y) {
    if (missing(y)) {
      return(step_operators[[sign]](numbers_of(x)))
    }
    kind <- arithmetic_kinds[paste(value_kind(x), sign, value_kind(y))]
    if (sign %in% c("%%", "%/%") && (is_step(y) || !isTRUE(y == trunc(y) && is.finite(y) && y != 0))) {
      refuse_term("It divides with a remainder by other than a whole constant.")
    }
    sides <- if (is.na(kind)) lapply(list(x, y), numbers_of) else lapply(list(x, y), numbers_of, numeric_kinds)
    of_kind(step_operators[[sign]](sides[[1]], sides[[2]]), if (is.na(kind)) "number" else unname(kind))
  }
}

comparison_term <- function(sign) {
  function(x, y) {
    if (value_kind(x) == "Date" && is.character(y)) {
      y <- as.Date(y)
    }
    if (sign %in% c("==", "!=") && is_string(y) && inherits(x, "hb_labelled")) {
      return(of_kind(x$code(as_utf8(y), sign == "==", sign == "!=", NA), "logical"))
    }
    kinds <- c("number", "logical", intersect(value_kind(x), c("Date", "POSIXt")))
    left <- numbers_of(x, c(kinds, if (value_kind(y) == "number") "difftime"))
    of_kind(step_operators[[sign]](left, numbers_of(y, kinds)), "logical")
  }
}

logic_term <- function(sign) {
  function(...) of_kind(do.call(step_operators[[sign]], lapply(list(...), numbers_of)), "logical")
}

math_term <- function(name) function(x) step_functions[[name]](numbers_of(x))

log_term <- function(x, base = NULL) {
  x <- numbers_of(x)
  if (is.null(base)) {
    return(log(x))
  }
  switch(as.character(match(numbers_of(base), c(2, 10), 0)), `1` = log2(x), `2` = log10(x), log(x) / log(base))
}

ifelse_term <- function(test, yes, no) {
  test <- numbers_of(test)
  if (!"factor" %in% c(value_kind(yes), value_kind(no))) {
    kind <- if (all(vapply(list(yes, no), function(x) is.logical(x) || value_kind(x) == "logical", NA))) "logical"
    return(of_kind(
      choose_step(test, numbers_of(yes, numeric_kinds), numbers_of(no, numeric_kinds)),
      kind %||% "number"
    ))
  }
  # ifelse() would take a factor's codes for its labels.
  if (!is.atomic(yes) || !is.atomic(no)) {
    refuse_term("It mixes a column with labels.")
  }
  labelled(function(...) {
    choose_step(missing_step(test), ..4, choose_step(test, as_labelled(yes)$code(...), as_labelled(no)$code(...)))
  })
}

factor_term <- function(x, levels = NULL, labels = levels, ordered = FALSE) {
  inner <- as_labelled(x)
  if (is.null(levels)) {
    return(if (is.null(labels)) inner else refuse_term("It has `labels` but no `levels`."))
  }
  texts <- function(values) as_utf8(with_plain_numbers(as.character(values)))
  own <- texts(factor(levels, levels, labels))
  labelled(function(...) inner$code(texts(levels), value_of_label(own, ...), ..4, ..4))
}

# A label may be divided among the columns in several ways, if their own labels hold the separator.
interaction_term <- function(..., sep = ".", drop = FALSE) {
  first <- as_labelled(..1)
  if (!nzchar(sep)) {
    refuse_term("It has an empty separator.")
  }
  if (...length() == 1) {
    return(first)
  }
  rest <- do.call(interaction_term, c(list(...)[-1], sep = sep))
  labelled(function(labels, values, other, missing) {
    places <- lapply(gregexpr(sep, labels, fixed = TRUE), function(at) at[at > 0])
    of <- rep(seq_along(labels), lengths(places))
    heads <- substring(labels[of], 1, unlist(places) - 1)
    tails <- substring(labels[of], unlist(places) + nchar(sep))
    head <- first$code(unique(heads), seq_along(unique(heads)), 0, NA)
    tail <- rest$code(unique(tails), seq_along(unique(tails)), 0, NA)
    keys <- numbered(heads) * (length(tails) + 1) + numbered(tails)
    rising <- order(keys)
    breaks <- c(rbind(keys[rising], keys[rising] + 1))
    interval_step(head * (length(tails) + 1) + tail, breaks, c(other, rbind(values[of][rising], other)), missing)
  })
}

cut_term <- function(x, breaks, ...) {
  if (length(breaks) < 2) {
    refuse_term("Its breaks depend on the rows.")
  }
  cut_of <- function(values) with_plain_numbers(cut(values, breaks, ...))
  if (!is.factor(cut_of(0))) {
    return(piecewise_step(numbers_of(x), breaks, cut_of))
  }
  labelled(function(...) {
    piecewise_step(numbers_of(x), breaks, function(values) value_of_label(as_utf8(as.character(cut_of(values))), ...))
  })
}

in_term <- function(x, table) {
  found <- if (inherits(x, "hb_labelled")) {
    labels <- as_utf8(as.character(table[!is.na(table)]))
    x$code(labels, rep(1, length(labels)), 0, anyNA(table))
  } else if (is.numeric(table)) {
    piecewise_step(numbers_of(x), table, function(values) values %in% table)
  }
  of_kind(found %||% refuse_term("It looks for numbers among other values."), "logical")
}

scale_term <- function(x, center = TRUE, scale = TRUE) {
  if (isTRUE(center) || isTRUE(scale)) {
    refuse_term("Its centre or scale depends on the rows.")
  }
  (numbers_of(x) - numbers_of(center)) / if (isFALSE(scale)) 1 else numbers_of(scale)
}

# Orthogonal polynomials follow from a three-term recurrence.
poly_term <- function(x, degree = 1, coefs = NULL, raw = FALSE, simple = FALSE) {
  x <- numbers_of(x)
  if (raw) {
    return(lapply(seq_len(degree), function(power) x^power))
  }
  if (is.null(coefs) || !is_number(degree)) {
    refuse_term("It is not a polynomial of one column with fixed coefficients.")
  }
  columns <- list(1, x - coefs$alpha[[1]])
  for (i in seq_len(degree)[-1]) {
    columns[[i + 1]] <- (x - coefs$alpha[[i]]) *
      columns[[i]] -
      (coefs$norm2[[i + 1]] / coefs$norm2[[i]]) * columns[[i - 1]]
  }
  Map(`/`, columns[-1], sqrt(coefs$norm2[2 + seq_len(degree)]))
}

difftime_term <- function(time1, time2, units) {
  seconds <- function(time) numbers_of(time, c("Date", "POSIXt")) * if (value_kind(time) == "Date") 86400 else 1
  in_unit <- as.double(as.difftime(1, units = units), units = "secs")
  of_kind((seconds(time1) - seconds(time2)) / in_unit, "difftime")
}

by_name <- function(names, make) lapply(rlang::set_names(names), make)

term_functions <- c(
  by_name(c("+", "-", "*", "/", "^", "%%", "%/%"), arithmetic_term),
  by_name(c("<", ">", "<=", ">=", "==", "!="), comparison_term),
  by_name(c("&", "|", "!"), logic_term),
  by_name(setdiff(names(step_functions), "log"), math_term),
  by_name(c("(", "I"), function(name) identity),
  by_name(c("as.numeric", "as.double"), function(name) function(x) numbers_of(x, numeric_kinds)),
  by_name(c("factor", "as.factor", "ordered", "as.ordered", "as.character"), function(name) factor_term),
  list(
    as.integer = function(x) trunc(numbers_of(x, numeric_kinds)),
    is.na = function(x) {
      found <- if (inherits(x, "hb_labelled")) x$code(character(), double(), 0, 1) else missing_step(x)
      of_kind(found, "logical")
    },
    pmin = function(...) Reduce(lesser, lapply(unnamed_arguments(...), numbers_of)),
    pmax = function(...) Reduce(greater, lapply(unnamed_arguments(...), numbers_of)),
    findInterval = function(x, vec, ...) piecewise_step(numbers_of(x), vec, function(at) findInterval(at, vec, ...)),
    cbind = function(...) lapply(list(...), numbers_of),
    log = log_term,
    ifelse = ifelse_term,
    cut = cut_term,
    interaction = interaction_term,
    `%in%` = in_term,
    scale = scale_term,
    poly = poly_term,
    difftime = difftime_term
  )
)

unnamed_arguments <- function(...) if (is.null(...names())) list(...) else refuse_term("It has a named argument.")

# `expression` has had its constants folded. column(name) gives a column's value.
term_value <- function(expression, column) {
  if (is.name(expression)) {
    column(symbol_text(as.character(expression)))
  } else if (is.call(expression)) {
    arguments <- lapply(as.list(expression)[-1], term_value, column)
    do.call(term_functions[[as.character(expression[[1]])]] %||% refuse_term("It is a response."), arguments)
  } else {
    expression
  }
}
