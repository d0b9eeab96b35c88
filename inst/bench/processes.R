#!/usr/bin/env Rscript
# How a fit on the CPU scales with the number of MPI processes on one machine, and what they exchange for each tree.
#
#     processes.R [ROWS] [COLUMNS] [TREES] [PROCESSES...]      by default 4000000 28 50 1 2 4 8
#
# Each process has one thread. The peer is a single process without MPI that has as many threads. It needs Open MPI's
# mpirun on PATH, and a core for each process.
args <- commandArgs(trailingOnly = TRUE)
is_worker <- identical(args[1], "worker")
numbers <- as.numeric(if (is_worker) args[-(1:2)] else args)
shape <- replace(c(rows = 4e6, columns = 28, trees = 50), seq_len(min(length(numbers), 3)), utils::head(numbers, 3))
blocks <- 64

# Each block of rows has its own seed, so the data are the same however they are divided.
make_rows <- function(own_blocks) {
  x <- do.call(
    rbind,
    lapply(own_blocks, function(block) {
      set.seed(block)
      matrix(runif(shape[["rows"]] %/% blocks * (shape[["columns"]] + 1)), ncol = shape[["columns"]] + 1)
    })
  )
  list(x = x[, -1], y = x[, 1] < plogis(4 * x[, 2] * x[, 3] + sin(9 * x[, 4]) - 2 * x[, ncol(x)]))
}

measure <- function(data, ...) {
  binning <- system.time(binned <- histboost::hb_data(data$x, data$y, device = "cpu", ...))
  fit <- function(trees) histboost::histboost(binned, trees = trees, depth = 8, seed = 1, ...)
  binning_bytes <- histboost:::engine_traffic()[["bytes"]]
  fit(1)
  first <- histboost:::engine_traffic()
  boosting <- system.time(model <- fit(shape[["trees"]]))
  each_tree <- (histboost:::engine_traffic() - first) / (shape[["trees"]] - 1)
  c(
    binning = binning[["elapsed"]],
    boosting = boosting[["elapsed"]],
    each_tree,
    binning_bytes = binning_bytes,
    checksum = model$checksum
  )
}

if (is_worker) {
  cluster <- histboost::hb_mpi()
  data <- make_rows(which(ceiling(seq_len(blocks) * cluster$size / blocks) == cluster$rank + 1))
  # The smallest fit there is, so that no process is timed waiting for another's data.
  histboost::histboost(mpg ~ wt, mtcars, trees = 1, cluster = cluster)
  histboost:::engine_traffic()
  result <- measure(data, threads = 1, cluster = cluster)
  if (cluster$rank == 0) {
    saveRDS(result, args[[2]])
  }
  quit()
}

under_mpi <- function(processes) {
  result <- tempfile()
  script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  launch <- c("--host", paste0("localhost:", processes), "--bind-to", "none", "-n", processes)
  as_root <- if (Sys.info()[["effective_user"]] == "root") "--allow-run-as-root"
  work <- shQuote(c(file.path(R.home("bin"), "Rscript"), script, "worker", result, shape))
  in_host <- c(pml = "ob1", btl = "self,vader", oob_tcp_if_include = "lo", plm = "isolated")
  stopifnot(system2("mpirun", c(launch, as_root, work), env = paste0("OMPI_MCA_", names(in_host), "=", in_host)) == 0)
  readRDS(result)
}

data <- make_rows(seq_len(blocks))
cat("| Processes | Binning, s | Boosting, s | Speed-up | With threads instead | Identical |\n")
cat("| --- | --- | --- | --- | --- | --- |\n")
alone <- measure(data, threads = 1)
for (processes in if (length(numbers) > 3) numbers[-(1:3)] else c(1, 2, 4, 8)) {
  divided <- under_mpi(processes)
  threaded <- if (processes == 1) alone else measure(data, threads = processes)
  cat(sprintf(
    "| %d | %.2f | %.2f | %.2f | %.2f | %s |\n",
    processes,
    divided[["binning"]],
    divided[["boosting"]],
    alone[["boosting"]] / divided[["boosting"]],
    alone[["boosting"]] / threaded[["boosting"]],
    if (divided[["checksum"]] == alone[["checksum"]]) "yes" else "NO"
  ))
}
cat(sprintf(
  "Each process receives %.1f MB before boosting, and then %.2f MB in %.1f exchanges for each tree\n",
  divided[["binning_bytes"]] / 1e6,
  divided[["bytes"]] / 1e6,
  divided[["exchanges"]]
))
