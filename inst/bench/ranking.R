#!/usr/bin/env Rscript
# Held-out NDCG@10 of rankers at their defaults, over five folds of whole queries repeated three times.
#
#     ranking.R DATA_DIR [RANKER...]
#
# Every ranker gets the same folds, and is judged by hb_rank_metrics(). The peers are R's packages. The last five
# are histboost's objectives, at equal settings.
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "public-data.R"))
library(histboost)

ours <- function(...) function(x, y, query, new) predict(histboost(x, y, query = query, seed = 1, ...), new)

at_equal_settings <- function(objective) {
  ours(objective = objective, trees = 200, learning_rate = 0.05, depth = 4, row_sample = 0.5, column_sample = 0.3)
}

rankers <- list(
  histboost = ours(),
  high = ours(effort = "high"),
  xgboost = function(x, y, query, new) {
    # xgb.train() has no default number of rounds. xgboost() and XGBRanker take 100.
    model <- xgboost::xgb.train(list(objective = "rank:ndcg"), xgboost::xgb.DMatrix(x, label = y, qid = query), 100)
    predict(model, new)
  },
  lightgbm = function(x, y, query, new) {
    data <- lightgbm::lgb.Dataset(x, label = y, group = rle(query)$lengths)
    predict(lightgbm::lgb.train(list(objective = "lambdarank"), data, verbose = -1), new)
  },
  catboost = function(x, y, query, new) {
    settings <- list(loss_function = "YetiRank", logging_level = "Silent", allow_writing_files = FALSE)
    model <- catboost::catboost.train(catboost::catboost.load_pool(x, label = y, group_id = query), params = settings)
    catboost::catboost.predict(model, catboost::catboost.load_pool(new))
  },
  lambdarank = at_equal_settings("lambdarank"),
  map = at_equal_settings(hb_objective("lambdarank", metric = "map")),
  pairwise = at_equal_settings("pairwise"),
  xendcg = at_equal_settings("xendcg"),
  yetirank = at_equal_settings("yetirank")
)

mean_ndcg <- function(set, ranker) {
  mean(vapply(
    repeated_folds(set), # nolint: object_usage_linter.
    function(test) {
      score <- ranker(set$x[!test, ], set$y[!test], set$query[!test], set$x[test, ])
      summary(hb_rank_metrics(set$y[test], score, set$query[test]))$mean
    },
    0
  ))
}

sets <- lapply(readers[c("mq2008", "lightgbm-rank", "mslr-sample")], function(read) read())
chosen <- commandArgs(trailingOnly = TRUE)[-1]
cat(sprintf("%14s", c("", names(sets), "mean")), "\n")
for (name in if (length(chosen) > 0) chosen else names(rankers)) {
  means <- vapply(sets, mean_ndcg, 0, rankers[[name]])
  cat(sprintf("%14s", name), sprintf("%14.4f", c(means, mean(means))), "\n")
}
