#' An engine for parsnip
#'
#' `boost_tree() |> set_engine("histboost")` works once histboost and parsnip are both loaded, in the modes
#' `"regression"`, `"classification"`, `"quantile regression"` and `"censored regression"`. It takes case weights,
#' missing values, factors as they are, and sparse data. `multi_predict()` predicts at several values of `trees` from
#' one fit, which saves `tune_grid()` from refitting. `extract_fit_engine()` gives the model.
#'
#' The `hb_` functions take a parsnip fit or a fitted workflow in place of a model. A workflow first prepares `newdata`,
#' so features are named, and measured, as its recipe leaves them. [hb_calibrate()] and [hb_refit()] give back what they
#' were given, with the new model inside. `predict(type = "pred_int")` then has the intervals.
#'
#' In censored regression, `"time"` is the median, which is `NA` where a Cox model's curve stays above a half. As
#' parsnip wants, `"linear_pred"` rises with time, unless `increasing = FALSE`. A Cox fit keeps its training rows, so
#' that `multi_predict()` can estimate a baseline hazard for fewer `trees`.
#'
#' | In `boost_tree()` | In [histboost()] | Tuned over |
#' | --- | --- | --- |
#' | `trees` | `trees`; automatic if left out | 200 to 1,000 |
#' | `tree_depth` | `depth` | 2 to 7 |
#' | `learn_rate` | `learning_rate` | 0.005 to 0.05 |
#' | `mtry` | `node_sample`, as a count of columns for each node | 1 to the number of columns |
#' | `min_n` | `min_leaf_weight`, which counts rows only under squared loss | 1 to 10 |
#' | `loss_reduction` | `min_gain` | `1e-10` to 1 |
#' | `sample_size` | `row_sample` | 0.5 to 1 |
#' | `stop_iter` | `patience`; with `trees`, a fifth is held out unless `validation` is given | 3 to 20 |
#'
#' Give any other argument of [histboost()] to `set_engine()`. Of those, `leaves`, `l1`, `l2`, `smoothing`,
#' `split_points`, `column_sample`, `node_sample` and `bins` have ranges for `tune()`. `monotone` refers to the second
#' of two classes unless `positive` says otherwise, while yardstick treats the first as the event. tune 2.0 cannot tune
#' any quantile regression.
#'
#' `threads` and `device` in `set_engine()` also apply to prediction. To predict with others, such as on a machine that
#' has no GPU, pass them to `predict()`.
#'
#' `hb_parsnip_fit()` is what parsnip calls, and is not meant to be called otherwise.
#' @param formula,data,weights,... As in [histboost()].
#' @param mtry The number of columns drawn for each node.
#' @param quantile_levels The quantiles to fit, from `set_mode()`.
#' @returns A model from [histboost()].
#' @name histboost-parsnip
#' @aliases details_boost_tree_histboost
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' spec <- parsnip::boost_tree("regression", trees = 50, mtry = 3) |>
#'   parsnip::set_engine("histboost", l2 = 5)
#' fit <- parsnip::fit(spec, mpg ~ ., mtcars)
#' predict(fit, mtcars[1:3, ])
#' @export
hb_parsnip_fit <- function(formula, data, weights = NULL, mtry = NULL, quantile_levels = NULL, ...) {
  arguments <- list(...)
  if (!is.null(quantile_levels)) {
    if (!is.null(arguments$objective)) {
      abort("The mode {.val quantile regression} sets the objective. Leave out {.arg objective}.", "argument")
    }
    arguments$objective <- hb_objective("quantile", probs = quantile_levels)
  }
  if (!is.null(arguments$patience) && !is.null(arguments$trees)) {
    arguments$validation <- arguments$validation %||% (1 / automatic$folds)
  }
  inputs <- sparse_inputs(formula, data) %||% list(x = formula, y = data)
  if (!is.null(mtry)) {
    arguments[c("column_sample", "node_sample")] <- samples_for_mtry(mtry, arguments, formula, data)
  }
  # do.call() passes values, not names, so histboost() cannot mistake `weights` for a column of the data.
  fit <- do.call(function(...) histboost(inputs$x, inputs$y, ...), c(list(weights = weights), arguments))
  # parsnip keeps only the expressions of engine arguments, whose variables may have changed by the time it predicts.
  for_predict <- drop_nulls(arguments[intersect(names(arguments), c("threads", "device"))])
  rows <- if (family_of(fit$response)$has_hazard) list(data = data, weights = weights)
  structure(fit, predict_arguments = if (length(for_predict) > 0) for_predict, training_rows = rows)
}

# A Cox model's baseline hazard holds only for all its rounds, so fewer need one of their own.
with_fewer_rounds <- function(fit, rounds) {
  rows <- attr(fit, "training_rows")
  if (is.null(rows) || rounds == fit$settings$trees) {
    return(fit)
  }
  fit <- revise_model(fit, forest = first_rounds(fit$forest, rounds), settings = replace(fit$settings, "trees", rounds))
  given <- list(weights = rlang::new_quosure(rows$weights, emptyenv()))
  set <- suppressWarnings(evaluation_rows(fit, rows$data, given, has_weights = FALSE))
  targets <- as_targets(set, fit$response, by_query = FALSE)
  where <- choose_device("cpu", NULL, NULL)
  hazard <- hazard_at(
    targets,
    score_rows(fit, set$source, targets$offset, where),
    fit$settings$objective,
    fit$response,
    where
  )
  revise_model(fit, response = replace(fit$response, "hazard", list(hazard)))
}

samples_for_mtry <- function(mtry, arguments, formula, data) {
  if (!is.null(arguments$node_sample)) {
    abort("{.arg mtry} and {.arg node_sample} set the same thing. Give one.", "argument")
  }
  column_sample <- check_tuning(arguments$column_sample %||% tuning_defaults$column_sample, "column_sample")
  given <- lapply(arguments[intersect(names(arguments), row_argument_names)], rlang::new_quosure, emptyenv())
  width <- suppressWarnings(read_formula(formula, data, given))$table$width
  list(column_sample, min(check_count(mtry, "mtry") / max(round(column_sample * width), 1), 1))
}

# tidymodels passes a sparse matrix as a data frame of sparse vectors, and reading those would make them dense. This
# converts them back, and returns NULL for other data.
sparse_inputs <- function(formula, data) {
  response <- all.vars(formula[[2]])
  if (!identical(formula[[3]], quote(.)) || !sparsevctrs::has_sparse_elements(data)) {
    return(NULL)
  }
  x <- data[!names(data) %in% response]
  if (all(vapply(x, function(column) is.numeric(column) && !is.object(column), NA))) {
    list(x = sparsevctrs::coerce_to_sparse_matrix(x), y = evaluate_expression(formula[[2]], data, environment(formula)))
  }
}

# Each argument's name in parsnip and in histboost, and the dials function that tunes it.
parsnip_arguments <- function() {
  tunable <- drop_nulls(lapply(tuning, `[[`, "parsnip"))
  arguments <- c(
    tunable,
    list(mtry = tuned_by("mtry", main = "mtry"), patience = tuned_by("stop_iter", main = "stop_iter"))
  )
  Map(
    function(how, ours) {
      list(
        parsnip = how$main %||% ours,
        # Arguments of set_engine() are registered only for their tuning ranges. parsnip removes an engine argument
        # that is registered under its real name, so they get a dummy one.
        original = if (is.null(how$main)) paste("engine's", ours) else ours,
        func = drop_nulls(list(pkg = "dials", fun = how$fun, range = if (how$log) log10(how$range) else how$range)),
        has_submodel = ours == "trees"
      )
    },
    arguments,
    names(arguments)
  )
}

register_with_parsnip <- function() {
  # These come first, since parsnip silently drops the arguments that an engine has not listed.
  for (argument in parsnip_arguments()) {
    do.call(parsnip::set_model_arg, c(list("boost_tree", "histboost"), argument))
  }
  as_frame <- function(x, object) as.data.frame(with_all_classes(x, object$lvl))
  as_quantiles <- function(x, object) parsnip::matrix_to_quantile_pred(unname(x), object)
  as_interval <- function(x, object) tibble::tibble(.pred_lower = x[, "lwr"], .pred_upper = x[, "upr"])
  register_mode(
    "regression",
    list(
      numeric = parsnip_prediction("response"),
      pred_int = parsnip_prediction("response", as_interval, interval = "prediction", level = quote(level)),
      raw = parsnip_prediction()
    )
  )
  register_mode(
    "censored regression",
    list(
      time = parsnip_prediction("time"),
      survival = parsnip_prediction("survival", as_parsnip_curves, times = quote(eval_time)),
      linear_pred = parsnip_prediction("link", as_rising_with_time),
      raw = parsnip_prediction()
    )
  )
  register_mode(
    "classification",
    list(class = parsnip_prediction("class"), prob = parsnip_prediction("prob", as_frame), raw = parsnip_prediction())
  )
  register_mode(
    "quantile regression",
    list(quantile = parsnip_prediction("response", as_quantiles), raw = parsnip_prediction()),
    list(quantile_levels = quote(quantile_levels))
  )
}

# The matrix's names are rounded, so predict_parsnip_fit() passes the times on.
as_parsnip_curves <- function(x, object) {
  times <- object$eval_time %||% as.double(colnames(x))
  long <- tibble::tibble(.eval_time = rep(times, nrow(x)), .pred_survival = c(t(x)))
  tibble::tibble(.pred = vctrs::vec_chop(long, sizes = rep(ncol(x), nrow(x))))
}

as_rising_with_time <- function(x, object) {
  if (is.matrix(x)) {
    abort("parsnip has no linear predictor for competing risks. Use {.fn extract_fit_engine}.", "argument")
  }
  if (family_of(object$fit$response)$has_hazard == (object$increasing %||% TRUE)) -x else x
}

parsnip_prediction <- function(type = NULL, post = NULL, ...) {
  arguments <- c(list(object = quote(object$fit), newdata = quote(new_data)), type = type, list(...))
  list(pre = NULL, post = post, func = c(fun = "predict"), args = arguments)
}

# With any interface but the formula's, parsnip would drop each row that has a missing value.
register_mode <- function(mode, predictions, defaults = list()) {
  parsnip::set_model_mode("boost_tree", mode)
  parsnip::set_model_engine("boost_tree", mode, "histboost")
  parsnip::set_dependency("boost_tree", "histboost", "histboost", mode)
  fit <- list(
    interface = "formula",
    protect = c("formula", "data", "weights"),
    func = c(pkg = "histboost", fun = "hb_parsnip_fit"),
    defaults = c(list(verbose = FALSE), defaults)
  )
  parsnip::set_fit("boost_tree", mode, "histboost", fit)
  encoding <- list(
    predictor_indicators = "none",
    compute_intercept = FALSE,
    remove_intercept = FALSE,
    allow_sparse_x = TRUE
  )
  parsnip::set_encoding("boost_tree", mode, "histboost", encoding)
  for (type in names(predictions)) {
    parsnip::set_pred("boost_tree", mode, "histboost", type, predictions[[type]])
  }
}

#' @rawNamespace S3method(predict, "_histboost", predict_parsnip_fit)
predict_parsnip_fit <- function(object, new_data, type = NULL, opts = list(), ..., threads = NULL, device = NULL) {
  given <- drop_nulls(list(threads = threads, device = device))
  arguments <- utils::modifyList(as.list(attr(object$fit, "predict_arguments")), given)
  arguments <- arguments[setdiff(names(arguments), if (identical(type, "raw")) names(opts))]
  for (each in names(object$spec$method$pred)) {
    object$spec$method$pred[[each]]$args[names(arguments)] <- arguments
  }
  # parsnip converts a data frame with any sparse column to a sparse matrix. That fails if the data have a factor or the
  # formula has a computed term, so such columns are made dense first.
  if (is.data.frame(new_data) && (!all(vapply(new_data, is.numeric, NA)) || length(object$fit$recipe$computed) > 0)) {
    is_sparse <- vapply(new_data, sparsevctrs::is_sparse_vector, NA)
    new_data[is_sparse] <- lapply(new_data[is_sparse], c)
  }
  dots <- list(...)
  times <- unique(dots[["eval_time"]])
  object[c("eval_time", "increasing")] <- list(times[is.finite(times) & times >= 0], dots[["increasing"]])
  parsnip::predict.model_fit(object, new_data, type, opts, ...)
}

#' @rawNamespace S3method(parsnip::multi_predict, "_histboost", multi_predict_parsnip_fit)
multi_predict_parsnip_fit <- function(object, new_data, type = NULL, trees = NULL, ...) {
  types <- setdiff(names(object$spec$method$pred), c("raw", "pred_int"))
  type <- check_choice(type %||% types[[1]], "type", types)
  kept <- object$fit$settings$trees
  # After early stopping, any `trees` up to the number requested at fitting is allowed, and uses the kept rounds.
  most <- max(kept, object$fit$arguments$trees)
  trees <- sort(vapply(trees %||% kept, check_count, 0L, name = "trees", from = 0L, to = most))
  by_trees <- lapply(trees, function(rounds) {
    object$spec$method$pred[[type]]$args$trees <- min(rounds, kept)
    object$fit <- with_fewer_rounds(object$fit, min(rounds, kept))
    predicted <- stats::predict(object, new_data, type = type, ...)
    tibble::add_column(
      if (type == "survival") vctrs::vec_rbind(!!!predicted$.pred) else predicted,
      trees = rounds,
      .before = 1
    )
  })
  rows <- nrow(new_data)
  row <- rep(rep(seq_len(rows), each = nrow(by_trees[[1]]) %/% max(rows, 1)), length(trees))
  tibble::tibble(.pred = vctrs::vec_chop(vctrs::vec_rbind(!!!by_trees), indices = unname(split(seq_along(row), row))))
}
