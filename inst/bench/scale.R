#!/usr/bin/env Rscript
# Peak memory on the device, and the time that ten times the rows take.
#
#     scale.R DIR [cuda|cpu] [NAME...]      DIR is from workloads.py
#
# The allowance is 2.5 bytes a dense cell or 8 a stored entry, 48 bytes a row for each output, and 2 GB of workspace.
# `tall` is also fitted with its rows repeated ten times, which takes 25 GB of R's memory at full scale.
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
args <- commandArgs(trailingOnly = TRUE)
options(histboost.device = if (length(args) > 1) args[[2]] else "cuda")
where <- histboost:::choose_device(getOption("histboost.device"), NULL, NULL)
invisible(histboost::histboost(mpg ~ ., mtcars, trees = 8))

peak_bytes <- function() max(histboost:::engine_memory_use(where)[c("peak", "reserved_peak")])

measure <- function(name, train, meta) {
  y <- response_of(train, meta) # nolint: object_usage_linter.
  peak_bytes()
  # nolint start: object_usage_linter. It is defined in another file.
  time <- seconds(histboost::histboost(train$x, y, query = train$query, trees = meta$rounds, depth = meta$depth))
  # nolint end
  rows <- as.double(length(y))
  data_bytes <- if (isS4(train$x)) 8 * length(train$x@x) else 2.5 * rows * meta$cols
  allowed <- data_bytes + 48 * rows * max(meta$classes, 1)
  cat(sprintf(
    "%-8s fit %6.2f s, peak %5.0f MB, allowed %5.0f + 2000 MB\n",
    name,
    time,
    peak_bytes() / 1e6,
    allowed / 1e6
  ))
  time
}

for (name in if (length(args) > 2) args[-(1:2)] else list.files(args[[1]])) {
  meta <- read_meta(file.path(args[[1]], name))
  train <- read_part(file.path(args[[1]], name), "train")
  time <- measure(name, train, meta)
  if (name == "tall") {
    train <- list(x = list2DF(lapply(train$x, rep, times = 10)), y = rep(train$y, 10))
    cat(sprintf("Ten times the rows take %.1f times as long\n", measure("tall x10", train, meta) / time))
  }
}
