# `class_weights`: checked first for its form, and then against the response.

check_class_weights <- function(value, name) {
  if (is.null(value) || identical(value, "balanced")) {
    return(value)
  }
  if (
    !is.numeric(value) || is.null(names(value)) || anyDuplicated(names(value)) || !isTRUE(all(value > 0 & value < Inf))
  ) {
    abort(
      c(
        "{.arg {name}} must be {.val balanced}, or numbers above 0 that are named by class.",
        x = "It is {describe(value)}."
      ),
      "argument"
    )
  }
  stats::setNames(as.double(value), as_utf8(names(value)))
}

# The weight of each class, in the order of the engine's labels. Balanced weights keep the total of the rows'.
weights_of_classes <- function(class_weights, response, targets, cluster = NULL) {
  labels <- targets$labels
  if (is.null(response$classes) || any(labels != round(labels))) {
    abort("{.arg class_weights} is only for a response of classes. Use {.arg weights}.", "argument")
  }
  classes <- class_labels(response$classes)
  if (identical(response$positive, 1L)) {
    classes <- rev(classes)
  }
  if (is.character(class_weights)) {
    weights <- targets$weights %||% rep(1, length(labels))
    totals <- exact_totals(cluster, weights, labels + 1, length(classes))
    return(ifelse(totals > 0, exact_totals(NULL, totals) / (sum(totals > 0) * totals), 1))
  }
  unknown <- setdiff(names(class_weights), classes)
  if (length(unknown) > 0) {
    abort(
      c(
        "{.arg class_weights} names {.val {unknown[1]}}, which is not a class.",
        i = "The classes are {.val {classes}}."
      ),
      "argument"
    )
  }
  replace(rep(1, length(classes)), match(names(class_weights), classes), class_weights)
}

with_class_weights <- function(targets, of_classes) {
  targets$weights <- (targets$weights %||% 1) * of_classes[targets$labels + 1]
  targets
}
