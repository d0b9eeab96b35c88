# Standard errors of predictions, from the spread of a model's bags.

check_errors <- function(wanted, model, type, has_interval) {
  check_flag(wanted, "se.fit")
  if (bag_count(model$forest) == 1) {
    abort(c("{.arg se.fit} needs a model of several {.arg bags}.", i = "Refit with {.code bags = 10}."), "argument")
  }
  if (type %in% c("class", "leaf") || has_interval) {
    abort(
      c(
        "{.arg se.fit} does not apply to {if (has_interval) 'intervals' else 'classes or leaves'}.",
        i = "Leave it out, or predict the response or the link."
      ),
      "argument"
    )
  }
  TRUE
}

# Each bag leaves out one of so many parts of the rows: see src/objective/bags.cpp.
bag_parts <- function(model) if (has_spread(model$response)) min(bag_count(model$forest), 10) else 10

# The jackknife's estimate. Bags share most of their rows, so they differ far less than fits to new samples would.
# `values` has one bag after another, and shape() turns one bag's into predictions.
spread_of_bags <- function(values, model, shape) {
  bags <- bag_count(model$forest)
  dim(values) <- c(length(values) / bags, bags)
  of_bags <- lapply(seq_len(bags), function(bag) shape(values[, bag]))
  mean <- Reduce(`+`, of_bags) / bags
  variance <- Reduce(function(sum, own) sum + (own - mean)^2, of_bags, 0) / (bags - 1)
  sqrt(variance / bag_parts(model)) * (bag_parts(model) - 1)
}
