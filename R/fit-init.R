# The variant of a fit that adds rounds to the model `init`. See fit-variants.R.

# `trees` counts the rounds to add, so it is not inherited. An imported model has no tuning arguments.
#' @export
inherited_settings.hb_continued <- function(request) {
  init <- check_model(request$init, "init")
  names <- if (is_imported(init)) "objective" else setdiff(intersect(names(tuning), names(init$settings)), "trees")
  replace(init$settings[names], lasting_settings, lapply(lasting_settings, setting_of, model = init))
}

# These decide what the model consists of, so later rounds cannot change them.
lasting_settings <- c("vector_leaves", "bags", "derive", "factor_splits", "linear")

setting_of <- function(name, model) model$settings[[name]] %||% default_settings[[name]]

# A term such as poly(x, 2), or a response such as scale(y), keeps the constants that the first fit found.
#' @export
read_formula_rows.hb_continued <- function(request) {
  set <- NextMethod()
  recipe <- request$init$recipe
  data <- request$inputs$data
  if (!is.null(recipe) && !is.null(data)) {
    check_same_names(set$recipe$terms, recipe$terms)
    set$recipe[c("terms", "computed")] <- recipe[c("terms", "computed")]
    set$table <- recipe_table(set$recipe, as_columns(data, "data"), "data")
    written <- recipe$response$written$expression
    if (!is.null(written) && identical(written, set$recipe$response$written$expression)) {
      set$recipe$response <- recipe$response
      set$y <- evaluate_kept(recipe$response, as_columns(data, "data"), "data")
    }
  }
  set
}

#' @export
read_response.hb_continued <- function(request, set) {
  check_same_task(request$init, request$settings$objective, request$positive)
  check_same_data(request$init, set)
  for (name in lasting_settings) {
    if (!identical(request$settings[[name]], setting_of(name, request$init))) {
      abort_unlike_init("It has {.code {name} = {describe_setting(setting_of(name, request$init))}}.")
    }
  }
  response <- without_calibration(request$init$response)
  response$strata <- if (!is.null(response$strata)) union(response$strata, set[["strata"]])
  response
}

#' @export
choose_features.hb_continued <- function(request, table) {
  features <- columns_only(request$init$features)
  if (!is.null(features$unstored) && table$form == "sparse") {
    abort_unlike_init("It is from XGBoost, and takes a sparse matrix's zeros for missing. Give it dense data.")
  }
  picks <- match_columns(table, features, request$inputs$name)
  labels <- lapply(seq_along(picks), function(j) {
    column <- if (table$form == "columns" && features$kind[[j]] == "factor") table$values[[picks[[j]]]]
    if (!is.null(column) && column_kind(column) == "factor") used_labels(as_values(column, ""), table$kept)
  })
  with_new_labels(features, do.call(Map, c(list(c), gather(request$cluster, labels))))
}

#' @export
continued_features.hb_continued <- function(request, found) {
  features <- columns_only(request$init$features)
  has_set <- features$kind == "factor"
  are_alike <- identical(found[c("name", "kind")], features[c("name", "kind")]) &&
    identical(found$detail[!has_set], features$detail[!has_set])
  if (are_alike) with_new_labels(features, found$detail) else found
}

# update() refits a continued model with its final settings, so it needs no record of what was fixed.
#' @export
complete_problem.hb_continued <- function(problem, validation) {
  completed <- NextMethod()
  if (is.null(problem$position) != is.null(problem$init$position_bias)) {
    abort_unlike_init(if (is.null(problem$position)) "It has a {.arg position}." else "It has no {.arg position}.")
  }
  completed$init <- with_levels_of(problem$init, problem$binned$features)
  completed$start <- run_of_model(completed$init)
  completed$arguments[c("fixed", "trees")] <- list(NULL)
  completed
}

# The engine starts from the margins that the model gives each row.
#' @export
engine_inputs.hb_continued <- function(problem, plan, watch) {
  inputs <- NextMethod()
  margins <- function(source, targets) {
    forest_margins(problem, problem$start$forest, source, targets[names(targets) != "left_out"], by_bag = TRUE)
  }
  inputs$targets$starts <- margins(problem$binned$source, inputs$targets)
  if (!is.null(watch$source)) {
    inputs$watched$targets$starts <- margins(inputs$watched$source, inputs$watched$targets)
  }
  inputs
}

#' @export
choose_linear.hb_continued <- function(problem, split) problem$init$features[["linear"]]

#' @export
choose_derived.hb_continued <- function(problem, kinds, split, deadline) nothing_derived

# The model keeps its derived predictors. On the rows that they were learnt from, learning them again gives those rows
# the values that they had. Other data may include some of those rows, whose own responses would then mislead the new
# trees. So these do not see the predictors that were learnt from responses.
#' @export
derived_problem.hb_continued <- function(problem, settings, chosen, split) {
  stored <- problem$init$features$derived
  if (is.null(stored)) {
    return(problem)
  }
  require_inputs(problem, stored)
  again <- learn_derived(problem, stored, split)
  if (identical(without_values(again), stored)) {
    return(widen_problem(problem, again))
  }
  unseen <- rep(NA_real_, own_count(problem$binned))
  hide <- function(predictor) if (uses_responses(predictor)) c(predictor, list(values = unseen)) else predictor
  widen_problem(problem, stored, in_bins = lapply(stored, hide))
}

check_same_task <- function(init, objective, positive) {
  response <- init$response
  if (!identical(objective_name(objective), response$objective)) {
    abort_unlike_init("Its objective is {.val {response$objective}}.")
  }
  fixed <- names(Filter(function(option) option$fixed, family_of(response)$options))
  if (!identical(objective_options(objective)[fixed], objective_options(init$settings$objective)[fixed])) {
    abort_unlike_init("Its objective has other options.")
  }
  if (!is.null(positive) && !identical(find_positive(positive, response$classes), response$positive)) {
    abort_unlike_init("It has another {.arg positive}.")
  }
}

check_same_data <- function(init, set) {
  if (init$has_offset == is.null(set$offset)) {
    abort_unlike_init(if (init$has_offset) "It has an offset." else "It has no offset.")
  }
  if (is.null(set$recipe) && length(init$recipe$computed) > 0) {
    abort_unlike_init("Its formula computes {.code {names(init$recipe$computed)[1]}}.")
  }
  if (!is.null(set$features)) {
    if (!identical(set$features, with_new_labels(columns_only(init$features), set$features$detail))) {
      abort_unlike_init("Its columns or levels differ from those of {.arg x}.")
    }
  } else if (init$features$named && !is.null(set$table$names)) {
    # Matching the columns later finds any that the data lack.
    check_same_names(union(set$table$names, init$features$name), init$features$name)
  }
}

check_same_names <- function(names, fitted) {
  added <- setdiff(names, fitted)
  if (length(added) > 0) {
    abort_unlike_init("It lacks the predictor {.field {added[1]}}.")
  }
  dropped <- setdiff(fitted, names)
  if (length(dropped) > 0) abort_unlike_init("It also has the predictor {.field {dropped[1]}}.")
}

abort_unlike_init <- function(difference) {
  abort(
    c(
      "{.arg init} must be continued as it was fitted.",
      x = difference,
      i = "Change the call, or leave out {.arg init}."
    ),
    "init",
    .envir = parent.frame()
  )
}
