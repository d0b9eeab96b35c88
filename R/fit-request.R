# A request is a call's arguments, evaluated and checked as far as they can be without reading the data.

# * `inputs`: from read_inputs().
# * `settings`, `fixed`, `seed_is_drawn`: from read_settings().
# * `device` is NULL if the call did not give it, and `threads` until complete_request() fills it in.
# * `validation`, `metrics` and `patience` are as they were given.
# * `variants`: the arguments that turn on a variant of the fit. See fit-variants.R.
new_request <- function(
  inputs,
  settings,
  device,
  threads,
  variants,
  fixed = character(),
  seed_is_drawn = FALSE,
  positive = NULL,
  validation = NULL,
  metrics = NULL,
  patience = NULL,
  effort = NULL,
  least_propensity = 0,
  deadline = Inf,
  verbose = FALSE
) {
  fields <- list(
    inputs = inputs,
    settings = settings,
    fixed = fixed,
    seed_is_drawn = seed_is_drawn,
    positive = positive,
    validation = validation,
    metrics = metrics,
    patience = patience,
    effort = if (!is.null(effort)) check_choice(effort, "effort", rownames(efforts)),
    least_propensity = check_least_propensity(least_propensity),
    deadline = deadline,
    verbose = check_flag(verbose, "verbose"),
    device = device,
    threads = if (!is.null(threads)) check_threads(threads)
  )
  complete_request(with_variants(c(fields, variants), "hb_request"))
}

# Fills in what the call left to the machine.
complete_request <- function(request) UseMethod("complete_request")

#' @export
complete_request.default <- function(request) replace(request, "threads", check_threads(request$threads))

# Reads the `frame` of histboost() or hb_cv(). Nothing else sees that frame.
read_call <- function(frame) {
  interrupted$model <- NULL
  is_given <- function(name) !eval(call("missing", as.name(name)), frame)
  time_limit <- check_number(frame$time_limit, "time_limit", "a number of seconds above 0", function(x) x > 0)
  deadline <- seconds_now() + time_limit
  variants <- mget(c("cluster", "checkpoint", "init"), frame)
  inherited <- inherited_settings(with_variants(variants, "hb_request"))
  given <- mget(Filter(is_given, names(tuning)), frame)
  # This draws the seed before the data are evaluated, as their expressions may draw random numbers too.
  chosen <- read_settings(given, frame$settings, inherited)
  inputs <- read_inputs(frame)
  if (!"bins" %in% c(names(given), names(frame$settings))) {
    chosen$settings$bins <- carried_values(inputs$x, "bins") %||% chosen$settings$bins
  }
  new_request(
    inputs,
    chosen$settings,
    device = if (is_given("device")) check_device(frame$device),
    threads = frame$threads,
    variants = variants,
    fixed = chosen$fixed,
    seed_is_drawn = chosen$seed_is_drawn,
    positive = frame$positive,
    validation = frame$validation,
    metrics = frame$metrics,
    patience = frame$patience,
    effort = frame$effort,
    least_propensity = frame$least_propensity,
    deadline = deadline,
    verbose = frame$verbose
  )
}

# The settings that a fit has unless the call gives others.
inherited_settings <- function(request) UseMethod("inherited_settings")

#' @export
inherited_settings.default <- function(request) list()

# Finds the formula and its data, in whichever order they came, or else `x` and `y`.
read_inputs <- function(frame) {
  given <- drop_nulls(mget(c("x", "y", "formula", "data"), frame))
  is_formula <- vapply(given, inherits, NA, what = "formula")
  if (sum(is_formula) == 1 && length(given) <= 2) {
    quosures <- lapply(rlang::set_names(row_argument_names), function(name) {
      eval(rlang::call2(enquo, as.name(name)), frame)
    })
    return(formula_inputs(given[is_formula][[1]], if (length(given) == 2) given[!is_formula][[1]], quosures))
  }
  if (any(is_formula) || !"x" %in% names(given) || any(c("formula", "data") %in% names(given))) {
    abort("Give a {.arg formula} and its {.arg data}, or else {.arg x} and {.arg y}.", "argument")
  }
  xy_inputs(given$x, mget(c("y", row_argument_names), frame))
}

# `name` is the argument that messages about the data should name. Beside a formula, the row arguments are not yet
# evaluated, since they may name columns.
formula_inputs <- function(formula, data, quosures) {
  list(name = "data", x = NULL, formula = formula, data = data, row_arguments = quosures)
}

xy_inputs <- function(x, row_values) list(name = "x", x = x, formula = NULL, row_values = row_values)

seconds_now <- function() proc.time()[["elapsed"]]

# Where the request's data should be binned. `cost` and `home` are as in choose_device().
choose_place <- function(request, cost, home = NULL) UseMethod("choose_place")

#' @export
choose_place.default <- function(request, cost, home = NULL) {
  choose_device(requested_device(request), request$threads, cost, home)
}

requested_device <- function(request) request$device %||% getOption("histboost.device", "auto")
