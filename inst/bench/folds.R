#!/usr/bin/env Rscript
# What five folds of hb_cv() cost, in fits on the same binned data: the median of five pairs of runs.
#
#     folds.R DEVICE THREADS ROWS...      40 columns, 100 rounds of depth 6
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
library(histboost)
args <- commandArgs(trailingOnly = TRUE)
threads <- as.integer(args[[2]])
set.seed(1)

for (rows in as.numeric(args[-(1:2)])) {
  x <- matrix(rnorm(rows * 40), rows)
  signal <- x[, 1] + x[, 2] * x[, 3] + sin(x[, 4]) + rnorm(rows)
  responses <- list(
    squared = list(y = signal),
    logistic = list(y = signal > 0),
    lambdarank = list(y = findInterval(signal, 0:3), query = (seq_len(rows) - 1) %/% 100)
  )
  for (objective in names(responses)) {
    binned <- do.call(hb_data, c(list(x, device = args[[1]], threads = threads), responses[[objective]]))
    time <- function(fit) seconds(fit(binned, trees = 100, depth = 6, seed = 1, threads = threads))
    times <- replicate(5, c(time(histboost), time(hb_cv)))
    ratio <- stats::median(times[2, ] / times[1, ])
    cat(sprintf("%8.0f rows, %10s: %.1f fits of %.3f s\n", rows, objective, ratio, stats::median(times[1, ])))
  }
}
