# What the readers of other packages' models share.

# `nodes` are in level_order(), with features that count from 1. A split's value becomes the mean of its leaves,
# weighted by cover. `trees` has each one's `round` and `output`.
imported_forest <- function(nodes, trees, levels, baseline) {
  is_leaf <- is.na(nodes$left)
  by_set <- nodes$by_set & !is_leaf
  cover <- nodes$cover
  value <- nodes$value
  for (splits in splits_upwards(nodes)) {
    left <- nodes$left[splits]
    fraction <- cover[left] / (cover[left] + cover[left + 1])
    fraction[!is.finite(fraction)] <- 0.5
    value[splits] <- fraction * value[left] + (1 - fraction) * value[left + 1]
  }
  sets <- Map(pack_levels, nodes$set[by_set], levels[nodes$feature[by_set]])
  list(
    baseline = baseline,
    levels = levels,
    sets = as.integer(unlist(sets)),
    root = which(nodes$depth == 0) - 1L,
    round = trees$round,
    output = trees$output,
    feature = as.integer(replace(nodes$feature, is_leaf, 0)) - 1L,
    left = replace(nodes$left, is_leaf, 1L) - 1L,
    missing_left = as.raw(nodes$missing_left & !is_leaf),
    threshold = replace(nodes$threshold, is_leaf | by_set, 0),
    set_end = cumsum(replace(integer(length(is_leaf)), by_set, lengths(sets))),
    value = value,
    cover = cover,
    gain = replace(nodes$gain, is_leaf, 0)
  )
}

# The nodes of several trees in one list. Each tree's `left` and `right` count its own nodes from 1, and its first node
# is its root. NULL if a node has two parents.
joined_nodes <- function(trees) {
  counts <- vapply(trees, function(tree) length(tree$left), 0L)
  nodes <- sapply(names(trees[[1]]), function(name) do.call(c, lapply(trees, `[[`, name)), simplify = FALSE)
  before <- cumsum(counts) - counts
  order <- level_order(before + 1, nodes$left + rep(before, counts), nodes$right + rep(before, counts))
  if (!is.null(order)) replace(lapply(nodes, `[`, order$node), names(order), order)
}

# `notes` is what hb_write_xgboost() adds to a file, or NULL.
imported_response <- function(objective, outputs, rounds, notes) {
  family <- objective_family(objective)
  response <- c(list(objective = family$name), imported_outputs(objective, outputs, notes))
  if (family$has_positive) {
    response$positive <- if (identical(field(notes, "positive"), 1L)) 1L else 2L
  }
  if (family$has_hazard) {
    response$hazard <- list(time = double(), cumulative = double())
  }
  count <- family$count_parameters(response)
  if (count > 0) {
    response$parameters <- matrix(objective_options(objective)[[family$parameter_option]], count, rounds + 1)
  }
  response$ordered <- isTRUE(field(notes, "ordered"))
  response
}

# The outputs and classes. A fit learns these from the response, which the file does not contain.
imported_outputs <- function(objective, outputs, notes) {
  family <- objective_family(objective)
  if ("times" %in% family$takes) {
    return(list(outputs = outputs, is_times = TRUE))
  }
  if ("classes" %in% family$takes) {
    classes <- unlist(field(notes, "classes")) %||% (seq_len(max(outputs, 2)) - 1)
    return(list(outputs = outputs, classes = if (is.numeric(classes)) as.double(classes) else as_utf8(classes)))
  }
  names <- field_strings(notes, "names")
  no_rows <- matrix(0, 0, outputs, dimnames = list(NULL, if (length(names) == outputs) names))
  learnt <- family$learn(no_rows, objective_options(objective))
  require_valid(learnt$outputs == outputs, "quantiles")
  learnt
}

# The features that the argument `levels` names.
given_places <- function(levels, features) {
  if (is.null(levels)) {
    return(integer())
  }
  is_label_set <- function(labels) is.atomic(labels) && length(labels) > 0 && !anyNA(labels) && !anyDuplicated(labels)
  if (!is.list(levels) || !all(nzchar(rlang::names2(levels))) || !all(vapply(levels, is_label_set, NA))) {
    abort("{.arg levels} must be a named list with the distinct labels of each categorical feature.", "argument")
  }
  at <- match(as_utf8(names(levels)), features$name)
  unknown <- names(levels)[!features$kind[at] %in% c("factor", "ordered")]
  if (length(unknown) > 0) {
    abort("{.arg levels} names {.field {unknown}}, but the model has no such categorical feature.", "argument")
  }
  at
}

note_unlabelled <- function(names) {
  if (length(names) > 0) {
    inform(c(
      "The model has no labels for {.field {names}}, so levels are matched by position.",
      i = "Give {.arg levels} to match them by label."
    ))
  }
}
