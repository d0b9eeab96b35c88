#!/usr/bin/env Rscript
# Held-out quality beside R's xgboost at equal settings, over five folds repeated three times.
#
#     quality.R DATA_DIR [NAME...]
#
# The exit status is 1 if histboost is more than 1% worse, or
# 0.01 of NDCG@10.
library(histboost)
arguments <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "public-data.R"))

tasks <- list(
  lambdarank = list(metric = "ndcg@10", peer = "rank:ndcg"),
  logistic = list(metric = "logloss", peer = "binary:logistic"),
  squared = list(metric = "rmse", peer = "reg:squarederror")
)

score <- function(objective, link, y, query) {
  switch(
    objective,
    lambdarank = summary(hb_rank_metrics(y, link, query))$mean,
    logistic = mean(log1p(exp(link)) - y * link),
    squared = sqrt(mean((link - y)^2))
  )
}

one_fold <- function(set, objective, test) {
  x <- set$x[!test, ]
  y <- set$y[!test]
  query <- set$query[!test]
  ours <- histboost(x, y, query = query, objective = objective, trees = 100, depth = 6, learning_rate = 0.1)
  peer <- xgboost::xgb.train(
    list(
      objective = tasks[[objective]]$peer,
      max_depth = 6,
      eta = 0.1,
      lambda = 1,
      min_child_weight = 1,
      max_bin = 255
    ),
    xgboost::xgb.DMatrix(x, label = y, qid = query),
    nrounds = 100
  )
  links <- list(
    histboost = predict(ours, set$x[test, ], type = "link", unseen = "missing"),
    xgboost = predict(peer, xgboost::xgb.DMatrix(set$x[test, ]), outputmargin = TRUE)
  )
  vapply(links, function(link) score(objective, link, set$y[test], set$query[test]), 0)
}

compare <- function(name) {
  set <- readers[[name]]() # nolint: object_usage_linter.
  objective <- if (!is.null(set$query)) {
    "lambdarank"
  } else if (all(set$y %in% 0:1)) {
    "logistic"
  } else {
    "squared"
  }
  # nolint start: object_usage_linter. It is defined in another file.
  means <- rowMeans(sapply(repeated_folds(set), one_fold, set = set, objective = objective))
  # nolint end
  worse_by <- if (objective == "lambdarank") means[[2]] - means[[1]] else means[[1]] / means[[2]] - 1
  cat(sprintf("%-20s %-8s %12.5g %12.5g %+9.4f\n", name, tasks[[objective]]$metric, means[[1]], means[[2]], worse_by))
  worse_by
}

cat(sprintf("%-20s %-8s %12s %12s %9s\n", "", "", "histboost", "xgboost", "worse by"))
shortfalls <- vapply(if (length(arguments) > 1) arguments[-1] else setdiff(names(readers), "mslr-sample"), compare, 0)
quit(status = as.integer(any(shortfalls > 0.01)))
