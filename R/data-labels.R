# Columns of labels: factors, character vectors and Arrow's dictionaries.

# The column's distinct `labels`, and encode(numbers), which takes a code for each label and gives the engine's input.
# A caller that has already converted a factor's levels can pass them.
coded_labels <- function(column, factor_labels = as_utf8(levels(column))) {
  if (is_view(column)) {
    labels <- unique(as.character(unlist(lapply(column$chunks, `[[`, "labels"))))
    encode <- function(numbers) {
      recode_chunk <- function(chunk) replace(chunk, "recode", list(numbers[match(chunk$labels, labels)]))
      list(values = lapply(column$chunks, recode_chunk))
    }
    return(list(labels = labels, encode = encode))
  }
  if (is.factor(column)) {
    return(list(labels = factor_labels, encode = function(numbers) list(values = column, recode = numbers)))
  }
  column <- as.character(column)
  distinct <- unique(column)
  list(
    labels = as_utf8(distinct),
    encode = function(numbers) list(values = match(column, distinct), recode = numbers),
    all_occur = TRUE
  )
}

# Whether each label occurs in the `kept` rows, which are zero-based indices.
labels_occur <- function(coded, rows, kept) {
  if (isTRUE(coded$all_occur) && is.null(kept)) {
    return(rep(TRUE, length(coded$labels)))
  }
  encoded <- coded$encode(seq_along(coded$labels) - 1L)
  source <- list(
    form = "columns",
    rows = rows,
    kept = kept,
    values = list(encoded$values),
    recodes = list(encoded$recode),
    levels = 1L
  )
  engine(engine_levels_used(source, length(coded$labels)))
}

# The labels that occur, in the order of their UTF-8 bytes, so that neither locale nor level order changes a model.
used_labels <- function(column, kept = NULL) {
  coded <- coded_labels(column)
  sort(unique(coded$labels[labels_occur(coded, length(column), kept)]), method = "radix")
}

ordered_labels <- function(column) setdiff(coded_labels(column)$labels, NA)

many_labels <- 1000

# Adds an index for each large factor. It has the `order` of the labels, so that a few rows can be encoded without
# reading them all, and it remembers how the last column's levels `matched`, since the next usually has the same.
with_label_indexes <- function(features) {
  is_large <- lengths(features$detail) > many_labels
  if (any(is_large)) {
    new_index <- function(labels) list2env(list(order = order(labels, method = "radix")), parent = emptyenv())
    features$label_index <- vector("list", length(is_large))
    features$label_index[is_large] <- lapply(features$detail[is_large], new_index)
  }
  features
}

# The `labels`, their `numbers` among `levels` from 0 or else -1, and which are `unknown`.
match_labels <- function(labels, levels, index) {
  # match() takes time for each of the levels, and a binary search only for each of the labels.
  is_few <- !is.null(index) && 20 * length(labels) < length(levels)
  find <- if (is_few) function(labels, levels) engine_find_labels(labels, levels, index$order) else match
  numbers <- match_stored(labels, levels, find) - 1L
  list(
    labels = labels,
    numbers = replace(numbers, is.na(numbers), -1L),
    unknown = which(is.na(numbers) & !is.na(labels))
  )
}

match_factor <- function(column, levels, index) {
  if (is.null(index$matched) || !identical(levels(column), index$matched$given)) {
    index$matched <- c(match_labels(coded_labels(column)$labels, levels, index), list(given = levels(column)))
  }
  index$matched
}

# The column's `values` and `recode` for the engine, and the `unseen` labels: those that occur but that the model lacks.
encode_labels <- function(column, levels, kept, index = NULL) {
  if (is.factor(column) && nlevels(column) > max(many_labels, length(column))) {
    column <- levels(column)[column]
  }
  if (is.factor(column) && !is.null(index)) {
    matched <- match_factor(column, levels, index)
    coded <- coded_labels(column, matched$labels)
  } else {
    coded <- coded_labels(column)
    matched <- match_labels(coded$labels, levels, index)
  }
  encoded <- coded$encode(matched$numbers)
  if (length(matched$unknown) > 0) {
    encoded$unseen <- coded$labels[matched$unknown[labels_occur(coded, length(column), kept)[matched$unknown]]]
  }
  encoded
}

report_unseen <- function(labels, unseen, name) {
  labels <- labels[lengths(labels) > 0]
  if (length(labels) == 0 || unseen == "missing") {
    return(invisible())
  }
  found <- c(
    "{.arg {name}} has levels that training did not see, in {.field {names(labels)}}.",
    x = "In {.field {names(labels)[1]}}: {.val {utils::head(labels[[1]], 5)}}."
  )
  if (unseen == "error") {
    abort(c(found, i = "Recode them, or use {.code unseen = \"missing\"}."), "unseen_level")
  }
  warn(c(found, i = "They count as missing."), "unseen_level")
}
