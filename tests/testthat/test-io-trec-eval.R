our_name <- function(theirs) {
  fixed <- c(
    map = "map",
    bpref = "bpref",
    rbp = "rbp",
    ndcg = "ndcg",
    recip_rank = "mrr",
    set_P = "precision",
    set_recall = "recall",
    `ndcg_1=3,2=9,4=4.5` = "ndcg"
  )
  cut <- c(P = "precision", recall = "recall", ndcg_cut = "ndcg", map_cut = "map", success = "success", unj = "judged")
  with_cutoff <- cut[sub("_[0-9]+$", "", theirs)]
  unname(ifelse(is.na(with_cutoff), fixed[theirs], paste0(with_cutoff, "@", sub(".*_", "", theirs))))
}

test_on_devices("every figure that trec_eval publishes for these metrics is matched", function(device) {
  path <- function(name) public_file("trec-eval", paste0(name, ".xz"))
  check <- function(output, qrels, run, ...) {
    published <- utils::read.table(
      path(output),
      colClasses = "character",
      quote = "",
      col.names = c("measure", "query", "value")
    )
    published$metric <- our_name(published$measure)
    published <- published[!is.na(published$metric), ]
    found <- hb_trec_eval(path(qrels), path(run), unique(published$metric), device = device, ...)
    table <- rbind(as.matrix(found[-1]), summary(found)$mean)
    rownames(table) <- c(found$query, "all")
    is_judged <- startsWith(colnames(table), "judged")
    table[, is_judged] <- 1 - table[, is_judged]
    expect_gt(nrow(published), 8)
    expect_identical(sprintf("%.4f", table[cbind(published$query, published$metric)]), published$value)
  }
  for (output in c("out.test", "out.test.a", "out.test.aq")) {
    check(output, "qrels.test", "results.test")
  }
  check("out.test.aql", "qrels.rel_level", "results.test", level = 2)
  check("out.test.aqc", "qrels.test", "results.trunc", complete = TRUE)
  check("out.test.aqcM", "qrels.test", "results.trunc", complete = TRUE, most_retrieved = 100)
  check("out.test.meas_params", "qrels.test", "results.test", gain = c(0, 3, 9, 3, 4.5))
})

test_on_devices("ties, unjudged, unretrieved and negative documents follow trec_eval's rules", function(device) {
  qrels <- data.frame(
    query = c(1, 1, 1, 1, 2, 3),
    doc = c("a", "B", "c", "d", "a", "a"),
    relevance = c(1, 2, -1, 1, 0, 1)
  )
  run <- data.frame(query = c(1, 1, 1, 1, 2, 4), doc = c("B", "a", "x", "c", "a", "a"), score = c(1, 1, 2, 0, 1, 1))
  evaluate <- function(...) hb_trec_eval(qrels, run, c("map@2", "ndcg", "recall", "mrr", "err"), device = device, ...)
  # By hand: query 1 is ordered x, a, B, c, and d is not retrieved.
  ndcg <- (1 / log2(3) + 2 / 2) / (2 + 1 / log2(3) + 1 / 2)
  expect_equal(unname(as.matrix(evaluate()[-1])), rbind(c(1 / 6, ndcg, 2 / 3, 1 / 2, 1 / 8 + 9 / 48), 0))
  expect_equal(unlist(evaluate(level = 2)[1, 2:5], use.names = FALSE), c(0, ndcg, 1, 1 / 3))
  expect_identical(evaluate(complete = TRUE)$query, c("1", "2", "3"))
  expect_refusal(hb_trec_eval(qrels, run[c(1, 1), ]), "distinct within each query")
  expect_refusal(hb_trec_eval(qrels, run[6, ]), "no query that")
  expect_warning(hb_trec_eval(qrels, run[3, ]), "no document that")
})
