# The predictors that could be derived. Here `columns` count from 1, and come in order of how much the trees use them.

derived_kinds <- c("levels", "arithmetic", "projections", "calendar")

check_derive <- function(value, name) {
  if (length(value) == 0) {
    return(NULL)
  }
  if (!is.character(value) || !all(value %in% derived_kinds)) {
    abort(c("{.arg {name}} must be some of {.val {derived_kinds}}.", x = "It is {describe(value)}."), "argument")
  }
  intersect(derived_kinds, value)
}

derivable_kinds <- function(problem) if (is.null(problem$binned$source)) "levels" else derived_kinds

require_inputs <- function(problem, predictors) {
  lacking <- setdiff(vapply(predictors, `[[`, "", "kind"), derivable_kinds(problem))
  if (length(lacking) > 0) {
    abort(
      c(
        "{.arg derive} cannot make {.val {lacking}} from {.fn hb_data} or an Arrow dataset, which keep only bins.",
        i = "Pass the data as a data frame or a matrix."
      ),
      "argument"
    )
  }
}

derivable <- list(
  # The search within a node overfits only factors with more levels than this.
  few_levels = 16,
  # The most columns that are taken alone, in pairs, and in one projection.
  singles = 24,
  paired = 8,
  projected = 32,
  components = 8,
  outputs = 8
)

# Groups of candidates, each of which is kept or dropped as a whole. None would break a constraint.
candidate_groups <- function(problem, kinds, columns) {
  features <- problem$binned$features
  columns <- setdiff(columns, which(problem$constraints$monotone != 0))
  of_kind <- function(...) columns[features$kind[columns] %in% c(...)]
  factors <- of_kind("factor")
  numbers <- of_kind("number", "difftime")
  groups <- list(
    levels = single_statistics(problem, factors),
    levels = pair_statistics(problem, of_kind("factor", "ordered")),
    calendar = calendar_parts(features, utils::head(of_kind("Date", "POSIXt"), derivable$singles)),
    projections = linear_scores(problem, interacting_columns(problem, numbers)),
    arithmetic = arithmetic_on(features, of_kind("number", "difftime", "Date", "POSIXt")),
    projections = rotations(features, interacting_columns(problem, numbers))
  )
  may_interact <- function(predictor) {
    allowed <- problem$constraints$interactions
    is_within <- function(group) all(predictor$inputs %in% group)
    length(allowed) == 0 || length(predictor$inputs) == 1 || any(vapply(allowed, is_within, NA))
  }
  Filter(length, lapply(groups[names(groups) %in% kinds], Filter, f = may_interact))
}

# The most columns that one projection may have.
interacting_columns <- function(problem, columns) {
  within <- lapply(problem$constraints$interactions, function(group) intersect(columns, group + 1L))
  utils::head(if (length(within) == 0) columns else within[[which.max(lengths(within))]], derivable$projected)
}

# Pairs of the first few columns, those of the earliest first.
pairs_of <- function(columns, most = derivable$paired) {
  columns <- utils::head(columns, most)
  later <- rep(seq_along(columns), seq_along(columns) - 1)
  Map(c, columns[sequence(seq_along(columns) - 1)], columns[later])
}

flat_map <- function(values, fun, ...) do.call(c, lapply(values, fun, ...))

# A predictor for each of the first few outputs.
for_outputs <- function(problem, name, ...) {
  outputs <- output_names(problem$response)
  lapply(seq_len(min(problem$response$outputs, derivable$outputs)), function(k) {
    new_derived(if (is.null(outputs)) name else paste(name, "for", outputs[[k]]), number = k, ...)
  })
}

level_statistics <- function(factors, problem, hidden = FALSE) {
  of <- paste(problem$binned$features$name[factors], collapse = " and ")
  shared <- list(kind = "levels", operation = "lookup", inputs = factors - 1L, hidden = hidden)
  c(
    do.call(for_outputs, c(list(problem, paste("mean by", of), statistic = "mean"), shared)),
    list(do.call(new_derived, c(list(paste("count of", of), statistic = "count"), shared)))
  )
}

has_many_levels <- function(features) level_counts(features) > derivable$few_levels

single_statistics <- function(problem, factors) {
  factors <- factors[level_counts(problem$binned$features)[factors] > 2]
  flat_map(utils::head(factors, derivable$singles), level_statistics, problem)
}

pair_statistics <- function(problem, factors) {
  most <- if (problem$response$outputs == 1) derivable$paired else derivable$paired / 2
  flat_map(pairs_of(factors, most), level_statistics, problem)
}

# What `factor_splits = "held_out"` adds to the `chosen` predictors.
hidden_statistics <- function(problem, chosen) {
  covered <- Filter(function(predictor) predictor$kind == "levels" && length(predictor$inputs) == 1, chosen)
  factors <- setdiff(which(has_many_levels(problem$binned$features)), vapply(covered, `[[`, 0L, "inputs") + 1L)
  flat_map(factors, level_statistics, problem, hidden = TRUE)
}

calendar_parts <- function(features, columns) {
  flat_map(columns, function(j) {
    has_hours <- features$kind[[j]] == "POSIXt"
    lapply(c("weekday", "day_of_year", "month", "day_of_month", if (has_hours) "hour"), function(part) {
      name <- paste(gsub("_", " ", part), "of", features$name[[j]])
      new_derived(name, "calendar", part, j - 1L, constants = if (has_hours) 86400 else 1)
    })
  })
}

# Of dates and times, only the difference between two of a kind means anything.
arithmetic_on <- function(features, columns) {
  signs <- c(difference = "-", ratio = "/", product = "*", sum = "+")
  flat_map(pairs_of(columns), function(pair) {
    kinds <- features$kind[pair]
    operations <- if (!any(kinds %in% c("Date", "POSIXt"))) {
      names(signs)
    } else if (kinds[[1]] == kinds[[2]]) {
      "difference"
    }
    lapply(operations, function(operation) {
      name <- paste(features$name[[pair[[1]]]], signs[[operation]], features$name[[pair[[2]]]])
      new_derived(name, "arithmetic", operation, pair - 1L)
    })
  })
}

linear_scores <- function(problem, columns) {
  if (length(columns) > 1) {
    for_outputs(problem, "linear score", "projections", "projection", inputs = columns - 1L, statistic = "score")
  }
}

# Principal components, and the sums and differences of two standardised columns.
rotations <- function(features, columns) {
  projection <- function(name, inputs, ...) new_derived(name, "projections", "projection", inputs - 1L, ...)
  components <- seq_len(if (length(columns) > 2) min(length(columns), derivable$components) else 0)
  c(
    lapply(components, function(k) {
      projection(paste("principal component", k), columns, statistic = "component", number = k)
    }),
    flat_map(pairs_of(columns), function(pair) {
      scaled <- paste0("scale(", features$name[pair], ")")
      list(
        projection(paste(scaled, collapse = " + "), pair, statistic = "sum"),
        projection(paste(scaled, collapse = " - "), pair, statistic = "difference")
      )
    })
  )
}
