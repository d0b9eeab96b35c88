# An old ranker sorted the rows mostly by `fame`, which is worth nothing. A row is seen with the chance 1 / position.
simulate_clicks <- function(queries, noise = 0.25) {
  rows <- data.frame(search = rep(seq_len(queries), each = 8), worth = runif(8 * queries), fame = runif(8 * queries))
  rows$shown <- ave(-(rows$fame + 0.3 * rows$worth + rnorm(nrow(rows), sd = noise)), rows$search, FUN = rank)
  rows$click <- rbinom(nrow(rows), 1, (0.1 + 0.8 * rows$worth) / rows$shown)
  rows
}

true_ndcg <- function(fit, rows) {
  summary(hb_rank_metrics(rows$worth, predict(fit, rows[c("worth", "fame")]), rows$search, "ndcg@3"))$mean
}
