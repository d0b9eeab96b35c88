#' Read a LightGBM model
#'
#' Reads the text that LightGBM 3 or 4 saves. LightGBM need not be installed. The result predicts as LightGBM does, and
#' can be explained, compared, exported and continued with `init` like any model from [histboost()].
#'
#' @section Categories:
#' A model that was trained from pandas has its labels, and factors are matched by them. Otherwise the file has only
#' codes, and you get a message. Pass the codes as numbers, as in training, or give `levels`. A factor is taken as codes
#' from 0 only if training saw the code 0, since [data.matrix()] counts from 1.
#'
#' @section What differs:
#' * Classes are named `0`, `1`, ....
#' * The first round holds the intercept. An `init_score` is an `offset`.
#' * `"fair"` and `"mape"` become `"absolute"`, and an objective of your own `"squared"`. The predictions are the same,
#'   but further training uses the new loss.
#' * A `sigmoid` other than 1, and a random forest's averaging, are multiplied into the leaves.
#' * In [hb_trees()], `cover` is the number of rows, as in LightGBM's own SHAP values.
#' * The file keeps spaces in a column's name as underscores.
#' * `settings` has only the `objective`, `trees` and the deepest tree's `depth`.
#'
#' Linear trees, `reg_sqrt`, `"multiclassova"` and `"cross_entropy_lambda"` are refused.
#' @param file A path, plain or compressed.
#' @param levels A named list with an element for each categorical feature: its labels in the order of their codes from
#'   0, or its codes named by their labels, as in the `rules` of `lightgbm::lgb.convert_with_rules()`.
#' @returns A model of class `histboost`.
#' @examplesIf requireNamespace("lightgbm", quietly = TRUE)
#' x <- as.matrix(mtcars[-1])
#' settings <- list(objective = "regression", min_data_in_leaf = 3, num_threads = 1)
#' booster <- lightgbm::lgb.train(settings, lightgbm::lgb.Dataset(x, label = mtcars$mpg), 10, verbose = -1)
#' file <- tempfile()
#' lightgbm::lgb.save(booster, file)
#' all.equal(predict(hb_read_lightgbm(file), x), unname(predict(booster, x)))
#' @export
hb_read_lightgbm <- function(file, levels = NULL) {
  require_argument(missing(file), "file")
  text <- lightgbm_text(file)
  outputs <- lightgbm_numbers(text$header, "num_tree_per_iteration", 1)
  rounds <- length(text$trees) / outputs
  require_intact(outputs >= 1 && outputs == trunc(outputs) && rounds == trunc(rounds), "numbers of trees")
  objective <- lightgbm_objective(text, outputs)
  nodes <- joined_nodes(lapply(text$trees, lightgbm_tree))
  require_intact(!is.null(nodes), "trees' children")
  nodes$value <- nodes$value * objective$slope / if ("average_output" %in% names(text$header)) rounds else 1
  read <- lightgbm_features(text, nodes, levels)
  place <- seq_along(text$trees) - 1L
  trees <- list(round = place %/% as.integer(outputs), output = place %% as.integer(outputs))
  model <- new_model(
    origin = "lightgbm",
    settings = list(objective = objective$ours, trees = as.integer(rounds), depth = max(nodes$depth)),
    device = "LightGBM",
    history = new_history(),
    features = read$features,
    response = imported_response(objective$ours, as.integer(outputs), rounds, NULL),
    forest = imported_forest(read$nodes, trees, level_counts(read$features), numeric(outputs))
  )
  check_model(model, "file")
}

abort_lightgbm <- function(cause, remedy = "Save it again with {.code lgb.save()} or {.code save_model()}.") {
  abort(
    c("{.arg file} is not a LightGBM model that histboost can read.", x = cause, i = remedy),
    "file",
    .envir = parent.frame()
  )
}

require_intact <- function(holds, part) {
  if (!isTRUE(all(holds))) abort_lightgbm(paste("Its", part, "are absent or damaged."))
}

# The `header`, each of the `trees` and the `parameters` as named texts, and the line of `pandas` categories.
lightgbm_text <- function(file) {
  check_file(file)
  bytes <- read_bytes(file)
  refuse_other_format(bytes, "lightgbm")
  lines <- trimws(as_lines(bytes, file))
  lines <- lines[nzchar(lines)]
  end <- match("end of trees", lines)
  if (!identical(lines[1], "tree") || is.na(end)) {
    abort_lightgbm(if (identical(lines[1], "tree")) "It is cut short." else "It does not start with {.val tree}.")
  }
  body <- lines[seq_len(end - 1)]
  sections <- unname(split(
    stats::setNames(sub("^[^=]*=?", "", body), sub("=.*", "", body)),
    cumsum(startsWith(body, "Tree="))
  ))
  if (length(sections) == 1) {
    abort_lightgbm("It has no trees.", "Train it for a round or more.")
  }
  if ("tree_sizes" %in% names(sections[[1]])) {
    lightgbm_numbers(sections[[1]], "tree_sizes", length(sections) - 1)
  }
  rest <- lines[-seq_len(end)]
  parameters <- grep("^\\[\\w+: .*\\]$", rest, value = TRUE)
  list(
    header = sections[[1]],
    trees = sections[-1],
    parameters = stats::setNames(sub("^[^ ]* (.*).$", "\\1", parameters), sub("^.(\\w+).*", "\\1", parameters)),
    pandas = sub("^[^:]*:", "", grep("^pandas_categorical:", rest, value = TRUE))
  )
}

lightgbm_words <- function(section, key) {
  if (key %in% names(section)) strsplit(section[[key]], " +")[[1]] else character()
}

lightgbm_numbers <- function(section, key, count) {
  values <- engine_parse_numbers(lightgbm_words(section, key))
  require_intact(length(values) == count && !anyNA(values), paste("values of", key))
  values
}

# `ours`, and the `slope` that turns LightGBM's raw score into its link.
lightgbm_objective <- function(text, outputs) {
  words <- lightgbm_words(text$header, "objective")
  name <- c(words, "custom")[[1]]
  ours <- family_names(function(family) name %in% family$lightgbm$names)
  if (length(ours) == 0 || "sqrt" %in% words) {
    abort_lightgbm("Its objective {.val {paste(words, collapse = ' ')}} has no equivalent in histboost.", NULL)
  }
  family <- families[[ours]]
  require_intact(outputs == 1 || family$several_outputs, "numbers of trees")
  keys <- family$lightgbm$options
  options <- lapply(keys, function(key) lightgbm_numbers(text$parameters, key, 1))
  slope <- engine_parse_numbers(c(sub("sigmoid:", "", grep("^sigmoid:", words, value = TRUE)), "1"))[[1]]
  require_intact(is.finite(slope), "objective's options")
  list(ours = check_objective(new_objective(ours, options), "objective"), slope = slope)
}

# A tree's splits and then its leaves. The file numbers splits from 0, and leaves from -1 downwards.
lightgbm_tree <- function(tree) {
  if (identical(unname(tree["is_linear"]), "1")) {
    abort_lightgbm("Its leaves hold linear models.", "Train it with {.code linear_tree = FALSE}.")
  }
  leaves <- lightgbm_numbers(tree, "num_leaves", 1)
  values <- lightgbm_numbers(tree, "leaf_value", leaves)
  require_intact(leaves >= 1 & is.finite(values), "leaves")
  of_splits <- function(key) c(lightgbm_numbers(tree, key, leaves - 1), rep(NA, leaves))
  child <- function(key) {
    stored <- of_splits(key)
    require_intact(is.na(stored) | stored %in% seq(-leaves, max(leaves - 2, 0)), "trees' children")
    ifelse(stored < 0, leaves - 1 - stored, stored + 1)
  }
  # The bits are: on categories, missing values go left, and two for what is missing: nothing, zero or NaN.
  type <- of_splits("decision_type")
  by_set <- (type %% 2) %in% 1
  threshold <- of_splits("threshold")
  counts <- if (leaves > 1) {
    c(lightgbm_numbers(tree, "internal_count", leaves - 1), lightgbm_numbers(tree, "leaf_count", leaves))
  }
  list(
    left = as.double(child("left_child")),
    right = child("right_child"),
    feature = of_splits("split_feature") + 1,
    by_set = by_set,
    set = replace(vector("list", length(type)), by_set, lightgbm_sets(tree, threshold[by_set])),
    threshold = strict_threshold(threshold),
    missing = ifelse(by_set, NA, type %/% 4),
    # Where nothing is missing, NaN is read as 0.
    missing_left = !by_set & ifelse(type %/% 4 == 0, threshold >= 0, type %/% 2 %% 2 == 1),
    value = c(numeric(leaves - 1), values),
    cover = counts %||% 1,
    gain = as.double(of_splits("split_gain"))
  )
}

# LightGBM sends a row left if it is at most the threshold, after it has made the numbers that are nearly zero 0.
strict_threshold <- function(threshold) {
  is_zero <- abs(threshold) <= largest_zero
  ifelse(is_zero & threshold < 0, -largest_zero, engine_next_up(ifelse(is_zero, largest_zero, threshold)))
}

# The codes in each of these bitmaps, whose words have 32 bits.
lightgbm_sets <- function(tree, numbers) {
  if (length(numbers) == 0) {
    return(list())
  }
  ends <- lightgbm_numbers(tree, "cat_boundaries", lightgbm_numbers(tree, "num_cat", 1) + 1)
  words <- lightgbm_numbers(tree, "cat_threshold", max(ends))
  require_intact(
    c(ends[1] == 0, !is.unsorted(ends), numbers %in% (seq_along(ends[-1]) - 1), !anyDuplicated(numbers)),
    "categories"
  )
  lapply(numbers + 1, function(k) {
    own <- words[ends[[k]] + seq_len(ends[[k + 1]] - ends[[k]])]
    which(rep(own, each = 32) %/% 2^(0:31) %% 2 == 1) - 1
  })
}
