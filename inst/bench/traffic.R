#!/usr/bin/env Rscript
# What the processes exchange for each tree of a workload that has no queries.
#
#     mpirun -n 2 Rscript traffic.R DIR/NAME      DIR is from workloads.py
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
folder <- commandArgs(trailingOnly = TRUE)[[1]]
cluster <- histboost::hb_mpi()
meta <- read_meta(folder)
train <- read_part(folder, "train")
is_own <- ceiling(seq_along(train$y) * cluster$size / length(train$y)) == cluster$rank + 1
binned <- histboost::hb_data(train$x[is_own, ], response_of(train, meta)[is_own], device = "cpu", cluster = cluster)

for (depth in c(1, meta$depth)) {
  histboost:::engine_traffic()
  fit <- histboost::histboost(binned, trees = 3, depth = depth, seed = 1, cluster = cluster)
  megabytes <- histboost:::engine_traffic()[["bytes"]] / 1e6 / 3
  splits <- sum(fit$forest$feature >= 0) / 3
  if (cluster$rank == 0) {
    cat(sprintf("Depth %d: %.1f MB for a tree, and %.1f MB for a split\n", depth, megabytes, megabytes / splits))
  }
}
