# Reads a data set of the suite, for suite.R and distributions.R.

# A split holds out a fifth of the rows. A set of up to 20,000 rows has two splits, and a larger one has one.
read_splits <- function(folder, name) {
  rows <- utils::read.csv(file.path(folder, paste0(name, ".csv.xz")), na.strings = "", stringsAsFactors = TRUE)
  rows[] <- lapply(rows, function(column) if (is.factor(column)) column else as.double(column))
  set.seed(1)
  rows <- rows[sample(nrow(rows)), ]
  lapply(seq_len(1 + (nrow(rows) <= 20000)), function(k) {
    lapply(split(rows, ifelse(seq_len(nrow(rows)) %% 5 == k, "test", "train")), function(part) {
      list(x = part[names(part) != "target"], y = part$target)
    })
  })
}
