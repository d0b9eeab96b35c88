read_example <- function() {
  lines <- c("2 qid:1 1:0.5 3:4 # a", "0 qid:1 2:1 # b 0.3", "1 qid:2 1:7 # a")
  hb_read_svmlight(text_file(lines)) # nolint: object_usage_linter.
}

test_that("the rows are a table with two indices, and a list with one", {
  rows <- read_example()
  expect_identical(rows$doc, c("a", "b", "a"))
  expect_null(hb_read_svmlight(text_file(c("2 qid:1 1:1 # from a", "0 qid:1 2:1 # from b")))$doc)
  expect_length(rows, 5)
  expect_identical(rows["y"], list(y = c(2, 0, 1)))
  colnames(rows) <- c("text", "title", "age")
  expect_identical(
    as.data.frame(rows[rows$y > 0, c("age", "text")]),
    data.frame(y = c(2, 1), query = 1:2, doc = "a", age = c(4, 0), text = c(0.5, 7))
  )
  expect_output(print(rows), "3 rows in 2 queries")
  expect_refusal(rows[4, ], "not there")
  expect_refusal(colnames(rows) <- "one", "3 distinct names")
})

test_that("files are joined by their features' names", {
  rows <- read_example()
  expect_identical(rbind(rows[1:2, ], rows[3, ]), rows)
  joined <- rbind(hb_read_svmlight(text_file("1 qid:9 1:2")), rows)
  expect_identical(unname(as.matrix(joined$x)), rbind(c(2, 0, 0), c(0.5, 0, 4), c(0, 1, 0), c(7, 0, 0)))
  expect_identical(joined$doc, c(NA, "a", "b", "a"))
  expect_warning(rbind(rows, rows), class = "histboost_warning_shared_query")
  expect_refusal(rbind(rows, hb_read_svmlight(text_file("1 1:2"))), "Only some of the files have queries")
})
