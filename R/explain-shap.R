#' SHAP values
#'
#' Divides each prediction among the features: a row's values and the baseline add up to its link, without its offset.
#' Without `background`, the method is exact path-dependent TreeSHAP, as in XGBoost. At a split on a feature that is
#' left out, it averages the two children, weighted by their cover. If neither child has any cover, they get equal
#' weight.
#'
#' The values are summed in fixed point, to about 12 digits of the largest leaf, and so are identical on every device.
#' Their scale is that of `predict(type = "link")`: for two classes, the log odds of the positive one. For several
#' quantiles, it is each one's own link, before a row's quantiles are sorted. A derived predictor is a feature of its
#' own, and a linear term counts towards its column.
#' @param fit A model from [histboost()].
#' @param newdata The rows to explain, in any form that [predict.histboost()] takes.
#' @param interactions Whether to divide each value further. Entries `[i, j, k]` and `[i, k, j]` then each hold half of
#'   the interaction of features `j` and `k`, `[i, j, j]` is what remains of `j`, and the sum over `k` is `j`'s value.
#' @param background Rows to compare with. A feature that is left out then takes its values from each of these in turn,
#'   which gives interventional SHAP values, and the baseline is their mean link. The time grows with their number, so a
#'   sample of 100 is usual.
#' @param centre,query With `centre = "query"`, each value is measured from its mean in the row's query, since only
#'   differences within a query change a ranking. The baseline is then 0. `query` is found as in [hb_rank()].
#' @param sparse Whether to give a `dgCMatrix`, or a list with one for each output. It stores nothing for the features
#'   that no tree uses, has the attribute `baseline`, and cannot be plotted.
#' @inheritParams predict.histboost
#' @returns A matrix of rows by features, or with `interactions` an array of rows by features by features. A model with
#'   several outputs adds a last dimension for them. The attribute `baseline`
#'   is each output's mean link, weighted by cover.
#'
#'   It has the class `hb_shap`, and keeps the rows' values of the features that the trees use, for [plot.hb_shap()].
#'   Indexing it, as in `shap[1:3, ]`, gives plain numbers.
#' @references Lundberg et al. (2020). From local explanations to global understanding with explainable AI for trees.
#'   *Nature Machine Intelligence* 2, 56-67.
#' @examples
#' fit <- histboost(mpg ~ wt + hp + factor(cyl), mtcars, trees = 50)
#' shap <- hb_shap(fit, mtcars)
#' shap
#' all.equal(rowSums(shap) + attr(shap, "baseline"), predict(fit, mtcars))
#' hb_shap(fit, mtcars, interactions = TRUE)[1, , ]
#' @export
hb_shap <- function(
  fit,
  newdata,
  interactions = FALSE,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  ...,
  trees = NULL,
  unseen = "warn",
  background = NULL,
  centre = NULL,
  query = NULL,
  sparse = FALSE
) {
  check_dots_empty(...)
  require_argument(missing(fit), "fit")
  require_argument(missing(newdata), "newdata")
  background <- inner_rows(fit, background)
  newdata <- inner_rows(fit, newdata)
  fit <- check_model(fit, "fit")
  interactions <- check_flag(interactions, "interactions")
  unseen <- check_choice(unseen, "unseen", c("warn", "missing", "error"))
  rounds <- check_count(trees %||% fit$settings$trees, "trees", from = 0L, to = fit$settings$trees)
  check_shap_options(interactions, background, centre, check_flag(sparse, "sparse"), rlang::enquo(query))
  query <- rlang::enquo(query)
  newdata <- collected(newdata, c(model_columns(fit, newdata), quoted_columns(list(query))), "newdata")
  table <- model_table(fit, newdata, "newdata")
  query <- if (!is.null(centre)) shap_queries(fit, newdata, query, table$rows)
  plain <- plain_trees(fit)
  shown <- shown_features(fit$features)
  source <- as_source(table, plain$features, "newdata", unseen)
  where <- choose_device(device, threads, shap_cost(table, fit, interactions), table$home)

  outputs <- output_names(fit$response)
  labels <- c(rep(list(shown$name), 1 + interactions), if (!is.null(outputs)) list(outputs))
  used <- used_features(plain$forest, fit$features, rounds)
  features <- lapply(shown, `[`, used + 1L)
  features$values <- engine(engine_read_columns(source, used, where))
  attributes <- list(
    dim = c(table$rows, lengths(labels)),
    dimnames = c(list(NULL), labels),
    features = features,
    link_name = scale_name(fit),
    class = c("hb_shap", if (length(labels) == 1) "matrix", "array")
  )
  if (is.null(background) && !sparse) {
    shap <- engine(engine_shap(plain$forest, source, rounds, interactions, attributes, outputs, where))
    return(centred_shap(with_linear_shap(shap, fit$features[["linear"]], source, where), query))
  }
  narrow <- if (is.null(background)) {
    narrow_shap(plain, source, rounds, where)
  } else {
    background_shap(plain, source, background_source(fit, plain$features, background, unseen), rounds, where)
  }
  names(attr(narrow, "baseline")) <- outputs
  if (sparse) {
    sparse_shap(centred_shap(narrow, query), shown$name)
  } else {
    centred_shap(whole_shap(narrow, attributes), query)
  }
}

# A linear term is centred on its training mean, so it adds to its column's own value and not to the baseline.
with_linear_shap <- function(shap, linear, source, where) {
  if (is.null(linear)) {
    return(shap)
  }
  width <- ncol(shap)
  is_paired <- has_interactions(shap)
  values <- array(shap, c(nrow(shap), width^(1 + is_paired), ncol(linear$slopes)))
  centred <- centred_columns(linear, source, where)
  linear$columns <- linear$columns * if (is_paired) width + 1 else 1
  replace(shap, TRUE, with_linear_effects(values, seq_len(ncol(values)) - 1, linear, centred))
}

shap_cost <- function(table, model, interactions) {
  splits <- length(model$forest$feature) / 2
  visits <- table$rows * splits * if (interactions) 3 else 1
  job_cost(cpu = visits * 4e-9, gpu = 1e-3 + visits * 2e-11 + splits * 1e-8 + table_entries(table) * 2e-9)
}

# Whether the array still has the shape that hb_shap() gave it. Functions such as t() change it but keep the class.
is_whole_shap <- function(shap) {
  features <- attr(shap, "features")
  !is.null(features) && identical(nrow(features$values), nrow(shap)) && all(features$name %in% colnames(shap))
}

has_interactions <- function(shap) length(dim(shap)) - (length(attr(shap, "baseline")) > 1) == 3

#' @export
print.hb_shap <- function(x, ...) {
  if (!is_whole_shap(x)) {
    return(print(structure(x, class = NULL, features = NULL, link_name = NULL), ...))
  }
  baseline <- attr(x, "baseline")
  writeLines(c(
    paste0(
      cli::pluralize("SHAP {if (has_interactions(x)) 'interactions' else 'values'}: "),
      cli::pluralize("{nrow(x)} row{?s}, {ncol(x)} feature{?s}"),
      if (length(baseline) > 1) paste0(", ", length(baseline), " outputs")
    ),
    paste("Baseline:", toString(trimws(paste(names(baseline), signif(baseline, 4))), width = 100))
  ))
  labels <- shorten(utils::head(colnames(x), 30), 21)
  rows <- seq_len(min(nrow(x), 6))
  columns <- seq_len(min(ncol(x), max(1, sum(cumsum(pmax(nchar(labels), 10) + 1) <= getOption("width") - 5))))
  first <- matrix(
    x[seq_len(nrow(x) * length(columns))],
    nrow(x),
    length(columns),
    dimnames = list(NULL, labels[columns])
  )
  print(first[rows, , drop = FALSE], digits = 4)
  if (length(rows) * length(columns) < length(x)) {
    index <- c(sprintf("%d:%d", 1L, c(length(rows), length(columns))), rep("1", length(dim(x)) - 2))
    writeLines(paste0("Showing [", toString(index), "]. Index it for the rest, or plot() it."))
  }
  invisible(x)
}
