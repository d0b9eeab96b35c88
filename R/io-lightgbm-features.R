# A LightGBM model's features, with the labels of its categories.

# The `features`, and the `nodes` with sets of their levels.
lightgbm_features <- function(text, nodes, levels) {
  width <- lightgbm_numbers(text$header, "max_feature_idx", 1) + 1
  names <- lightgbm_words(text$header, "feature_names")
  seen <- lightgbm_words(text$header, "feature_infos")
  is_split <- !is.na(nodes$left)
  # A numeric feature shows its range in brackets, a categorical one its codes, and a constant one neither.
  categorical <- sort(union(grep("^-?[0-9]", seen), declared_categorical(text$parameters, names)))
  require_intact(
    c(
      lengths(list(names, seen)) == width,
      !anyDuplicated(names),
      nodes$feature[is_split] %in% seq_len(width),
      nodes$missing[is_split & !nodes$by_set] %in% 0:2,
      (nodes$feature %in% categorical == nodes$by_set)[is_split]
    ),
    "features"
  )
  is_named <- !identical(names, paste0("Column_", seq_len(width) - 1))
  features <- list(
    name = if (is_named) names else paste0("V", seq_len(width)),
    named = is_named,
    kind = replace(rep("number", width), categorical, "factor"),
    detail = vector("list", width)
  )
  codes <- replace(vector("list", width), categorical, pandas_codes(text$pandas, length(categorical)))
  codes[given_places(levels, features)] <- lapply(levels, as_named_codes)
  read <- list(features = with_zero_rule(features, nodes), nodes = nodes)
  for (j in categorical) {
    read <- with_categories(read, j, codes[[j]])
  }
  coded <- read$features$coded
  note_unlabelled(features$name[coded])
  from_one <- coded[!grepl("(^|:)0(:|$)", seen[coded])]
  read$features$needs_codes <- if (length(from_one) > 0) from_one
  read
}

# The parameter has indices from 0, or "name:" and names.
declared_categorical <- function(parameters, names) {
  declared <- parameters["categorical_feature"]
  items <- if (!is.na(declared)) strsplit(sub("^name:", "", declared), ",", fixed = TRUE)[[1]]
  found <- match(items, if (isTRUE(startsWith(declared, "name:"))) names else as.character(seq_along(names) - 1))
  found[!is.na(found)]
}

# pandas lists the labels of every column of categories, though LightGBM may have taken some for numbers. The lists then
# cannot be told apart.
pandas_codes <- function(line, count) {
  labels <- if (length(line) == 1) {
    tryCatch(jsonlite::parse_json(line), error = function(e) require_intact(FALSE, "labels"))
  }
  if (length(labels) == count) lapply(labels, function(own) as_named_codes(unlist(own))) else list(NULL)
}

as_named_codes <- function(levels) {
  if (is.numeric(levels) && !is.null(names(levels))) {
    stats::setNames(as.double(levels), as_utf8(names(levels)))
  } else {
    stats::setNames(seq_along(levels) - 1, id_texts(levels))
  }
}

with_categories <- function(read, j, codes) {
  on_feature <- which(read$nodes$by_set & read$nodes$feature == j)
  used <- unlist(read$nodes$set[on_feature])
  if (is.null(codes)) {
    read$features$coded <- c(read$features$coded, j)
    read$features$detail[[j]] <- code_labels(max(used, 0))
    return(read)
  }
  if (!all(used %in% codes)) {
    abort(
      c(
        "{.field {read$features$name[[j]]}} has no label for the model's code {setdiff(used, codes)[[1]]}.",
        i = "Give {.arg levels} every code, named by its label."
      ),
      "argument"
    )
  }
  read$features$detail[[j]] <- names(codes)
  read$nodes$set[on_feature] <- lapply(read$nodes$set[on_feature], function(set) which(codes %in% set) - 1)
  read
}

# `zero_as_missing` holds for all of a model's numeric features. Where a split has nothing missing, it sends both alike.
with_zero_rule <- function(features, nodes) {
  if (!1 %in% nodes$missing) {
    return(features)
  }
  if (2 %in% nodes$missing) {
    abort_lightgbm(
      "Only some of its trees take zero for missing.",
      "Train all rounds with the same {.code zero_as_missing}."
    )
  }
  c(features, list(zero_is_missing = TRUE))
}
