#!/usr/bin/env Rscript
# The cost of capping a GPU's memory at fractions of what a fit takes without a cap.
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

measure <- function(cap) {
  options(histboost.gpu_memory = cap)
  histboost:::engine_memory_use(where)
  # nolint start: object_usage_linter. It is defined in another file.
  time <- seconds(
    model <- histboost::histboost(
      train$x,
      y,
      query = train$query,
      trees = rounds,
      depth = meta$depth,
      seed = 1,
      device = "cuda"
    )
  )
  # nolint end
  c(list(model = model, time = time), as.list(histboost:::engine_memory_use(where)))
}

free <- measure(NULL)
cat(
  "| Cap, MB | Peak, MB | Driver's peak, MB | Fit, s | Slower by | Identical |\n| --- | --- | --- | --- | --- | --- |\n"
)
for (fraction in c(Inf, if (length(args) > 2) as.numeric(args[-(1:2)]) else c(0.9, 0.7, 0.5, 0.25))) {
  capped <- if (fraction == Inf) free else measure(fraction * free$peak)
  cat(sprintf(
    "| %.0f | %.0f | %.0f | %.2f | %.1f | %s |\n",
    fraction * free$peak / 1e6,
    capped$peak / 1e6,
    capped$reserved_peak / 1e6,
    capped$time,
    capped$time / free$time,
    if (identical(capped$model, free$model)) "yes" else "NO"
  ))
}
