#' Write a model for XGBoost or a search engine
#'
#' `"model"` writes JSON that XGBoost 1.7 to 3.x can load in any language, with the same predictions. `"dump"` writes
#' the trees as the ranking plugins of Elasticsearch and OpenSearch read them, under the type `model/xgboost+json`.
#'
#' @section Using the exported model:
#' * Give the columns in the model's order, with dates and times as R's numbers.
#' * In Python, XGBoost 3.1 and later match a data frame's categories to the model's by label. Give each factor or
#'   character column as a categorical column of strings, even if its labels look like numbers. XGBoost refuses a label
#'   that the model lacks, and 3.1 and 3.2 cannot match labels from pandas that are not ASCII.
#' * Everywhere else XGBoost reads codes: the label's position in this function's result, counted from 0. In R, use
#'   `factor(column, levels = codes$name)`, because a factor with other levels is silently misread. R's xgboost 3.1 and
#'   3.2 refuse a bare data frame if the model has labels, so wrap it in `xgb.DMatrix()`, or use `labels = FALSE`.
#' * XGBoost's Python package refuses `[`, `]` and `<` in a column's name. They become `(`, `)` and `lt`, with a
#'   warning. [hb_read_xgboost()] restores the names, and a dump keeps them.
#' * XGBoost treats an entry that a sparse matrix does not store as missing. Missing values follow the same branch as
#'   zero unless the column had `NA` in training. If it did, give XGBoost dense data.
#' * The intercept is part of the first round's leaves, so an offset is just XGBoost's `base_margin`.
#' * A dump predicts on the link scale. It cannot hold a split on an unordered factor or several outputs, so such models
#'   are refused. Its features have the model's names, or `f0`, `f1`, ... if there are none.
#' * Plugins do not all follow a dump's branch for missing values. Some read an absent feature as 0, and OpenSearch LTR
#'   3.2 to 3.7 sends it right at every split. A warning names the features for which that would change a score. To be
#'   safe, make each feature's query give every document a value, in logging as in ranking.
#'
#' @section What cannot be expressed:
#' The file cannot hold an offset, a computed term, an ordinal model's thresholds or the sorting of quantiles, and each
#' gives a warning. Nor does it hold prediction intervals or survival curves. A quantile model needs XGBoost 2.0.
#'
#' XGBoost compares values in single precision, so a value that equals a threshold to about seven digits may take the
#' other branch. A warning names each column whose thresholds need more digits. Present-day times, for example, are
#' rounded to multiples of 128 seconds. Subtract an origin from such a column, and refit.
#' @inheritSection hb_write_svmlight Existing files
#' @param fit A model from [histboost()].
#' @param file A path, best ending in `.json`.
#' @param format `"model"` or `"dump"`.
#' @param labels Whether to write the factors' labels where XGBoost recodes by them. With `FALSE`, XGBoost reads every
#'   categorical column by its codes.
#' @param least_score For a dump: if any row could score below this, all scores are raised by the same amount so that
#'   none can. That changes no ranking. Lucene refuses a negative score, so use 0 for a search engine.
#' @returns The level codes, invisibly: a named list with the labels of each factor, in the order of their codes from 0.
#' @seealso [hb_read_xgboost()]
#' @examples
#' fit <- histboost(Sepal.Length ~ ., iris, trees = 20)
#' file <- tempfile(fileext = ".json")
#' codes <- hb_write_xgboost(fit, file)
#' codes
#' all.equal(predict(hb_read_xgboost(file), iris), predict(fit, iris), tolerance = 1e-6)
#' @export
hb_write_xgboost <- function(fit, file, format = "model", labels = TRUE, least_score = NULL) {
  require_argument(missing(fit), "fit")
  require_argument(missing(file), "file")
  fit <- exported_model(fit)
  format <- check_choice(format, "format", c("model", "dump"))
  labels <- check_flag(labels, "labels")
  if (is_string(file) && endsWith(file, ".ubj")) {
    abort("XGBoost would take a {.arg file} that ends in {.file .ubj} for UBJSON. End it in {.file .json}.", "file")
  }
  fit[c("features", "forest")] <- plain_trees(fit)
  require_xgboost_can_hold(fit)
  if (!is.null(least_score)) {
    fit$forest <- with_least_score(fit$forest, check_least_score(least_score, format))
  }
  nodes <- nodes_for_xgboost(fit$forest, fit$features$coded)
  text <- if (format == "model") model_json(fit, nodes, labels) else dump_json(fit, nodes)
  warn_not_exported(fit)
  if (format == "model") {
    warn_renamed(fit$features$name)
  } else {
    warn_of_plugins(fit)
  }
  write_lines(text, file)
  invisible(stats::setNames(fit$features$detail, fit$features$name)[has_labels(fit$features)])
}

require_xgboost_can_hold <- function(fit) {
  if (has_derived(fit)) {
    abort(
      c(
        "XGBoost cannot compute the derived predictor {.val {fit$features$derived[[1]]$name}}.",
        i = "Refit with {.code derive = NULL}."
      ),
      "export"
    )
  }
  lacking <- if (isTRUE(fit$features$zero_is_missing)) {
    "say that zero is missing, as it is in this model"
  } else if (!is.null(fit$features[["linear"]])) {
    "hold the terms of {.arg linear}"
  } else if (is.null(family_of(fit$response)$xgboost)) {
    "hold a {.val {fit$response$objective}} model"
  } else if (length(fit$response$causes) > 1) {
    "hold competing risks"
  }
  if (!is.null(lacking)) {
    abort(c(paste0("XGBoost's files cannot ", lacking, "."), i = "Use {.fn hb_save}."), "export")
  }
}

has_labels <- function(features) {
  features$kind %in% c("factor", "ordered") & !seq_along(features$kind) %in% features$coded
}

warn_renamed <- function(names) {
  written <- names_for_xgboost(names)
  changed <- written != names
  if (any(changed)) {
    warn(
      c(
        "XGBoost does not allow square brackets or a less-than sign in the name of a feature.",
        i = "The file has {.val {written[changed]}} for {.val {names[changed]}}. Rename the data's columns to match."
      ),
      "export"
    )
  }
}

warn_not_exported <- function(fit) {
  forest <- fit$forest
  splits <- which(forest$feature >= 0)
  feature <- forest$feature[splits] + 1
  too_fine <- fit$features$name[unique(feature[which(is_too_fine(forest$threshold[splits], feature))])]
  if (length(too_fine) > 0) {
    warn(
      c(
        "Single precision cannot hold some thresholds of {.field {too_fine}}, so rows near them may go the other way.",
        i = "Subtract an origin from such a column or rescale it, and refit."
      ),
      "precision"
    )
  }
  if (fit$has_offset) {
    warn(c("The file has no place for the model's offset.", i = "Give it to XGBoost as {.arg base_margin}."), "export")
  }
  of_objective <- family_of(fit$response)$xgboost$warning
  if (!is.null(of_objective)) {
    warn(of_objective, "export")
  }
  if (length(fit$response$probs) > 1) {
    warn("XGBoost may not sort each row's quantiles, so they may cross. Sort them after predicting.", "export")
  }
  computed <- names(fit$recipe$computed)
  if (length(computed) > 0) {
    warn(
      c(
        "The file has no place for the formula's {cli::qty(computed)}term{?s} {.code {computed}}.",
        i = "Compute each as a column, and pass them in the order of the formula."
      ),
      "export"
    )
  }
}

# The nodes in XGBoost's terms. `id` and `left` count from 0 within each tree.
nodes_for_xgboost <- function(forest, coded) {
  is_leaf <- forest$feature < 0
  levels <- forest$levels[replace(forest$feature + 1L, is_leaf, NA)]
  by_set <- !is_leaf & levels >= 0
  missing_left <- forest$missing_left != 0
  # XGBoost sends the listed categories right and all others left. So the child that takes unseen levels must be left.
  sets <- engine(engine_left_levels(forest))
  flips <- by_set & missing_left
  by_code <- (forest$feature + 1L) %in% coded
  flips[by_code] <- vapply(sets[by_code], max, 0, -1) == levels[by_code] - 1
  sets[flips] <- Map(function(set, n) setdiff(seq_len(n) - 1L, set), sets[flips], levels[flips])
  swaps <- by_set & !flips
  left <- replace(forest$left + 1L, is_leaf, NA)
  nodes <- level_order(forest$root + 1L, left + swaps, left + !swaps)
  from <- nodes$node
  first <- which(nodes$depth == 0)[nodes$tree]
  intercept <- ifelse(duplicated(forest$output), 0, forest$baseline[forest$output + 1])[nodes$tree]
  value <- as_single(forest$value[from] + intercept)
  if (!all(is.finite(value))) {
    abort(c("The model's values are too large for single precision.", i = "Rescale the response and refit."), "export")
  }
  c(
    nodes,
    list(
      id = seq_along(from) - first,
      left_id = nodes$left - first,
      feature = forest$feature[from],
      threshold = narrowed(forest$threshold[from]),
      missing_left = xor(missing_left, swaps)[from],
      by_set = by_set[from],
      set = sets[from],
      value = value,
      cover = pmin(forest$cover[from], largest_single),
      gain = pmin(forest$gain[from], largest_single)
    )
  )
}

# XGBoost reads a number without an exponent or point as an integer, and refuses it where it wants a single.
single_texts <- function(values) sprintf("%.8E", as_single(replace(values, is.na(values), 0)))

# jsonlite escapes a slash after "<", and XGBoost's parser does not know that escape.
to_json <- function(value, ...) {
  gsub("<\\/", "</", jsonlite::toJSON(value, auto_unbox = TRUE, digits = NA, ...), fixed = TRUE)
}

model_json <- function(fit, nodes, labels) {
  features <- fit$features
  outputs <- fit$response$outputs
  is_softmax <- engine_link(fit$response$objective) == "softmax"
  booster <- list(
    gbtree_model_param = list(num_parallel_tree = "1", num_trees = whole_number(length(fit$forest$root))),
    iteration_indptr = I(seq.int(0L, length(fit$forest$root), by = outputs)),
    tree_info = I(fit$forest$output),
    trees = structure(paste0("[", paste(trees_json(nodes, length(features$name)), collapse = ","), "]"), class = "json")
  )
  if (labels && any(has_labels(features))) {
    booster$cats <- cats_for_xgboost(replace(features$detail, !has_labels(features), list(NULL)))
  }
  is_categorical <- features$kind == "factor" | seq_along(features$kind) %in% features$coded
  learner <- list(
    attributes = list(histboost = as.character(to_json(notes_for_xgboost(fit)))),
    feature_names = I(if (features$named) names_for_xgboost(features$name) else character()),
    feature_types = I(ifelse(is_categorical, "c", "float")),
    gradient_booster = list(model = booster, name = "gbtree"),
    learner_model_param = list(
      base_score = single_texts(base_score_link(fit$response$objective)$linkinv(0)),
      boost_from_average = "0",
      num_class = whole_number(if (is_softmax) outputs else 0),
      num_feature = whole_number(length(features$name)),
      num_target = whole_number(if (is_softmax) 1 else outputs)
    ),
    objective = objective_for_xgboost(fit)
  )
  to_json(list(learner = learner, version = c(2L, 0L, 0L)), json_verbatim = TRUE)
}

# Labels are repeated here, because XGBoost before 3.1 keeps attributes but drops `cats` when it saves a model again.
notes_for_xgboost <- function(fit) {
  features <- fit$features
  note <- function(j) {
    detail <- features$detail[[j]]
    c(list(index = j - 1L, kind = features$kind[[j]]), if (!is.null(detail)) list(detail = I(detail)))
  }
  noted <- setdiff(which(features$kind != "number" | lengths(features$detail) > 0), features$coded)
  c(
    list(features = lapply(noted, note)),
    if (any(names_for_xgboost(features$name) != features$name)) list(feature_names = I(features$name)),
    fit$response[intersect(c("classes", "positive", "ordered", "names"), names(fit$response))]
  )
}

trees_json <- function(nodes, width) {
  tree <- factor(nodes$tree)
  is_leaf <- is.na(nodes$left)
  array <- function(texts, of = TRUE) {
    paste0("[", vapply(split(texts[of], tree[of]), paste, "", collapse = ","), "]")
  }
  parent <- rep(.Machine$integer.max, length(tree))
  parent[c(nodes$left[!is_leaf], nodes$left[!is_leaf] + 1L)] <- nodes$id[!is_leaf]
  sizes <- lengths(nodes$set)
  codes <- replace(character(length(tree)), sizes > 0, vapply(nodes$set[sizes > 0], paste, "", collapse = ","))
  fields <- list(
    base_weights = array(single_texts(nodes$value)),
    categories = array(codes, sizes > 0),
    categories_nodes = array(nodes$id, nodes$by_set),
    categories_segments = array(stats::ave(sizes, tree, FUN = cumsum) - sizes, nodes$by_set),
    categories_sizes = array(sizes, nodes$by_set),
    default_left = array(as.integer(nodes$missing_left)),
    id = seq_len(nlevels(tree)) - 1L,
    left_children = array(replace(nodes$left_id, is_leaf, -1L)),
    loss_changes = array(single_texts(replace(nodes$gain, is_leaf, 0))),
    parents = array(parent),
    right_children = array(replace(nodes$left_id + 1L, is_leaf, -1L)),
    split_conditions = array(single_texts(ifelse(is_leaf, nodes$value, nodes$threshold))),
    split_indices = array(pmax(nodes$feature, 0L)),
    split_type = array(as.integer(nodes$by_set)),
    sum_hessian = array(single_texts(nodes$cover)),
    tree_param = sprintf(
      '{"num_deleted":"0","num_feature":"%d","num_nodes":"%d","size_leaf_vector":"1"}',
      width,
      tabulate(tree)
    )
  )
  members <- Map(paste0, '"', names(fields), '":', fields)
  paste0("{", do.call(paste, c(unname(members), sep = ",")), "}")
}
