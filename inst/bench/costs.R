#!/usr/bin/env Rscript
# What sampling, folds, validation, ranking metrics and one-row prediction cost. These have no peer, so they are
# ratios to histboost's own plain fit, or times.
#
#     costs.R DIR [cuda|cpu]      DIR holds `wide` and `rank`, from workloads.py
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
library(histboost)
args <- commandArgs(trailingOnly = TRUE)
device <- if (length(args) > 1) args[[2]] else "cuda"
options(histboost.device = device)
set.seed(1)
invisible(histboost(mpg ~ ., mtcars, trees = 8))

for (name in c("wide", "rank")) {
  meta <- read_meta(file.path(args[[1]], name))
  train <- read_part(file.path(args[[1]], name), "train")
  y <- response_of(train, meta)
  fit <- function(...) histboost(..., trees = meta$rounds, depth = meta$depth, seed = 1)
  binned <- hb_data(train$x, y, query = train$query)
  plain <- min(replicate(2, seconds(fit(binned))))
  sampled <- min(replicate(2, seconds(fit(binned, row_sample = 0.5, column_sample = 0.5))))
  folds <- min(replicate(2, seconds(hb_cv(binned, trees = meta$rounds, depth = meta$depth, seed = 1))))
  cat(sprintf("%s: five folds take as long as %.1f fits on binned data\n", name, folds / plain))
  fifth <- seq_len(length(y) / 5)
  validation <- list(x = list2DF(lapply(train$x, `[`, fifth)), y = y[fifth], query = train$query[fifth])
  unwatched <- min(replicate(2, seconds(fit(train$x, y, query = train$query))))
  watched <- min(replicate(2, seconds(fit(train$x, y, query = train$query, validation = validation))))
  cat(sprintf("%s: sampling half the rows and columns boosts %.2f times as fast\n", name, plain / sampled))
  cat(sprintf("%s: validating on a fifth as many rows adds %.0f%% to a fit\n", name, 100 * (watched / unwatched - 1)))
}

relevance <- as.double(sample(0:4, 1e7, replace = TRUE))
score <- stats::runif(1e7)
query <- sample(rep(seq_len(1e5), 100))
ranking <- stats::median(replicate(3, seconds(hb_rank_metrics(relevance, score, query))))
cat(sprintf("NDCG@10 of 10 million rows in 100,000 shuffled queries: %.3f s\n", ranking))

x <- as.data.frame(matrix(stats::rnorm(2e5), ncol = 20))
model <- histboost(x, rowSums(x), trees = 500)
row <- x[1, ]
one_row <- seconds(
  for (i in 1:1000) {
    predict(model, row, device = "auto")
  }
) /
  1000
cat(sprintf("One row of 20 columns through 500 trees: %.0f microseconds\n", 1e6 * one_row))
