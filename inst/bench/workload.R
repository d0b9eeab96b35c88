# Reads what workloads.py writes, for the R scripts beside it.

read_meta <- function(folder) jsonlite::read_json(file.path(folder, "meta.json"), simplifyVector = TRUE)

read_part <- function(folder, part) {
  meta <- read_meta(folder)
  path <- function(suffix) file.path(folder, paste0(part, ".", suffix))
  read_all <- function(suffix, type, size) readBin(path(suffix), type, file.size(path(suffix)) / size)
  y <- read_all("y", "double", 8)
  if (file.exists(path("p"))) {
    x <- Matrix::sparseMatrix(
      i = read_all("i", "integer", 4),
      p = read_all("p", "integer", 4),
      x = read_all("v", "double", 8),
      dims = c(length(y), meta$cols),
      index1 = FALSE
    )
  } else {
    input <- file(path("x"), "rb")
    on.exit(close(input))
    x <- replicate(meta$cols, readBin(input, "double", length(y)), simplify = FALSE)
    for (j in seq_along(meta$factors)) {
      x[[j]] <- structure(as.integer(x[[j]]) + 1L, levels = as.character(seq_len(meta$factors[[j]])), class = "factor")
    }
    x <- list2DF(stats::setNames(x, paste0("x", seq_along(x))))
  }
  list(
    x = x,
    y = y,
    query = if (meta$task == "rank") read_all("q", "integer", 4),
    weights = if (file.exists(path("w"))) read_all("w", "double", 8)
  )
}

response_of <- function(part, meta) if (meta$task %in% c("binary", "multi")) factor(as.integer(part$y)) else part$y

seconds <- function(code, collect_first = TRUE) {
  if (collect_first) {
    gc()
  }
  start <- Sys.time()
  force(code)
  as.numeric(Sys.time() - start, units = "secs")
}
