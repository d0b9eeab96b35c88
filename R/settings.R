# The tuning arguments.

check_fraction <- function(value, name) check_number(value, name, "above 0 and at most 1", function(x) x > 0 && x <= 1)

check_penalty <- function(value, name) check_number(value, name, "from 0 to 1e100", function(x) x >= 0 && x <= 1e100)

check_bins <- function(value, name = "bins") check_count(value, name, from = 2L, to = 65535L)

setting_checks <- list(
  objective = function(value, name) check_objective(value, name),
  trees = function(value, name) if (!is.null(value)) check_count(value, name),
  learning_rate = function(value, name) check_number(value, name, "a number above 0", function(x) x > 0 && x < Inf),
  depth = function(value, name) check_count(value, name, to = 30L),
  l2 = check_penalty,
  l1 = check_penalty,
  min_gain = check_penalty,
  max_step = function(value, name) check_number(value, name, "above 0, or Inf for no limit", function(x) x > 0),
  min_leaf_weight = check_penalty,
  row_sample = check_fraction,
  column_sample = check_fraction,
  bins = check_bins,
  seed = function(value, name) {
    value <- value %||% sample.int(.Machine$integer.max, 1)
    check_number(value, name, "a whole number", function(x) x == trunc(x) && abs(x) <= 2^53)
  }
)

# `arguments` has every tuning argument. Those that the caller did not give come from `settings` if it has them.
resolve_settings <- function(arguments, given, settings) {
  if (!is.null(settings)) {
    unknown <- setdiff(names(settings) %||% "", names(setting_checks))
    if (!is.list(settings) || length(unknown) > 0) {
      abort(
        c(
          "{.arg settings} must be a named list of tuning arguments, like {.code fit$settings}.",
          x = if (is.list(settings)) "It has the name {.val {unknown[1]}}." else "It is {describe(settings)}."
        ),
        "argument"
      )
    }
    inherited <- setdiff(names(settings), given)
    arguments[inherited] <- settings[inherited]
  }
  Map(function(check, name) check(arguments[[name]], name), setting_checks, names(setting_checks))
}
