#!/usr/bin/env Rscript
# Vector leaves beside a tree for each class, with 100 classes. Each stops early on other rows.
#
#     classes.R [DEVICE] [ROWS]      by default cuda and 50000
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
args <- commandArgs(trailingOnly = TRUE)
device <- if (length(args) > 0) args[[1]] else "cuda"
rows <- if (length(args) > 1) as.integer(args[[2]]) else 50000L

# Each class is two clouds in 12 of the 30 columns.
set.seed(1)
centres <- cbind(matrix(stats::rnorm(200 * 12), 200), matrix(0, 200, 18))
draw <- function(rows) {
  cloud <- sample(200, rows, replace = TRUE)
  list(x = centres[cloud, ] + stats::rnorm(rows * 30, sd = 0.7), y = factor(cloud %% 100))
}
train <- draw(rows)
test <- draw(rows)

cat("| Leaves | Rounds | Fit, s | Predict, s | Log loss |\n| --- | --- | --- | --- | --- |\n")
for (vector_leaves in c(FALSE, TRUE)) {
  fit <- function(...) {
    histboost::histboost(train$x, train$y, vector_leaves = vector_leaves, learning_rate = 0.2, device = device, seed = 1, ...)
  }
  rounds <- fit(trees = 2000, patience = 10, validation = draw(rows / 5))$settings$trees
  fitting <- seconds(model <- fit(trees = rounds))
  loss <- histboost::hb_evaluate(model, test$x, test$y, metrics = "logloss", device = device)
  predicting <- seconds(predict(model, test$x, device = device))
  kind <- if (vector_leaves) "Vectors" else "Single values"
  cat(sprintf("| %s | %d | %.3f | %.3f | %.4f |\n", kind, rounds, fitting, predicting, loss))
}
