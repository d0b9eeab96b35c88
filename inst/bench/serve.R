#!/usr/bin/env Rscript
# The time that the C libraries take for a row, alone and in a batch, with 500 trees of depth 6 on one thread.
#
#     serve.R SCORING_BUILD PEERS_PREFIX
#
# SCORING_BUILD is the folder in which CMake built the library. PEERS_PREFIX has `include` and `lib` folders with
# XGBoost and LightGBM, as conda-forge's libxgboost and liblightgbm give. It also needs their R packages.
here <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
args <- normalizePath(commandArgs(trailingOnly = TRUE))
files <- tempfile(fileext = c(".rows", ".hbm", ".json", ".txt", ""))

set.seed(1)
x <- matrix(stats::rnorm(50000 * 30), ncol = 30)
y <- rowSums(sin(x * x[, 30:1])) + stats::rnorm(nrow(x))
writeBin(c(t(x)), files[[1]])
fit <- histboost::histboost(x, y, trees = 500, depth = 6, device = "cpu")
histboost::hb_save(fit, files[[2]])
invisible(xgboost::xgb.save(
  xgboost::xgb.train(list(max_depth = 6, eta = 0.1), xgboost::xgb.DMatrix(x, y), 500),
  files[[3]]
))
settings <- list(objective = "regression", max_depth = 6, num_leaves = 64, min_data_in_leaf = 1)
lightgbm::lgb.save(lightgbm::lgb.train(settings, lightgbm::lgb.Dataset(x, label = y), 500, verbose = -1), files[[4]])

libraries <- c(args[[1]], file.path(args[[2]], "lib"))
flags <- c(
  paste0("-I", c(file.path(here, "../../src/scoring"), file.path(args[[2]], "include"))),
  paste0("-L", libraries),
  paste0("-Wl,-rpath,", libraries)
)
compile <- c("-O2", file.path(here, "serve.c"), flags, "-lhistboost", "-lxgboost", "-l_lightgbm", "-o", files[[5]])
stopifnot(system2("cc", shQuote(compile)) == 0)

run <- function() {
  from_c <- utils::read.table(text = system2(files[[5]], c(files[[1]], dim(x), files[2:4]), stdout = TRUE))
  in_r <- sum(system.time(predict(fit, x, device = "cpu", threads = 1))[1:2])
  rbind(as.matrix(from_c), c(NA, 1e6 * in_r / nrow(x)))
}
times <- apply(replicate(5, run()), 1:2, stats::median)
dimnames(times) <- list(c("histboost", "XGBoost", "LightGBM", "histboost in R"), c("one row, us", "in a batch, us"))
print(signif(times, 3))
