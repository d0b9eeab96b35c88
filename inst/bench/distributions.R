#!/usr/bin/env Rscript
# The coverage of 90% bands and the CRPS of the normal objective in automatic mode, beside CatBoost's
# RMSEWithUncertainty, on the suite's regression sets.
#
#     distributions.R SUITE_DIR RESULTS.csv [LEARNER...]
#
# The learners are histboost and catboost. Fits that RESULTS.csv already has are not repeated. Time is CPU time.
here <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "learners.R"))
source(file.path(here, "suite-data.R"))
args <- commandArgs(trailingOnly = TRUE)
index <- utils::read.csv(file.path(args[[1]], "index.csv"))

# Each gives a matrix of means and standard deviations.
learners <- list(
  histboost = function(x, y, new) {
    fit <- histboost::histboost(x, y, objective = "normal", threads = 1, verbose = FALSE)
    predict(fit, new, type = "parameters", unseen = "missing", threads = 1)
  },
  catboost = function(x, y, new) {
    # Its raw values are the mean and the logarithm of the standard deviation.
    raw <- fit_catboost(x, y, list(loss_function = "RMSEWithUncertainty"))$predict(new) # nolint: object_usage_linter.
    cbind(raw[, 1], exp(raw[, 2]))
  }
)

judge <- function(y, parameters) {
  z <- (y - parameters[, 1]) / parameters[, 2]
  crps <- parameters[, 2] * (z * (2 * stats::pnorm(z) - 1) + 2 * stats::dnorm(z) - 1 / sqrt(pi))
  list(coverage = mean(abs(z) <= stats::qnorm(0.95)), crps = mean(crps), rmse = sqrt(mean((y - parameters[, 1])^2)))
}

results <- if (file.exists(args[[2]])) utils::read.csv(args[[2]])
for (name in index$name[index$task == "regression"]) {
  splits <- read_splits(args[[1]], name)
  for (split in seq_along(splits)) {
    rows <- splits[[split]]
    done <- results$learner[results$set == name & results$split == split]
    for (learner in setdiff(if (length(args) > 2) args[-(1:2)] else names(learners), done)) {
      set.seed(split)
      time <- system.time(parameters <- learners[[learner]](rows$train$x, rows$train$y, rows$test$x))
      found <- data.frame(set = name, split, learner, judge(rows$test$y, parameters), seconds = sum(time[1:2]))
      results <- rbind(results, found)
      utils::write.csv(results, args[[2]], row.names = FALSE)
    }
  }
}

for (measure in c("coverage", "crps", "rmse", "seconds")) {
  cat(measure, "\n")
  print(signif(tapply(results[[measure]], results[c("set", "learner")], mean), 4))
}
