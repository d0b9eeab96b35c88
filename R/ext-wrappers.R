# The package's functions take a parsnip fit or a workflow in place of the model that it holds. See model-wrapped.R.

#' @export
inner_model.model_fit <- function(fit) fit$fit

# The model is no longer that of its training rows.
#' @export
with_inner_model.model_fit <- function(fit, model) {
  replace(fit, "fit", list(structure(model, training_rows = NULL)))
}

# From fit_xy(), the model's response has a name that the rows lack.
#' @export
inner_rows.model_fit <- function(fit, newdata) {
  name <- fit$preproc$y_var
  if (is.data.frame(newdata) && length(name) == 1 && name %in% names(newdata)) {
    newdata[["..y"]] <- newdata[[name]]
  }
  newdata
}

#' @export
inner_model.workflow <- function(fit) {
  if (!workflows::is_trained_workflow(fit)) {
    abort("The workflow has not been fitted. Call {.fn fit} on it first.", "argument")
  }
  workflows::extract_fit_engine(fit)
}

#' @export
with_inner_model.workflow <- function(fit, model) {
  fit$fit$fit <- with_inner_model(fit$fit$fit, model)
  fit
}

# The other columns stay, since `weights` and the like may name them.
#' @export
inner_rows.workflow <- function(fit, newdata) {
  if (!is.data.frame(newdata) || !workflows::is_trained_workflow(fit)) {
    return(newdata)
  }
  if (length(fit$post$actions) > 0) {
    warn("The workflow's postprocessor is left out: the results are those of the model alone.", "workflow")
  }
  blueprint <- workflows::extract_mold(fit)$blueprint
  outcomes <- names(blueprint$ptypes$outcomes)
  has_outcomes <- length(outcomes) > 0 && all(outcomes %in% names(newdata))
  forged <- attempt(
    hardhat::forge(newdata, blueprint, outcomes = has_outcomes),
    "The workflow's preprocessing",
    "workflow"
  )
  rows <- c(
    as.list(forged$predictors),
    as.list(forged$outcomes),
    if (length(forged$outcomes) == 1) list(..y = forged$outcomes[[1]])
  )
  others <- if (nrow(forged$predictors) == nrow(newdata)) as.list(newdata)[setdiff(names(newdata), names(rows))]
  vctrs::new_data_frame(c(rows, others), nrow(forged$predictors))
}

#' @export
exported_model.workflow <- function(fit) {
  if ("recipe" %in% names(fit$pre$actions) || length(fit$post$actions) > 0) {
    warn(
      c(
        "Only the workflow's model is written, without its recipe or postprocessor.",
        i = "Give it rows that the recipe has prepared."
      ),
      "workflow"
    )
  }
  check_model(fit, "fit")
}
