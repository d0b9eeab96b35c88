# As a plugin scores: in single precision, one tree after another.
dump_scores <- function(file, x) {
  leaf <- function(node, row) {
    if (is.null(node$children)) {
      node$leaf
    } else {
      leaf(node$children[[2 - (row[[node$split]] < node$split_condition)]], row)
    }
  }
  trees <- jsonlite::read_json(file)
  apply(x, 1, function(row) Reduce(function(sum, tree) histboost:::as_single(sum + leaf(tree, row)), trees, 0))
}

dumped <- function(fit, ...) {
  file <- tempfile()
  suppressWarnings(hb_write_xgboost(fit, file, "dump", ...), classes = "histboost_warning_plugin_missing")
  file
}

test_that("least_score raises all scores alike, until none can be below it", {
  x <- as.matrix(expand.grid(a = 1:4, b = 1:4))
  fit <- histboost(x, -x[, 1] / 3 - x[, 2] / 7, trees = 30, depth = 1)
  for (least in c(0, 0.7)) {
    scores <- dump_scores(dumped(fit, least_score = least), x)
    expect_gte(min(scores), least)
    expect_equal(scores - least, predict(fit, x) - min(predict(fit, x)), tolerance = 1e-5)
  }
  expect_equal(dump_scores(dumped(fit, least_score = -9), x), predict(fit, x), tolerance = 1e-5)
  expect_refusal(hb_write_xgboost(fit, tempfile(), least_score = 0), "only for a dump")
  expect_refusal(dumped(fit, least_score = NA), "`least_score`")
})

test_that("a warning names the features whose missing values a plugin would send the other way", {
  write <- function(a, y) hb_write_xgboost(histboost(data.frame(a), y, trees = 1, depth = 1), tempfile(), "dump")
  expect_warning(write(c(1, 2, NA), c(0, 9, 0)), "OpenSearch")
  expect_warning(write(c(1, 2, NA), c(0, 9, 9)), "reads it as 0")
  expect_no_warning(write(c(-2, -1, NA), c(0, 9, 9)))
})
