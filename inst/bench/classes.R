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

fit <- function(...) histboost::histboost(train$x, train$y, learning_rate = 0.2, device = device, seed = 1, ...)
watched <- draw(rows / 2)
losses <- function(...) fit(trees = 1000, patience = 10, validation = watched, ...)$history$value
separate <- losses()
vectors <- losses(vector_leaves = TRUE)
cases <- data.frame(
  name = c("A tree for each class, at its best", "Vector leaves, as good", "As many rounds", "At their best"),
  vector_leaves = c(FALSE, TRUE, TRUE, TRUE),
  trees = c(which.min(separate), match(TRUE, vectors <= min(separate)), which.min(separate), which.min(vectors))
)

cat("| | Rounds | Fit, s | Predict, s | Log loss |\n| --- | --- | --- | --- | --- |\n")
for (case in split(cases, seq_len(nrow(cases)))) {
  fitting <- seconds(model <- fit(trees = case$trees, vector_leaves = case$vector_leaves))
  loss <- histboost::hb_evaluate(model, test$x, test$y, metrics = "logloss", device = device)
  predicting <- min(replicate(3, seconds(predict(model, test$x, device = device))))
  cat(sprintf("| %s | %d | %.3f | %.3f | %.4f |\n", case$name, case$trees, fitting, predicting, loss))
}
