# The terms that coxph() treats specially. In a survival model, strata() and cluster() stand for row arguments.

special_arguments <- c(strata = "strata", cluster = "group")

# What to do without each.
special_remedies <- c(
  strata = "It needs a {.cls Surv} response. Use the column as an ordinary predictor.",
  cluster = "Leave it out. To keep each cluster whole when rows are held out, pass it as {.arg group}.",
  tt = "Leave it out, or use the column as an ordinary predictor.",
  stats::setNames(
    rep("Use the column as an ordinary predictor.", 6),
    c("frailty", "frailty.gamma", "frailty.gaussian", "frailty.t", "pspline", "ridge")
  )
)

is_special <- function(term) is.call(term) && rlang::is_call(term, names(special_remedies), ns = c("", "survival"))

# Outside a survival model, the user's own function may have one of these names.
check_specials <- function(terms, env, is_survival) {
  for (term in Filter(is_special, terms)) {
    name <- rlang::call_name(term)
    own <- if (is.name(term[[1]])) get0(name, env, mode = "function")
    if (is_survival || is.null(own) || identical(environmentName(environment(own)), "survival")) {
      abort(
        c(
          "The formula's term {.code {deparse1(term)}} is not supported.",
          x = "{.fn {name}} has a special meaning in {.fn coxph}, and is not a predictor.",
          i = special_remedies[[name]]
        ),
        "formula"
      )
    }
  }
}

is_argument_term <- function(term) is_special(term) && rlang::call_name(term) %in% names(special_arguments)

# The row arguments that the `terms` stand for, as read_row_argument() gives them. Each kept expression also has its
# `terms` as they were written.
read_argument_terms <- function(terms, given, side, data, env) {
  refuse_crossed_specials(side)
  by_name <- split(unname(terms), vapply(terms, rlang::call_name, ""))
  arguments <- special_arguments[names(by_name)]
  read <- Map(by_name, names(by_name), arguments, f = function(own, special, argument) {
    if (length(given[[argument]]) > 0) {
      abort("The formula's {.fn {special}} and {.arg {argument}} say the same thing. Give one.", "argument")
    }
    found <- read_row_argument(rlang::new_quosure(special_expression(own, special, data), env), argument, data)
    if (!is.null(found$kept)) {
      found$kept$terms <- own
    }
    found
  })
  stats::setNames(read, arguments)
}

# The labels of strata() depend on which other rows there are, so they are made another way.
special_expression <- function(terms, special, data) {
  parts <- do.call(c, lapply(terms, function(term) as.list(term)[-1]))
  parts <- unname(parts[!rlang::names2(parts) %in% c("shortlabel", "sep")])
  has_option <- any(vapply(terms, function(term) "na.group" %in% names(term), NA))
  if (length(parts) == 0 || has_option || special == "cluster" && length(parts) > 1) {
    # nolint next: object_usage_linter.
    wanted <- if (special == "cluster") "one column" else "only columns, without missing values"
    abort("The formula's {.fn {special}} must name {wanted}.", "formula")
  }
  if (length(parts) > 1) {
    return(as.call(c(quote(interaction), parts, sep = ", ", drop = TRUE)))
  }
  # As in the rest of a formula, a column wins over a variable of the same name.
  if (is.name(parts[[1]]) && variable_names(parts[[1]]) %in% names(data)) variable_names(parts[[1]]) else parts[[1]]
}

refuse_crossed_specials <- function(side) {
  while (rlang::is_call(side, c("+", "-", "(")) && length(side) > 1) {
    if (length(side) == 3) {
      refuse_crossed_specials(side[[3]])
    }
    side <- side[[2]]
  }
  if (rlang::is_call(side, c("*", ":", "^")) && any(vapply(list_terms(side, character()), is_argument_term, NA))) {
    abort(
      c(
        "The formula's term {.code {deparse1(side)}} is not supported.",
        i = "For effects that differ between strata, also add their column as a predictor."
      ),
      "formula"
    )
  }
}
