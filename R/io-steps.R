# A program is a list of steps, each of which computes a number for every row from earlier steps. All the writers of
# models take their arithmetic in this form. docs/model-file.md defines the operations.
#
# A step is added by computing with earlier ones: if `a` is a step, `log(a) + 1` adds three and gives the last.

new_program <- function() list2env(list(steps = list(), known = new.env(parent = emptyenv())), parent = emptyenv())

# `inputs` are steps or numbers. The other fields depend on the operation. Equal steps without such fields are shared.
add_step <- function(program, operation, inputs = list(), constants = double(), ...) {
  inputs <- vapply(inputs, function(input) as_step(input, program)$index, 0L, USE.NAMES = FALSE)
  is_shared <- ...length() == 0 && length(constants) <= 1
  key <- if (is_shared) paste(c(operation, inputs, sprintf("%a", constants)), collapse = " ")
  index <- if (is_shared) program$known[[key]]
  if (is.null(index)) {
    # Taking the list out first lets R extend it without a copy.
    steps <- program$steps
    program$steps <- NULL
    index <- length(steps) + 1L
    steps[[index]] <- list(operation = operation, inputs = inputs, constants = constants, ...)
    program$steps <- steps
    if (is_shared) program$known[[key]] <- index
  }
  structure(list(program = program, index = index), class = "hb_step")
}

is_step <- function(value) inherits(value, "hb_step")

as_step <- function(value, program) {
  if (is_step(value)) value else add_step(program, "constant", constants = as.double(value))
}

step_from <- function(operation, ...) add_step(Find(is_step, list(...))$program, operation, list(...))

# As in R, a comparison with a missing value is missing, unless the other side of `&` or `|` decides it.
step_operators <- list(
  `+` = function(x, y) if (missing(y)) x else step_from("add", x, y),
  `-` = function(x, y) if (missing(y)) x * -1 else step_from("subtract", x, y),
  `*` = function(x, y) step_from("multiply", x, y),
  `/` = function(x, y) step_from("divide", x, y),
  `^` = function(x, y) step_from("power", x, y),
  # Rounding can leave the first remainder just out of range.
  `%%` = function(x, y) Reduce(function(rest, pass) rest - floor(rest / y) * y, 1:2, x),
  `%/%` = function(x, y) floor(x / y) + floor((x - floor(x / y) * y) / y),
  `<` = function(x, y) step_from("less", x, y),
  `>` = function(x, y) y < x,
  `<=` = function(x, y) !(y < x),
  `>=` = function(x, y) !(x < y),
  `==` = function(x, y) step_from("equal", x, y),
  `!=` = function(x, y) !(x == y),
  `!` = function(x) x == 0,
  `&` = function(x, y) choose_step(or_else(!x, 0) + or_else(!y, 0), 0, (x != 0) * (y != 0)),
  `|` = function(x, y) !((!x) & (!y))
)

# The first few are operations of their own.
step_functions <- c(
  lapply(
    rlang::set_names(c("abs", "floor", "sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos")),
    function(name) function(x) step_from(name, x)
  ),
  list(
    ceiling = function(x) -floor(-x),
    trunc = function(x) choose_step(x < 0, ceiling(x), floor(x)),
    sign = function(x) (x > 0) - (x < 0),
    # Halves go to the even neighbour.
    round = function(x) {
      below <- floor(x)
      below + or_else(choose_step(x - below == 0.5, below %% 2, x - below > 0.5), 0)
    }
  )
)

utils::globalVariables(".Generic")

#' @export
Ops.hb_step <- function(e1, e2) if (missing(e2)) step_operators[[.Generic]](e1) else step_operators[[.Generic]](e1, e2)

#' @export
Math.hb_step <- function(x, ...) step_functions[[.Generic]](x)

# As ifelse().
choose_step <- function(condition, yes, no) step_from("choose", condition, yes, no)

missing_step <- function(x) step_from("is_missing", x)

or_else <- function(x, fallback) {
  if (is_step(x)) choose_step(missing_step(x), fallback, x) else replace(x, is.na(x), fallback)
}

# Both are missing if either value is.
lesser <- function(x, y) choose_step(y < x, y, x)

greater <- function(x, y) choose_step(x < y, y, x)

# values[1] below the first of the rising `breaks`, values[2] from there to below the second, and so on.
interval_step <- function(x, breaks, values, missing = NA) {
  is_kept <- !duplicated(breaks, fromLast = TRUE)
  breaks <- breaks[is_kept]
  values <- as.double(values[c(TRUE, is_kept)])
  changes <- which(!mapply(identical, values[-1], values[-length(values)]) %in% TRUE)
  add_step(x$program, "intervals", list(x), c(breaks[changes], values[c(1, changes + 1)], missing))
}

# The step for fun(x), where R's function is constant between the `points`.
piecewise_step <- function(x, points, fun) {
  points <- sort(unique(as.double(points)))
  breaks <- c(rbind(points, engine_next_up(points)))
  interval_step(x, breaks, fun(c(-Inf, breaks)), fun(NA_real_))
}

# The value for each of the rising, whole `keys`, and 0 for any other.
lookup_step <- function(key, keys, values) interval_step(key, c(rbind(keys, keys + 1)), c(0, rbind(values, 0)), 0)

# The `steps` that the `results` need, and the `results` as indices among them.
finish_program <- function(program, results) {
  results <- vapply(results, function(result) as_step(result, program)$index, 0L)
  steps <- program$steps
  is_needed <- seq_along(steps) %in% results
  for (k in rev(seq_along(steps))) {
    if (is_needed[[k]]) is_needed[steps[[k]]$inputs] <- TRUE
  }
  index <- cumsum(is_needed)
  list(
    steps = lapply(steps[is_needed], function(step) replace(step, "inputs", list(index[step$inputs]))),
    results = unname(index[results])
  )
}
