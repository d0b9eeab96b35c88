#!/usr/bin/env Rscript
# Held-out loss and time of each effort on the suite of larger data sets, beside CatBoost's defaults and tuned peers.
#
#     suite.R SUITE_DIR RESULTS.csv [LEARNER...] [SET...]
#
# The learners are low, medium, high, high_gpu, catboost, xgboost, lightgbm, tuned_catboost and tuned_lightgbm; by
# default the first three and catboost. A tuned peer searches for as long as `high` took on the same split, so that must
# have run. Fits that RESULTS.csv already has are not repeated. Time is CPU time, or for high_gpu that on the clock.
here <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "learners.R"))
source(file.path(here, "suite-data.R"))
args <- commandArgs(trailingOnly = TRUE)
sets <- sub("[.]csv[.]xz$", "", list.files(args[[1]], "[.]csv[.]xz$"))
named_sets <- intersect(args, sets)
named_learners <- setdiff(args[-(1:2)], sets)

# nolint start: object_usage_linter. They are defined in another file.
learner_of <- function(name, seconds_of_high) {
  switch(
    name,
    high_gpu = automatic_mode("high", "cuda"),
    tuned_catboost = random_search(fit_catboost, draw_catboost, seconds_of_high),
    tuned_lightgbm = random_search(fit_lightgbm, draw_lightgbm, seconds_of_high),
    if (name %in% names(default_peers)) default_peers[[name]] else automatic_mode(name)
  )
}
# nolint end

results <- if (file.exists(args[[2]])) utils::read.csv(args[[2]])
for (name in if (length(named_sets) > 0) named_sets else sets) {
  splits <- read_splits(args[[1]], name)
  for (split in seq_along(splits)) {
    rows <- splits[[split]]
    for (learner in if (length(named_learners) > 0) named_learners else c("low", "medium", "high", "catboost")) {
      done <- results[results$set == name & results$split == split, ]
      if (learner %in% done$learner) {
        next
      }
      learn <- learner_of(learner, done$seconds[done$learner == "high"])
      set.seed(split)
      time <- system.time(prediction <- learn(rows$train$x, rows$train$y, rows$test$x))
      seconds <- if (learner == "high_gpu") time[["elapsed"]] else sum(time[1:2])
      loss <- held_out_loss(rows$test$y, prediction)
      results <- rbind(results, data.frame(set = name, split, learner, loss, seconds))
      utils::write.csv(results, args[[2]], row.names = FALSE)
    }
  }
}

losses <- tapply(results$loss, results[c("set", "learner")], mean)
seconds <- tapply(results$seconds, results[c("set", "learner")], mean)
print(round(seconds, 1))
if ("catboost" %in% colnames(losses)) {
  ratios <- losses / losses[, "catboost"]
  geometric_means <- function(values) exp(colMeans(log(values), na.rm = TRUE))
  print(round(ratios, 3))
  summary <- rbind(
    sets = colSums(!is.na(ratios)),
    loss = geometric_means(ratios),
    worst = apply(ratios, 2, max, na.rm = TRUE),
    time = geometric_means(seconds / seconds[, "catboost"]),
    total_time = colSums(seconds, na.rm = TRUE) / colSums(seconds[, "catboost"] * !is.na(seconds))
  )
  print(round(summary, 3))
}
