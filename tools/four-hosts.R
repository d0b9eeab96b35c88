# One process of tools/four-hosts. It writes its process id and then its result to files in FOLDER.
#
#     Rscript tools/four-hosts.R FOLDER [CHECKPOINT TIMEOUT]      without the last two, it fits alone
library(histboost)
args <- commandArgs(trailingOnly = TRUE)
cluster <- if (length(args) > 1) hb_mpi()
checkpoint <- if (!is.null(cluster)) args[[2]]
report <- function(what, text) {
  file <- file.path(args[[1]], paste0(what, "-", if (is.null(cluster)) "alone" else cluster$rank))
  writeLines(gsub("\\s+", " ", text), paste0(file, ".draft"))
  invisible(file.rename(paste0(file, ".draft"), file))
}
report("pid", Sys.getpid())

# Each quarter has its own seed, so no process needs another's rows.
quarter <- function(rank, rows = 250000) {
  set.seed(rank)
  x <- as.data.frame(matrix(runif(rows * 20), rows))
  cbind(x, y = runif(rows) < plogis(4 * x$V1 * x$V2 + sin(9 * x$V3) - 2 * x$V4))
}
data <- do.call(rbind, lapply(if (is.null(cluster)) 0:3 else cluster$rank, quarter))
saved <- if (!is.null(checkpoint) && file.exists(checkpoint)) readRDS(checkpoint)$settings$trees else 0

options(histboost.mpi_timeout = if (!is.null(cluster)) as.numeric(args[[3]]))
fit <- function() {
  seconds <- system.time(
    model <- histboost(
      y ~ .,
      data,
      trees = 100,
      validation = 0.1,
      seed = 1,
      device = "cpu",
      threads = if (!is.null(cluster)) 1,
      cluster = cluster,
      checkpoint = checkpoint
    ),
    gcFirst = FALSE
  )
  sprintf("model %.0f from round %d in %.1f s", model$checksum, saved, seconds[["elapsed"]])
}
result <- tryCatch(fit(), histboost_error_cluster = function(e) paste("error:", conditionMessage(e)))
report("result", result)
