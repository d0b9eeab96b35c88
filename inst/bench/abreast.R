#!/usr/bin/env Rscript
# The cost of growing many models abreast on the same bins, each with its own settings and held-out rows.
#
#     abreast.R [DEVICE] [ROWS] [MODELS]      by default cuda, 20000 and 64
source(file.path(dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "workload.R"))
args <- commandArgs(trailingOnly = TRUE)
device <- if (length(args) > 0) args[[1]] else "cuda"
rows <- if (length(args) > 1) as.integer(args[[2]]) else 20000L
models <- if (length(args) > 2) as.integer(args[[3]]) else 64L
rounds <- 300L
inside <- asNamespace("histboost")

set.seed(1)
x <- matrix(stats::rnorm(rows * 20), rows)
binned <- histboost::hb_data(x, sin(x[, 1]) * x[, 2] + x[, 3]^2 + stats::rnorm(rows), device = device)

# The steps of histboost() up to its problem.
problem_of <- rlang::new_function(
  formals(histboost::histboost),
  quote(with_problem(read_call(environment()), identity)),
  inside
)
problem <- problem_of(binned, trees = rounds, seed = 1, device = device)
watches <- lapply(inside$split_folds(problem, 5L), inside$watch_split, problem)

plans_with <- function(depths) {
  lapply(seq_len(models), function(k) {
    own <- list(
      depth = depths[[k %% length(depths) + 1]],
      learning_rate = stats::runif(1, 0.02, 0.2),
      l2 = stats::rlnorm(1),
      row_sample = sample(c(0.7, 1), 1),
      column_sample = sample(c(0.7, 1), 1),
      seed = k
    )
    inside$new_plan(replace(problem$settings, names(own), own), rounds, Inf, watches[k %% 5 + 1])
  })
}

# nolint start: object_usage_linter. It is defined in another file.
median_seconds <- function(run) stats::median(replicate(5, seconds(run())))
# nolint end
plain <- median_seconds(function() histboost::histboost(binned, trees = rounds, depth = 6, seed = 1, device = device))
cat(sprintf("One fit of depth 6 with nothing held out: %.3f s\n\n", plain))
cat("| Depths | Abreast, s | One of them alone, s | Ratio | Ratio to that one fit | Identical |\n")
cat("| --- | --- | --- | --- | --- | --- |\n")
for (depths in list(6L, 3:8)) {
  plans <- plans_with(depths)
  alone <- seconds(separate <- lapply(plans, function(plan) inside$boost_folds(problem, plan, list(problem)))) / models
  together <- median_seconds(function() inside$boost_abreast(problem, plans, list(problem)))
  cat(sprintf(
    "| %s | %.3f | %.3f | %.1f | %.1f | %s |\n",
    paste(unique(range(depths)), collapse = " to "),
    together,
    alone,
    together / alone,
    together / plain,
    if (identical(inside$boost_abreast(problem, plans, list(problem)), separate)) "yes" else "NO"
  ))
}
