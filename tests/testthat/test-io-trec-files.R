test_that("judgments and runs are read as people have them", {
  qrels <- hb_read_qrels(text_file(c("\ufeff# judged\r", "007 0 NA\t-1\r", "", "  q2 1.5 caf\u00e9#1 2 ")))
  expect_identical(qrels, data.frame(query = c("007", "q2"), doc = c("NA", "caf\u00e9#1"), relevance = c(-1, 2)))
  run <- hb_read_run(text_file("1\tQ0\td'1\t0\t  -2.5e1\tmine and more"))
  expect_identical(run, data.frame(query = "1", doc = "d'1", rank = 0L, score = -25, tag = "mine"))
})

test_that("what is written reads back", {
  set.seed(1)
  run <- data.frame(query = 1e5, doc = c("a", "b", "c"), score = c(runif(2) + 1:2, -1e-300))
  file <- tempfile(fileext = ".gz")
  hb_write_run(run, file, "trial")
  expect_identical(
    hb_read_run(file),
    data.frame(query = "100000", doc = run$doc, rank = c(2L, 1L, 3L), score = run$score, tag = "trial")
  )
  hb_write_qrels(data.frame(query = "q", doc = 1:2, relevance = c(-1, 3)), file)
  expect_identical(readLines(file), c("q 0 1 -1", "q 0 2 3"))
  expect_refusal(hb_write_qrels(data.frame(query = 1, doc = 1, relevance = 0.5), file), "whole numbers")
  expect_refusal(hb_write_run(run, file, "my run"), "without blanks")
  expect_refusal(hb_write_run(transform(run, doc = NA), file), "an id for every row")
  expect_length(readLines(file), 2)
})

test_that("a malformed line is refused with its number", {
  expect_refusal(hb_read_qrels(text_file(c("1 0 a 1", "", "1 Q0 b 1 2.5 run"))), "Line 3")
  expect_refusal(hb_read_qrels(text_file(c("1 0 a 1", "1 0 b high"))), "Line 2")
  expect_refusal(hb_read_qrels(text_file(c("1 0 a 1", "2 0 a 1", "1 0 a 0"))), "Line 3")
  expect_refusal(hb_read_run(text_file(c("1 Q0 a 1 2 x", "1 Q0 b 2 1,5 x"))), "Line 2")
  expect_refusal(hb_read_run(text_file("1 0 a 1")), "has 4 fields")
  expect_refusal(hb_read_run(text_file("")), "no rows")
})

test_that("what write.table() quotes is read without its quotes", {
  file <- tempfile()
  write.table(data.frame(c("301", "302"), 0, c("a", "b"), 1:2), file, row.names = FALSE, col.names = FALSE)
  expect_identical(hb_read_qrels(file), data.frame(query = c("301", "302"), doc = c("a", "b"), relevance = c(1, 2)))
  expect_identical(hb_read_qrels(text_file(c('1 0 "a" 1', "1 0 b 1")))$doc, c('"a"', "b"))
})

test_that("what spreadsheets and Windows spoil is refused with its cause", {
  expect_refusal(hb_read_qrels(text_file(c("1 0 a 1", "#N/A 0 b 1"))), "Line 2")
  expect_refusal(hb_read_qrels(text_file("1,0,a,1")), "parted by blanks or tabs")
  file <- tempfile()
  writeBin(iconv("1 0 a 1\n", "UTF-8", "UTF-16LE", toRaw = TRUE)[[1]], file)
  expect_refusal(hb_read_qrels(file), "save it as UTF-8")
})

test_that("ids are written and read back as they were spelt", {
  ids <- list(c("007", "7"), factor(c("007", "7")), c(100000L, 7L), c(1e5, 1.1), c(1e15, 0.1 + 0.2))
  spelt <- list(
    c("007", "7"),
    c("007", "7"),
    c("100000", "7"),
    c("100000", "1.1"),
    c("1000000000000000", "0.30000000000000004")
  )
  for (k in seq_along(ids)) {
    run <- hb_read_run(hb_write_run(data.frame(query = ids[[k]], doc = ids[[k]], score = 1), tempfile()))
    expect_identical(run[c("query", "doc")], data.frame(query = spelt[[k]], doc = spelt[[k]]))
  }
})

test_that("BEIR's judgments and MS MARCO's runs are read", {
  qrels <- text_file(c("\ufeffquery-id\tcorpus-id\tscore\r", "q1\tMED-7\t2\r", "q1\t007\t0\r"))
  expect_identical(hb_read_qrels(qrels), data.frame(query = "q1", doc = c("MED-7", "007"), relevance = c(2, 0)))
  run <- text_file(c("q1\tMED-7\t2", "q1\t007\t1"))
  expect_identical(hb_read_run(run)$rank, 2:1)
  expect_identical(hb_trec_eval(qrels, run, "mrr")$mrr, 0.5)
})
