# The parameters of mlr3's learners.

learner_parameters <- function(type) {
  of_task <- Filter(function(argument) type %in% argument$tasks, tuning)
  parameters <- lapply(of_task, function(argument) as_parameter(argument$domain, argument$default))
  parameters$trees <- as_parameter(
    tuning$trees$domain,
    tuning$trees$default,
    tags = c("train", "internal_tuning"),
    aggr = mean_rounds,
    in_tune_fn = most_rounds_in_tuning,
    disable_in_tune = list(patience = NULL)
  )
  others <- list(
    metrics = paradox::p_uty(default = NULL, tags = "train"),
    patience = paradox::p_int(1, special_vals = list(NULL), default = NULL, tags = "train"),
    effort = paradox::p_fct(rownames(efforts), special_vals = list(NULL), default = NULL, tags = "train"),
    time_limit = as_parameter(positive_numbers(), Inf),
    device = paradox::p_uty(default = "auto", tags = c("train", "predict")),
    threads = paradox::p_int(1, 1024, init = 1L, tags = c("train", "predict", "threads")),
    use_pred_offset = paradox::p_lgl(init = TRUE, tags = "predict")
  )
  do.call(paradox::ps, c(parameters, others))
}

as_parameter <- function(domain, default, tags = "train", ...) {
  # The largest integer or double is not a useful upper bound for tuning.
  upper <- if (isTRUE(domain$to < .Machine$integer.max)) domain$to else Inf
  switch(
    domain$type,
    real = real_parameter(domain, upper, special_vals = domain$special, default = default, tags = tags, ...),
    whole = paradox::p_int(domain$from, upper, special_vals = domain$special, default = default, tags = tags, ...),
    choice = paradox::p_fct(domain$choices, default = default, tags = tags, ...),
    flag = paradox::p_lgl(default = default, tags = tags, ...),
    other = paradox::p_uty(default = default, tags = tags, ...)
  )
}

# paradox's bounds are inclusive, and a grid search tries them, so an excluded bound becomes the next number above it.
# The tolerance must be smaller than that step, and paradox fails on a tolerance of 0 if a bound is infinite.
real_parameter <- function(domain, upper, ...) {
  if (!domain$above) {
    return(paradox::p_dbl(domain$from, upper, ...))
  }
  tiny <- .Machine$double.xmin
  paradox::p_dbl(domain$from + max(abs(domain$from) * .Machine$double.eps, tiny), upper, tolerance = tiny / 2, ...)
}

mean_rounds <- function(x) as.integer(ceiling(mean(unlist(x))))

most_rounds_in_tuning <- function(domain, param_vals) {
  if (is.null(param_vals$patience)) {
    abort("Tuning {.arg trees} internally needs {.arg patience}. Set it in the learner.", "argument")
  }
  check_count(domain$upper, "upper")
}

tuning_space_ids <- c(classif = "classif.histboost.default", regr = "regr.histboost.default")

register_tuning_spaces <- function() {
  usual <- Filter(function(how) isTRUE(how$usual), lapply(tuning, `[[`, "parsnip"))
  values <- lapply(usual, function(how) paradox::to_tune(how$range[[1]], how$range[[2]], logscale = how$log))
  for (type in names(tuning_space_ids)) {
    mlr3tuningspaces::mlr_tuning_spaces$add(
      tuning_space_ids[[type]],
      mlr3tuningspaces::TuningSpace,
      id = tuning_space_ids[[type]],
      values = values,
      tags = "default",
      learner = paste0(type, ".histboost"),
      package = "histboost"
    )
  }
}
