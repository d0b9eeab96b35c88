#!/usr/bin/env Rscript
# Reads one LETOR file with histboost and with R's xgboost, on the same threads. Both end with the rows in memory.
#
# Its argument, if any, is the file's size in gigabytes.
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
gigabytes <- as.numeric(c(commandArgs(trailingOnly = TRUE), 1)[[1]])
threads <- length(parallel::mcaffinity())
set.seed(1)

# Like MSLR-WEB: 136 features, of which a third are counts and the others have six decimals.
rows <- round(gigabytes * 1e9 / 1240)
column <- function(j) {
  if (j %% 3 == 0) stats::rpois(rows, j) else round(stats::runif(rows) * (stats::runif(rows) < 0.8), 6)
}
x <- list2DF(stats::setNames(lapply(1:136, column), paste0("f", 1:136)))
file <- tempfile()
writing <- seconds(histboost::hb_write_svmlight(x, sample(0:4, rows, TRUE), file, query = seq_len(rows) %/% 120))
rm(x)
cat(sprintf("Wrote %.2f GB in %.1f s\n", file.size(file) / 1e9, writing))

for (attempt in 1:3) {
  ours <- seconds(histboost::hb_read_svmlight(file, threads = threads))
  theirs <- seconds(xgboost::xgb.DMatrix(paste0(file, "?format=libsvm"), nthread = threads, silent = TRUE))
  cat(sprintf("histboost %.2f s, xgboost %.2f s: %.1f times as fast\n", ours, theirs, theirs / ours))
}
