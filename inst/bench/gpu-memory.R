#!/usr/bin/env Rscript
# The cost of capping a GPU's memory at fractions of what a fit needs.
#
#     gpu-memory.R DIR/NAME [ROUNDS] [FRACTION...]      DIR is from workloads.py; by default 0.9, 0.7, 0.5 and 0.25
#
# compare.py times XGBoost on the same workload.
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
args <- commandArgs(trailingOnly = TRUE)
meta <- read_meta(args[[1]])
train <- read_part(args[[1]], "train")
y <- response_of(train, meta)
rounds <- if (length(args) > 1) as.integer(args[[2]]) else meta$rounds
where <- histboost:::choose_device("cuda", NULL, NULL)
invisible(histboost::histboost(mpg ~ ., mtcars, trees = 8, device = "cuda"))

# The time of a round leaves out binning, and is the difference between a fit and one of half the rounds.
measure <- function(cap) {
  options(histboost.gpu_memory = cap)
  before <- histboost:::engine_memory_use(where)[["bytes"]]
  binned <- histboost::hb_data(train$x, y, query = train$query, device = "cuda")
  on.exit(histboost:::engine_release(binned$pointer))
  resident <- histboost:::engine_memory_use(where)[["bytes"]] - before
  fit <- function(trees) histboost::histboost(binned, trees = trees, depth = meta$depth, seed = 1, device = "cuda")
  fit(1)
  # nolint start: object_usage_linter. It is defined in another file.
  round <- (seconds(model <- fit(rounds)) - seconds(fit(rounds %/% 2))) / (rounds - rounds %/% 2)
  # nolint end
  c(list(model = model, round = round, resident = resident), as.list(histboost:::engine_memory_use(where)))
}

free <- measure(NULL)
# A cap of the peak leaves no room for the copy of the bins by column, which a fit can do without.
need <- measure(free$peak)$peak
cat("| Cap, MB | Peak, MB | Bins and their buffers on the GPU, MB | A round, ms | Slower by | Identical |\n")
cat("| --- | --- | --- | --- | --- | --- |\n")
for (fraction in c(Inf, if (length(args) > 2) as.numeric(args[-(1:2)]) else c(0.9, 0.7, 0.5, 0.25))) {
  capped <- if (fraction == Inf) free else measure(fraction * need)
  cat(sprintf(
    "| %.0f | %.0f | %.0f | %.2f | %.1f | %s |\n",
    fraction * need / 1e6,
    capped$peak / 1e6,
    capped$resident / 1e6,
    capped$round * 1e3,
    capped$round / free$round,
    if (identical(capped$model, free$model)) "yes" else "NO"
  ))
}
