#!/usr/bin/env Rscript
# Held-out quality beside R's xgboost at equal settings, over five folds repeated three times.
#
#     quality.R DATA_DIR [NAME...]
#
# docs/performance.md says which files DATA_DIR must hold. The exit status is 1 if histboost is more than 1% worse, or
# 0.01 of NDCG@10.
library(histboost)
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(...) file.path(arguments[[1]], ...)

read_letor <- function(folder, files, dense) {
  parts <- lapply(path(folder, files), hb_read_svmlight)
  parts <- lapply(path(folder, files), hb_read_svmlight, columns = max(vapply(parts, function(part) ncol(part$x), 0L)))
  x <- do.call(rbind, lapply(parts, `[[`, "x"))
  query <- unlist(Map(function(part, k) if (!is.null(part$query)) paste(k, part$query), parts, seq_along(parts)))
  list(
    x = if (dense) as.matrix(x) else x,
    y = unlist(lapply(parts, `[[`, "y")),
    query = if (!is.null(query)) match(query, unique(query))
  )
}

read_adult <- function() {
  files <- path("adult", c("adult-train.csv.xz", "adult-test.csv.xz"))
  rows <- do.call(rbind, lapply(files, utils::read.csv, header = FALSE, strip.white = TRUE, na.strings = "?"))
  list(x = utils::type.convert(rows[1:14], as.is = FALSE), y = as.numeric(startsWith(rows[[15]], ">")))
}

read_housing <- function() {
  rows <- utils::read.csv(path("california-housing", "housing.csv.xz"), stringsAsFactors = TRUE)
  list(x = rows[names(rows) != "median_house_value"], y = rows$median_house_value)
}

read_reuters <- function() {
  set <- read_letor("reuters-acq", c("small_train.dat.xz", "small_test.dat.xz"), dense = FALSE)
  list(x = set$x, y = as.numeric(set$y > 0))
}

readers <- list(
  mq2008 = function() read_letor("mq2008", c("train.txt.xz", "vali.txt.xz", "test.txt.xz"), dense = TRUE),
  `lightgbm-rank` = function() read_letor("lightgbm-rank", c("rank.train.xz", "rank.test.xz"), dense = TRUE),
  adult = read_adult,
  `california-housing` = read_housing,
  `reuters-acq` = read_reuters
)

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
  set <- readers[[name]]()
  objective <- if (!is.null(set$query)) {
    "lambdarank"
  } else if (all(set$y %in% 0:1)) {
    "logistic"
  } else {
    "squared"
  }
  unit <- if (is.null(set$query)) seq_along(set$y) else set$query
  set.seed(1)
  means <- rowMeans(do.call(
    cbind,
    lapply(1:3, function(repetition) {
      fold <- sample(rep_len(1:5, max(unit)))[unit]
      sapply(1:5, function(k) one_fold(set, objective, fold == k))
    })
  ))
  worse_by <- if (objective == "lambdarank") means[[2]] - means[[1]] else means[[1]] / means[[2]] - 1
  cat(sprintf("%-20s %-8s %12.5g %12.5g %+9.4f\n", name, tasks[[objective]]$metric, means[[1]], means[[2]], worse_by))
  worse_by
}

cat(sprintf("%-20s %-8s %12s %12s %9s\n", "", "", "histboost", "xgboost", "worse by"))
shortfalls <- vapply(if (length(arguments) > 1) arguments[-1] else names(readers), compare, 0)
quit(status = as.integer(any(shortfalls > 0.01)))
