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
library(histboost)

by_task <- function(y, regression, binary, multiclass) {
  if (!is.factor(y)) {
    regression
  } else if (nlevels(y) == 2) {
    binary
  } else {
    multiclass
  }
}

as_label <- function(y) if (is.factor(y)) as.integer(y) - 1 else y

learners <- list(
  histboost = function(x, y, new) predict(histboost(x, y, device = "cpu", threads = 1), new, unseen = "missing"),
  catboost = function(x, y, new) {
    # It refuses a missing level.
    pool <- function(rows, ...) {
      rows[] <- lapply(rows, function(column) {
        if (is.factor(column)) factor(paste(column), c(levels(column), "NA")) else as.double(column)
      })
      catboost::catboost.load_pool(rows, ...)
    }
    settings <- list(
      loss_function = by_task(y, "RMSE", "Logloss", "MultiClass"),
      logging_level = "Silent",
      allow_writing_files = FALSE,
      thread_count = 1
    )
    model <- catboost::catboost.train(pool(x, label = as_label(y)), params = settings)
    catboost::catboost.predict(model, pool(new), prediction_type = if (is.factor(y)) "Probability" else "RawFormulaVal")
  },
  xgboost = function(x, y, new) predict(xgboost::xgboost(x, y, nthreads = 1), new),
  lightgbm = function(x, y, new) {
    data <- lightgbm::lgb.Dataset(
      data.matrix(x),
      label = as_label(y),
      categorical_feature = which(vapply(x, is.factor, NA))
    )
    settings <- list(
      objective = by_task(y, "regression", "binary", "multiclass"),
      num_class = by_task(y, 1, 1, nlevels(y)),
      num_threads = 1
    )
    predict(lightgbm::lgb.train(settings, data, verbose = -1), data.matrix(new))
  }
)

held_out_loss <- function(y, prediction) {
  if (!is.factor(y)) {
    return(sqrt(mean((prediction - y)^2)))
  }
  probabilities <- if (NCOL(prediction) == 1) cbind(1 - prediction, prediction) else prediction
  -mean(log(pmax(probabilities[cbind(seq_along(y), as.integer(y))], 1e-15)))
}

# A quarter of each class.
held_out_rows <- function(y, split) {
  set.seed(split)
  stats::ave(stats::runif(length(y)), if (is.factor(y)) y else 0 * y, FUN = function(draws) {
    rank(draws) / length(draws)
  }) <=
    0.25
}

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
