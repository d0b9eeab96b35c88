# Derived predictors as steps. Each follows the order of arithmetic in src/data/derivation.h, and so gives the same
# bits.

derived_step <- function(predictor, inputs) {
  constants <- predictor$constants
  x <- inputs[[1]]
  switch(
    predictor$operation,
    sum = x + inputs[[2]],
    difference = x - inputs[[2]],
    product = x * inputs[[2]],
    ratio = x / (inputs[[2]] + 0),
    projection = projection_step(inputs, matrix(constants, ncol = 3)),
    lookup = {
      key <- Reduce(function(key, level) key * lookup_base + or_else(level + 1, 0), inputs, 0)
      table <- matrix(constants, ncol = 2)
      lookup_step(key, table[, 1], table[, 2])
    },
    calendar_step(predictor$operation, x, constants)
  )
}

# `constants` has a row for each input: its centre, scale and coefficient.
projection_step <- function(inputs, constants) {
  terms <- lapply(seq_along(inputs), function(k) {
    standardised <- lesser(greater((inputs[[k]] - constants[k, 1]) / constants[k, 2], -4), 4)
    constants[k, 3] * or_else(standardised, 0)
  })
  Reduce(`+`, terms)
}

calendar_step <- function(part, time, units_in_day) {
  day <- floor(time / units_in_day)
  if (part == "hour") {
    return((time - day * units_in_day) * 24 / units_in_day)
  }
  if (part == "weekday") {
    return((day + 3) %% 7 + 1)
  }
  # The calendar repeats every 400 years. Counted from 1 March, every year's months start on the same days.
  days_since <- function(first_day) {
    starts <- as.double(seq(as.Date(first_day), by = "year", length.out = 401))
    in_cycle <- (day - starts[[1]]) %% (starts[[401]] - starts[[1]])
    starts <- starts[1:400] - starts[[1]]
    in_cycle - interval_step(in_cycle, starts[-1], starts)
  }
  if (part == "day_of_year") {
    return(days_since("2000-01-01") + 1)
  }
  in_year <- days_since("2000-03-01")
  starts <- cumsum(c(0, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31))
  if (part == "month") {
    interval_step(in_year, starts[-1], c(3:12, 1:2))
  } else {
    in_year - interval_step(in_year, starts[-1], starts - 1)
  }
}
