#!/usr/bin/env Rscript
# How well each way of learning from simulated clicks ranks: NDCG@5 against the true grades, as a mean of five logs.
#
#     clicks.R
library(histboost)

# The old ranker follows a row's worth as far as its `skill`, and otherwise a column that is worth nothing. A row is
# looked at with the chance 1 / position^decay, which is cut to the share `plain` for the rows that have no picture.
simulate <- function(queries, noise = 1, decay = 1, skill = 0.3, plain = 1) {
  x <- matrix(stats::rnorm(queries * 10 * 6), ncol = 6)
  query <- rep(seq_len(queries), each = 10)
  worth <- x[, 1] + x[, 2] * x[, 3]
  grade <- findInterval(worth + stats::rnorm(nrow(x), sd = 0.5), c(0, 1, 2))
  old_score <- skill * worth + (1 - skill) * x[, 4] + stats::rnorm(nrow(x), sd = noise)
  shown <- stats::ave(-old_score, query, FUN = rank)
  chance <- shown^-decay * ifelse(x[, 5] > 0, 1, plain)
  click <- stats::rbinom(nrow(x), 1, chance * (0.1 + 0.3 * grade))
  list(x = x, query = query, grade = grade, shown = shown, chance = chance, click = click)
}

logs <- list(
  `No bias` = list(decay = 0),
  `A poor, noisy order` = list(),
  `The same, with steep bias` = list(decay = 2),
  `A poor, fixed order` = list(noise = 0),
  `A good, fixed order` = list(noise = 0, skill = 1),
  `Pictures draw looks` = list(plain = 0.3)
)
set.seed(1)
test <- simulate(2000)
cat("| Log | Raw clicks | Estimated bias | Known propensities | Clipped at 0.1 |\n| --- | --- | --- | --- | --- |\n")
for (name in names(logs)) {
  values <- replicate(5, {
    log <- do.call(simulate, c(2000, logs[[name]]))
    ndcg <- function(...) {
      fit <- histboost(log$x, log$click, query = log$query, trees = 100, depth = 4, ...)
      hb_evaluate(fit, test$x, test$grade, query = test$query, metrics = "ndcg@5")
    }
    c(
      ndcg(),
      suppressWarnings(ndcg(position = log$shown), classes = "histboost_warning_position_bias"),
      ndcg(propensity = log$chance),
      ndcg(propensity = log$chance, least_propensity = 0.1)
    )
  })
  cat("|", paste(c(name, sprintf("%.3f", rowMeans(values))), collapse = " | "), "|\n")
}
