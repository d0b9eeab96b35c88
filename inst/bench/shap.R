#!/usr/bin/env Rscript
# histboost's side of shap.py: times hb_shap() on XGBoost's model, and prints a line of JSON.
#
#     shap.R DIR/NAME cuda|cpu THREADS
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
args <- commandArgs(trailingOnly = TRUE)
folder <- args[[1]]
model <- histboost::hb_read_xgboost(file.path(folder, "model.json"))
rows <- jsonlite::read_json(file.path(folder, "rows.json"))
x <- read_part(folder, "test")$x

result <- list(gap = 0)
for (task in names(rows)) {
  some <- x[seq_len(rows[[task]]), , drop = FALSE]
  explain <- function() histboost::hb_shap(model, some, task == "interactions", args[[2]], as.integer(args[[3]]))
  result[[task]] <- min(seconds(shap <- explain()), replicate(5, seconds(explain(), collect_first = FALSE)))
  theirs <- readBin(file.path(folder, task), "double", length(shap), size = 4)
  result$gap <- max(result$gap, abs(as.vector(shap) - theirs))
}
cat(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA), "\n")
