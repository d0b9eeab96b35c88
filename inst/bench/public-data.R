# Reads the public data sets, for the R scripts beside it. docs/performance.md says which files their folder must hold.

path <- function(...) file.path(commandArgs(trailingOnly = TRUE)[[1]], ...)

read_letor <- function(folder, files, dense) {
  parts <- lapply(path(folder, files), hb_read_svmlight)
  parts <- lapply(path(folder, files), hb_read_svmlight, columns = max(vapply(parts, function(part) ncol(part$x), 0L)))
  x <- do.call(rbind, lapply(parts, `[[`, "x"))
  query <- unlist(Map(function(part, k) if (!is.null(part$query)) paste(k, part$query), parts, seq_along(parts)))
  list(
    x = if (dense) as.matrix(x) else x,
    y = unlist(lapply(parts, `[[`, "y")),
    query = if (!is.null(query)) match(query, unique(query))
  )
}

read_adult <- function() {
  files <- path("adult", c("adult-train.csv.xz", "adult-test.csv.xz"))
  rows <- do.call(rbind, lapply(files, utils::read.csv, header = FALSE, strip.white = TRUE, na.strings = "?"))
  list(x = utils::type.convert(rows[1:14], as.is = FALSE), y = as.numeric(startsWith(rows[[15]], ">")))
}

read_housing <- function() {
  rows <- utils::read.csv(path("california-housing", "housing.csv.xz"), stringsAsFactors = TRUE)
  list(x = rows[names(rows) != "median_house_value"], y = rows$median_house_value)
}

read_reuters <- function() {
  set <- read_letor("reuters-acq", c("small_train.dat.xz", "small_test.dat.xz"), dense = FALSE)
  list(x = set$x, y = as.numeric(set$y > 0))
}

readers <- list(
  mq2008 = function() read_letor("mq2008", c("train.txt.xz", "vali.txt.xz", "test.txt.xz"), dense = TRUE),
  `lightgbm-rank` = function() read_letor("lightgbm-rank", c("rank.train.xz", "rank.test.xz"), dense = TRUE),
  `mslr-sample` = function() {
    read_letor("mslr-sample", sprintf("mslr_fold1_%s_sample.txt.xz", c("valid", "test")), dense = TRUE)
  },
  adult = read_adult,
  `california-housing` = read_housing,
  `reuters-acq` = read_reuters
)

# Five folds repeated three times, as whether each row is held out. Queries stay whole.
repeated_folds <- function(set) {
  unit <- if (is.null(set$query)) seq_along(set$y) else set$query
  set.seed(1)
  folds <- replicate(3, sample(rep_len(1:5, max(unit)))[unit], simplify = FALSE)
  unlist(lapply(folds, function(fold) lapply(1:5, `==`, fold)), recursive = FALSE)
}
