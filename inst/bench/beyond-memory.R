#!/usr/bin/env Rscript
# Fits and predicts a Parquet dataset four times the size of a cap on the process's memory.
#
#     beyond-memory.R DIR [CAP_GB]      DIR is a new folder for the files; the cap is 2 GB unless given
#
# A child process does the work under `ulimit -d`, which counts all private memory that can be written. This process
# has no cap, and fits the same table in memory to compare the models.
args <- commandArgs(trailingOnly = TRUE)
folder <- args[[1]]
fit_to <- function(x, y) histboost::histboost(x, y, trees = 5, seed = 1, device = "cpu", threads = 2)

if (identical(args[2], "capped")) {
  arrow::set_io_thread_count(2)
  arrow::set_cpu_count(2)
  dataset <- arrow::open_dataset(folder)
  binning <- system.time(binned <- histboost::hb_data(dataset, y = "label", device = "cpu", threads = 2))
  fit <- fit_to(binned, NULL)
  predicting <- system.time(predicted <- predict(fit, dataset, device = "cpu", threads = 2))
  peak_kib <- as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)))
  cat(sprintf(
    "Under the cap: binned in %.0f s, predicted in %.0f s; at most %.2f GB resident\n",
    binning[["elapsed"]],
    predicting[["elapsed"]],
    peak_kib * 1024 / 1e9
  ))
  saveRDS(list(fit = fit, predicted = predicted), args[[3]])
  quit()
}

cap <- 1e9 * as.numeric(c(args[-1], 2)[[1]])
columns <- 192
file_rows <- 200000
stopifnot(dir.create(folder))
set.seed(1)
for (k in seq_len(ceiling(4 * cap / (8 * columns * file_rows)))) {
  part <- as.data.frame(replicate(columns, runif(file_rows), simplify = FALSE), col.names = paste0("x", 1:columns))
  part$label <- part$x1 * part$x2 + sin(6 * part$x3) + rnorm(file_rows, sd = 0.1)
  path <- file.path(folder, sprintf("%04d.parquet", k))
  arrow::write_parquet(part, path, chunk_size = 20000, compression = "uncompressed", use_dictionary = FALSE)
}
bytes <- sum(file.size(list.files(folder, full.names = TRUE)))
cat(sprintf(
  "%.0f rows of %d columns take %.2f GB, %.1f times the cap\n",
  k * file_rows,
  columns,
  bytes / 1e9,
  bytes / cap
))

# This cap also counts memory that allocators and OpenBLAS's threads set aside and do not use.
frugal <- "ARROW_DEFAULT_MEMORY_POOL=system MALLOC_MMAP_THRESHOLD_=131072 OPENBLAS_NUM_THREADS=1"
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
result <- tempfile()
child <- paste(shQuote(c(file.path(R.home("bin"), "Rscript"), script, folder, "capped", result)), collapse = " ")
stopifnot(system(sprintf("ulimit -d %.0f && %s %s", cap / 1024, frugal, child)) == 0)

capped <- readRDS(result)
table <- arrow::Scanner$create(arrow::open_dataset(folder))$ToTable()
fit <- fit_to(table[seq_len(columns)], table$label)
same <- identical(capped$fit, fit) && identical(capped$predicted, predict(fit, table, device = "cpu"))
cat("The model and predictions", if (same) "are identical to" else "DIFFER from", "those of the table in memory\n")
quit(status = as.integer(!same))
