# The values that an argument may take. A domain's `check` refuses any other, and its remaining fields describe it to
# frameworks that tune the argument.

new_domain <- function(type, check, ...) list(type = type, check = check, ...)

# `special` lists the values that are allowed besides the numbers, such as NULL.
real_numbers <- function(wanted, from, to, above = FALSE, special = list()) {
  is_within <- function(x) (x > from || !above && x == from) && x <= to
  check <- function(value, name) if (is_among(value, special)) value else check_number(value, name, wanted, is_within)
  new_domain("real", check, from = from, to = to, above = above, special = special)
}

whole_numbers <- function(from, to = .Machine$integer.max, special = list()) {
  check <- function(value, name) if (is_among(value, special)) value else check_count(value, name, from, to)
  new_domain("whole", check, from = from, to = to, special = special)
}

one_of <- function(choices) {
  new_domain("choice", function(value, name) check_choice(value, name, choices), choices = choices)
}

flags <- function() new_domain("flag", check_flag)

checked_by <- function(check) new_domain("other", check)

is_among <- function(value, values) any(vapply(values, identical, NA, value))

fractions <- function() real_numbers("above 0 and at most 1", 0, 1, above = TRUE)

counts_or_inf <- function() new_domain("whole", check_count_or_inf, from = 1, to = Inf, special = list(Inf))

positive_numbers <- function(wanted = "a number above 0", special = list()) {
  real_numbers(wanted, 0, .Machine$double.xmax, above = TRUE, special = special)
}
