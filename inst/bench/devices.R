#!/usr/bin/env Rscript
# Times jobs of many sizes on both devices, beside the estimates by which `device = "auto"` chooses.
#
# Its arguments, if any, are the numbers of threads to try.
#
# `regret` is the time of the device chosen over that of the faster: with CUDA started, and with its 0.4 s still to pay.
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
library(histboost)
args <- commandArgs(trailingOnly = TRUE)
thread_counts <- if (length(args) > 0) as.integer(args) else unique(c(2, length(parallel::mcaffinity())))
set.seed(1)
pool <- stats::rnorm(1.1e7)
invisible(histboost(matrix(pool[1:1e6], ncol = 10), pool[1:1e5], trees = 8, device = "cuda"))

compare <- function(label, cost, run) {
  for (threads in thread_counts) {
    # nolint start: object_usage_linter. It is defined in another file.
    took <- vapply(c("cpu", "cuda"), function(device) min(replicate(2, seconds(run(device, threads), FALSE))), 0)
    # nolint end
    expected <- histboost:::expected_seconds(cost, threads)
    regret <- vapply(
      c(0, 0.4),
      function(start) (took + c(0, start))[which.min(expected + c(0, start))] / min(took + c(0, start)),
      0
    )
    cat(sprintf(
      "%-28s %2d threads  cpu %7.4f (%7.4f)  gpu %7.4f (%7.4f)  regret %.2f %.2f\n",
      label,
      threads,
      took[[1]],
      expected[[1]],
      took[[2]],
      expected[[2]],
      regret[[1]],
      regret[[2]]
    ))
  }
}

shapes <- data.frame(
  rows = c(100, 1000, 1000, 1e4, 1e4, 1e4, 1e5, 1e5, 1e6),
  columns = c(5, 10, 200, 20, 20, 20, 10, 100, 10),
  rounds = c(100, 100, 50, 100, 100, 30, 100, 20, 10),
  depth = c(6, 6, 6, 2, 6, 11, 6, 6, 6)
)
for (shape in split(shapes, seq_len(nrow(shapes)))) {
  x <- matrix(pool[seq_len(shape$rows * shape$columns)], shape$rows)
  y <- sin(3 * x[, 1]) + x[, 2] * x[, 3] + rev(pool)[seq_len(shape$rows)]
  fit <- function(device, threads) {
    histboost(x, y, trees = shape$rounds, depth = shape$depth, device = device, threads = threads)
  }
  table <- histboost:::as_table(x, "x")
  label <- sprintf("%g x %g, %g x depth %g", shape$rows, shape$columns, shape$rounds, shape$depth)
  compare(paste("fit", label), histboost:::training_cost(table, 255, shape$rounds, shape$depth), fit)
  model <- fit("cuda", NULL)
  compare("  predict", histboost:::predict_cost(table, model), function(device, threads) {
    predict(model, x, device = device, threads = threads)
  })
}
for (rows in c(1e3, 1e4, 1e5, 1e6)) {
  score <- pool[seq_len(rows)]
  relevance <- as.double(sample(0:4, rows, replace = TRUE))
  query <- sample(rows / 100, rows, replace = TRUE)
  compare(sprintf("rank metrics %g", rows), histboost:::sort_cost(rows), function(device, threads) {
    hb_rank_metrics(relevance, score, query, device = device, threads = threads)
  })
}
