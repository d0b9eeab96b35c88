# The real data sets of accuracy.R. Each is a function that gives the predictors `x` and the response `y`.

from_package <- function(package, name, response, without = NULL, transform = identity) {
  function() {
    found <- new.env()
    utils::data(list = name, package = package, envir = found)
    rows <- as.data.frame(found[[name]])
    rows <- rows[!is.na(rows[[response]]), ]
    x <- rows[setdiff(names(rows), c(response, without))]
    x[] <- lapply(x, function(column) {
      if (is.factor(column) || is.character(column)) factor(column, ordered = FALSE) else as.double(column)
    })
    y <- transform(rows[[response]])
    list(x = x, y = if (is.numeric(y)) as.double(y) else factor(y, ordered = FALSE))
  }
}

as_classes <- function(set) list(x = set$x, y = factor(set$y))

# Automatic mode's rules were chosen on these.
design_sets <- list(
  ames = from_package("modeldata", "ames", "Sale_Price", transform = log),
  biomass = from_package("modeldata", "biomass", "HHV", c("sample", "dataset")),
  boston = from_package("MASS", "Boston", "medv"),
  concrete = from_package("modeldata", "concrete", "compressive_strength"),
  ozone = from_package("mlbench", "Ozone", "V4"),
  sacramento = from_package("modeldata", "Sacramento", "price"),
  servo = from_package("mlbench", "Servo", "Class"),
  quakes = from_package("datasets", "quakes", "stations"),
  attrition = from_package("modeldata", "attrition", "Attrition"),
  churn = from_package("modeldata", "mlc_churn", "churn"),
  credit = from_package("modeldata", "credit_data", "Status"),
  ionosphere = from_package("mlbench", "Ionosphere", "Class"),
  pima = from_package("mlbench", "PimaIndiansDiabetes2", "diabetes"),
  sonar = from_package("mlbench", "Sonar", "Class"),
  glass = from_package("mlbench", "Glass", "Type"),
  hpc = from_package("modeldata", "hpc_data", "class"),
  vehicle = from_package("mlbench", "Vehicle", "Class"),
  housing = function() read_housing(), # nolint: object_usage_linter.
  higgs = function() {
    rows <- utils::read.delim(path("higgs-sample", "binary.train.xz"), header = FALSE) # nolint: object_usage_linter.
    list(x = rows[-1], y = factor(rows[[1]]))
  }
)

# These had no part in it.
fresh_sets <- list(
  cars = from_package("modeldata", "car_prices", "Price"),
  cpus = from_package("MASS", "cpus", "perf", c("name", "estperf"), log),
  deliveries = from_package("modeldata", "deliveries", "time_to_delivery"),
  schools = from_package("MASS", "nlschools", "lang"),
  yield = from_package("modeldata", "chem_proc_yield", "yield"),
  adult = function() as_classes(read_adult()), # nolint: object_usage_linter.
  biopsy = from_package("MASS", "biopsy", "class", "ID"),
  cells = from_package("modeldata", "cells", "class", "case"),
  lending = from_package("modeldata", "lending_club", "Class"),
  votes = from_package("mlbench", "HouseVotes84", "Class"),
  penguins = from_package("modeldata", "penguins", "species"),
  vowel = from_package("mlbench", "Vowel", "Class")
)
