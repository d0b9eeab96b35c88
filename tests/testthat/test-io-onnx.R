# Each case's results from ONNX Runtime, once the file has passed the checker.
# nolint start: object_usage_linter.
onnx_scores <- function(cases, rows) {
  jobs <- lapply(unname(cases), function(case) {
    as_text <- function(x) if (is.character(x)) replace(x, is.na(x), "") else sub("NA", "nan", sprintf("%.17g", x))
    file <- do.call(hb_write_onnx, c(list(case$fit, tempfile(fileext = ".onnx")), case$asked))
    list(file = jsonlite::unbox(file), columns = lapply(served_columns(case, rows), as_text))
  })
  python <- serving_program("python")
  printed <- run_program(python, test_path("onnx", "score.py"), input = jsonlite::toJSON(jobs))
  lapply(jsonlite::fromJSON(printed, simplifyDataFrame = FALSE), function(result) {
    matrix(as.double(result$values), nrow(rows), byrow = TRUE, dimnames = list(NULL, result$names))
  })
}
# nolint end

test_that("ONNX Runtime gives predict()'s results", {
  serving_program("python")
  set.seed(1)
  rows <- serving_rows()
  cases <- portable_cases(rows)
  found <- stats::setNames(onnx_scores(cases, rows), names(cases))
  for (name in names(cases)) {
    expect_scores(found[[name]], expected_scores(cases[[name]], rows), name)
  }
  expect_identical(colnames(found$ensemble), c("low", "mid", "high"))
  expect_identical(colnames(found$calibrated), "FALSE")
})

test_that("thresholds are doubles, and deep trees may split on large sets of levels", {
  serving_program("python")
  set.seed(2)
  labels <- function(count) sample(paste0("level", seq_len(count)), 4000, replace = TRUE)
  rows <- data.frame(hb1 = 1.7e9 + runif(4000) / 100, a = labels(1200), b = labels(60), c = labels(20))
  y <- rank(rows$hb1) / 1000 + rnorm(4000)
  case <- list(fit = histboost(rows, y, trees = 5, depth = 8, l2 = 0, node_sample = 0.5, seed = 1))
  expect_scores(onnx_scores(list(case), rows)[[1]], expected_scores(case, rows), "sets")
})

test_that("a column with the output's name is refused", {
  fit <- histboost(data.frame(response = 1:9), 1:9 + 0.5, trees = 1)
  expect_refusal(hb_write_onnx(fit, tempfile()), "Rename it")
})
