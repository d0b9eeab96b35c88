# Derived predictors as a model keeps them, in `features$derived`. The trees number them after the columns.

# The engine computes `operation` from the `inputs`, which count from 0, and the `constants`: see src/data/derivation.h.
# If the constants must be learnt, `statistic` says how, and `number` for which output or component. `kind` is as in the
# argument `derive`. A `hidden` predictor is only a way to divide a factor's levels, and is shown as that factor.
new_derived <- function(
  name,
  kind,
  operation,
  inputs,
  constants = double(),
  statistic = "",
  number = 0L,
  hidden = FALSE
) {
  list(
    name = name,
    kind = kind,
    operation = operation,
    inputs = as.integer(inputs),
    constants = constants,
    statistic = statistic,
    number = as.integer(number),
    hidden = hidden
  )
}

# A lookup's key has a digit in this base for each factor: 0 for missing, and otherwise its level plus 1.
lookup_base <- 2^26

# Of a model, or of binned data.
has_derived <- function(holder) !is.null(holder$features$derived)

# The features without what a fit learns besides its trees.
columns_only <- function(features) features[!names(features) %in% c("derived", "linear")]

derived_names <- function(predictors) vapply(predictors, `[[`, "", "name")

are_hidden <- function(predictors) vapply(predictors, `[[`, NA, "hidden")

# The `name`, `kind` and `detail` of the columns, and then of the derived predictors that are not hidden.
shown_features <- function(features) {
  names <- derived_names(features$derived)[!are_hidden(features$derived)]
  list(
    name = c(features$name, names),
    kind = c(features$kind, rep("number", length(names))),
    detail = c(features$detail, vector("list", length(names)))
  )
}

# The columns that these features of a forest are, or are derived from. Both count from 1.
columns_behind <- function(features, used) {
  count <- length(features$name)
  inputs <- unlist(lapply(features$derived[used[used > count] - count], `[[`, "inputs"))
  sort(unique(c(used[used <= count], inputs + 1L)))
}

# For each feature of the forest, its place among the `shown_features()`.
shown_places <- function(features) {
  hidden <- features$derived[are_hidden(features$derived)]
  shown <- length(features$name) + length(features$derived) - length(hidden)
  c(seq_len(shown), vapply(hidden, `[[`, 0L, "inputs") + 1L)
}

# Hidden predictors come last, and each looks up the level of one factor.
is_whole_derived <- function(features) {
  blank <- new_derived("", "", "", 0)
  is_on_factor <- function(predictor) {
    predictor$operation == "lookup" && identical(features$kind[predictor$inputs + 1], "factor")
  }
  is_whole <- function(predictor) {
    identical(lapply(predictor, typeof), lapply(blank, typeof)) &&
      all(lengths(predictor[c("name", "kind", "operation", "statistic", "number", "hidden")]) == 1) &&
      (isFALSE(predictor$hidden) || is_on_factor(predictor))
  }
  derived <- features$derived
  is.null(derived) ||
    is.list(derived) && all(vapply(derived, is_whole, NA)) && isFALSE(is.unsorted(are_hidden(derived)))
}
