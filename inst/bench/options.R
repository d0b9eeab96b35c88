#!/usr/bin/env Rscript
# What each objective and way of growing costs, as a multiple of the time of squared error by levels.
#
#     options.R [DEVICE] [ROWS]      by default cuda and 2000000; 40 columns, 100 rounds, binned beforehand
library(histboost)
args <- replace(c("cuda", "2e6"), seq_along(commandArgs(trailingOnly = TRUE)), commandArgs(trailingOnly = TRUE))
rows <- as.numeric(args[[2]])
set.seed(1)
x <- matrix(runif(rows * 40), rows)
amount <- exp(sin(6 * x[, 1]) + x[, 2] * x[, 3] + rowMeans(x[, 4:20]) + rnorm(rows, sd = 0.3))
bin <- function(y) hb_data(x, y, device = args[[1]])
amounts <- bin(amount)
times <- bin(survival::Surv(amount, runif(rows) < 0.7))

cases <- list(
  squared = list(amounts),
  `leaves = 64` = list(amounts, leaves = 64),
  `leaves = 255` = list(amounts, leaves = 255),
  monotone = list(amounts, monotone = c(V2 = 1, V3 = 1)),
  `gradient sampling` = list(amounts, row_sample = 0.3, sampling = "gradient"),
  poisson = list(amounts, objective = "poisson"),
  quantile = list(amounts, objective = "quantile"),
  huber = list(amounts, objective = "huber"),
  ordinal = list(bin(findInterval(amount, c(1, 2, 3, 5))), objective = "ordinal"),
  cox = list(times),
  aft = list(times, objective = "aft")
)
seconds <- function(case) system.time(do.call(histboost, c(case, trees = 100)))[["elapsed"]]
invisible(seconds(cases$squared))
taken <- vapply(cases, seconds, 0)
cat(sprintf("%18s %7.2f s %5.1f\n", names(taken), taken, taken / taken[[1]]), sep = "")
