#!/usr/bin/env Rscript
# The least time that each stage of a round could take, from the bytes that it moves and the cells that it counts.
#
#     floors.R DIR/NAME DEVICE ROUNDS GB_PER_SECOND BILLION_CELLS_PER_SECOND      DIR is from workloads.py
#
# Run it under a profiler to get the stages' times for the same rounds. It assumes a byte for each cell, and one output.
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
args <- commandArgs(trailingOnly = TRUE)
meta <- read_meta(args[[1]])
train <- read_part(args[[1]], "train")
rounds <- as.integer(args[[3]])
bytes_per_us <- as.numeric(args[[4]]) * 1e3
cells_per_us <- as.numeric(args[[5]]) * 1e3
fit <- histboost::histboost(
  train$x,
  response_of(train, meta),
  query = train$query,
  trees = rounds,
  depth = meta$depth,
  learning_rate = 0.1,
  seed = 1,
  device = args[[2]]
)

# The fraction of the rows in each node, from the first rows' leaves. Children come after their parent.
forest <- fit$forest
sample <- utils::head(train$x, 50000)
leaves <- predict(fit, sample, type = "leaf", device = "cpu")
share <- tabulate(sweep(leaves, 2, forest$root, `+`), length(forest$left)) / nrow(sample)
splits <- which(forest$left > 0)
left <- forest$left + 1
depth <- integer(length(share))
for (node in rev(splits)) {
  share[node] <- share[left[node]] + share[left[node] + 1]
}
for (node in splits) {
  depth[left[node] + 0:1] <- depth[node] + 1L
}

# Each of these is for one round.
inner <- splits[depth[splits] < meta$depth - 1]
counted_rows <- meta$rows * (1 + sum(pmin(share[left[inner]], share[left[inner] + 1])) / rounds)
routed_rows <- meta$rows * sum(share[inner]) / rounds
histogram_bytes <- (1 + 2 * length(inner) / rounds) * sum(pmin(lengths(lapply(sample, unique)), 255)) * 16

floors <- c(
  # A margin and a label are read, and a gradient is written.
  Gradients = meta$rows * 24 / bytes_per_us,
  # Two passes read the gradients.
  `Scales and root sums` = meta$rows * 16 / bytes_per_us,
  Histograms = max(counted_rows * meta$cols / cells_per_us, counted_rows * (meta$cols + 12) / bytes_per_us),
  `Split search` = histogram_bytes / bytes_per_us,
  # A row's cell and place are read, and its new place is written.
  Routing = routed_rows * 9 / bytes_per_us,
  # The same reads, and a margin is read and written.
  `Leaf values` = meta$rows * 21 / bytes_per_us
)
writeLines(sprintf("| %s | %.1f |", c(names(floors), "All"), c(floors, sum(floors))))
