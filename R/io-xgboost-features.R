# An XGBoost model's features, with the labels of its categories.

xgboost_features <- function(learner, booster, nodes, notes, levels, version) {
  width <- field_parameter(learner, "learner_model_param", "num_feature")
  require_valid(is_number(width) && width >= 1 && width == trunc(width), "features")
  check_limit(width, "columns", "file")
  names <- field_strings(learner, "feature_names")
  types <- field_strings(learner, "feature_types")
  splits <- !is.na(nodes$left)
  by_set <- splits & nodes$by_set
  by_threshold <- splits & !by_set
  categorical <- sort(union(which(types == "c"), nodes$feature[by_set]))
  # Before 3.2, a tree with vector leaves splits a category's codes as numbers, which is how an ordered factor is split.
  ordered <- intersect(categorical, nodes$feature[by_threshold])
  require_valid(
    c(
      c(length(names), length(types)) %in% c(0, width),
      !anyDuplicated(names),
      nodes$feature[splits] %in% seq_len(width),
      !ordered %in% nodes$feature[by_set]
    ),
    "features"
  )
  features <- list(
    name = if (length(names) > 0) names else paste0("V", seq_len(width)),
    named = length(names) > 0,
    kind = replace(replace(rep("number", width), categorical, "factor"), ordered, "ordered"),
    detail = vector("list", width),
    unstored = NA_real_
  )
  stored <- field(booster, "cats", "enc")
  if (length(stored) == width) {
    features$detail[categorical] <- lapply(stored[categorical], stored_labels, version)
  }
  features <- with_given_levels(with_noted_kinds(with_noted_names(features, notes), notes), levels)
  require_readable_labels(features)
  with_code_labels(features, categorical, highest_codes(nodes, categorical, ordered))
}

# The highest code that a split on each of the `categorical` features sets apart from all higher ones.
highest_codes <- function(nodes, categorical, ordered) {
  codes <- nodes$set
  by_threshold <- !is.na(nodes$left) & nodes$feature %in% ordered
  codes[by_threshold] <- ceiling(as_single(nodes$condition[by_threshold])) - 1
  highest <- vapply(split(codes, factor(nodes$feature, categorical)), function(some) max(unlist(some), 0), 0)
  require_valid(highest <= 2^24, "categories")
  highest
}

require_readable_labels <- function(features) {
  lost <- features$name[vapply(features$detail, identical, NA, NA)]
  if (length(lost) > 0) {
    abort(
      c(
        "The labels of {.field {lost}} cannot be read from {.arg file}.",
        x = "They are damaged, or may be: XGBoost 3.1 and 3.2 cut labels from pandas that are not ASCII.",
        i = "Give {.arg levels} every label in the order of its code, as in pandas' {.code column.cat.categories}."
      ),
      "argument"
    )
  }
}

with_noted_names <- function(features, notes) {
  original <- field_strings(notes, "feature_names")
  # The features may have been renamed in XGBoost since they were exported.
  if (length(original) > 0 && identical(names_for_xgboost(original), features$name)) {
    features$name <- original
  }
  features
}

# XGBoost's Python package refuses data with these characters in a column's name.
names_for_xgboost <- function(names) {
  allowed <- gsub("<", "lt", chartr("[]", "()", names), fixed = TRUE)
  unchanged_first <- order(allowed != names)
  replace(allowed, unchanged_first, make.unique(allowed[unchanged_first]))
}

with_noted_kinds <- function(features, notes) {
  for (note in field(notes, "features")) {
    j <- field_values(note, "index") + 1
    kind <- field_strings(note, "kind")
    require_valid(is_number(j) && is_string(kind) && kind %in% names(kind_names), "attributes")
    require_valid(j >= 1 && (kind == "factor") == (features$kind[j] == "factor"), "attributes")
    features$kind[[j]] <- kind
    features$detail[j] <- list(if (!is.null(note[["detail"]])) field_strings(note, "detail"))
  }
  features
}

with_given_levels <- function(features, levels) {
  features$detail[given_places(levels, features)] <- lapply(levels, id_texts)
  features
}

# Checks that the labels cover every code that a split uses, and labels a feature that has none by its codes.
with_code_labels <- function(features, categorical, highest) {
  is_coded <- vapply(features$detail[categorical], is.null, NA)
  # A threshold may lie above every code, to separate the missing values.
  is_set <- features$kind[categorical] == "factor"
  short <- which(!is_coded & is_set & highest >= pmax(lengths(features$detail[categorical]), 1))[1]
  if (!is.na(short)) {
    abort(
      c(
        "{.field {features$name[categorical[short]]}} has too few labels for the model's code {highest[[short]]}.",
        i = "Give {.arg levels} every label, in the order of its code from 0."
      ),
      "argument"
    )
  }
  if (any(is_coded)) {
    features$coded <- categorical[is_coded]
    features$detail[features$coded] <- lapply(highest[is_coded], code_labels)
    note_unlabelled(features$name[features$coded])
  }
  features
}
