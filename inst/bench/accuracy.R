#!/usr/bin/env Rscript
# Held-out RMSE or log loss of histboost's automatic mode beside the peers' defaults, and the CPU time of each.
#
#     accuracy.R DATA_DIR [RESULTS.csv]
#
# Each data set is split three times into three quarters and a quarter, and every learner has one thread. Fits that
# RESULTS.csv already has are not repeated, and new ones are added to it. It needs the R packages xgboost, lightgbm,
# catboost, MASS, mlbench and modeldata.
here <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "public-data.R"))
source(file.path(here, "accuracy-data.R"))
source(file.path(here, "learners.R"))

# A quarter of each class.
held_out_rows <- function(y, split) {
  set.seed(split)
  stats::ave(stats::runif(length(y)), if (is.factor(y)) y else 0 * y, FUN = function(draws) {
    rank(draws) / length(draws)
  }) <=
    0.25
}

learners <- c(list(histboost = automatic_mode("medium")), default_peers)
sets <- c(design_sets, fresh_sets)
file <- c(commandArgs(trailingOnly = TRUE), tempfile())[[2]]
results <- if (file.exists(file)) utils::read.csv(file)
for (name in names(sets)) {
  set <- sets[[name]]()
  for (split in 1:3) {
    test <- held_out_rows(set$y, split)
    for (learner in setdiff(names(learners), results$learner[results$set == name & results$split == split])) {
      set.seed(split)
      time <- system.time(prediction <- learners[[learner]](set$x[!test, ], set$y[!test], set$x[test, ]))
      loss <- held_out_loss(set$y[test], prediction)
      results <- rbind(results, data.frame(set = name, split, learner, loss, seconds = sum(time[1:2])))
      utils::write.csv(results, file, row.names = FALSE)
    }
  }
}

losses <- tapply(results$loss, results[c("set", "learner")], mean)[names(sets), names(learners)]
ratios <- losses[, 1] / cbind(losses[, -1], best = apply(losses[, -1], 1, min))
geometric_mean <- function(rows) exp(colMeans(log(ratios[rows, ])))
print(cbind(histboost = signif(losses[, 1], 4), round(ratios, 3)))
print(round(
  rbind(
    design = geometric_mean(names(design_sets)),
    fresh = geometric_mean(names(fresh_sets)),
    all = geometric_mean(names(sets))
  ),
  3
))
cat("CPU seconds:\n")
print(round(tapply(results$seconds, results$learner, sum)))
