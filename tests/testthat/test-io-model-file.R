set.seed(1)
rows <- serving_rows()
cases <- serving_cases(rows)

saved <- function(fit) hb_save(fit, tempfile(fileext = ".hbm"))

library_scores <- function(file, columns, asked = NULL) {
  scale <- match(
    c(asked$type, "response")[[1]],
    c("response", "link", "parameters", "quantile", "survival", "incidence")
  ) -
    1L
  columns <- columns[histboost:::engine_read_document(file)$columns$name]
  by_row <- function(convert) do.call(rbind, lapply(columns, convert))
  numbers <- by_row(function(column) if (is.character(column)) numeric(length(column)) else column)
  scores <- histboost:::engine_score_file(
    file,
    numbers,
    by_row(function(column) enc2utf8(as.character(column))),
    scale,
    as.double(c(asked$times, asked$probs))
  )
  matrix(histboost:::nan_to_na(scores), ncol(numbers), byrow = TRUE)
}

test_that("a loaded model and the scoring library give the same bits as the model did", {
  for (name in names(cases)) {
    case <- cases[[name]]
    file <- saved(case$fit)
    expected <- expected_scores(case, rows)
    expect_identical(expected_scores(replace(case, "fit", list(hb_load(file))), rows), expected, label = name)
    columns <- served_columns(case, rows)
    expect_identical(library_scores(file, columns, case$asked), expected, label = name)
    expect_identical(
      library_scores(file, lapply(columns, head, 9), case$asked),
      expected[1:9, , drop = FALSE],
      label = name
    )
    expect_identical(
      library_scores(file, columns, list(type = "link")),
      expected_scores(case, rows, list(type = "link")),
      label = name
    )
  }
})

test_that("every derived predictor is used by the case that is to test it", {
  fit <- cases$derived$fit
  used <- fit$features$derived[unique(pmax(fit$forest$feature + 1 - length(fit$features$name), 0))]
  expect_length(unique(vapply(used, `[[`, "", "operation")), 11)
})

test_that("the file keeps all of a model, so that it can be evaluated, updated and continued", {
  for (name in c("ordinal", "ensemble", "calibrated", "ranker")) {
    expect_identical(hb_load(saved(cases[[name]]$fit)), cases[[name]]$fit)
  }
  k <- 3
  fit <- histboost(log(mpg) ~ scale(wt) + I(hp / k), mtcars, weights = carb, trees = 5, validation = 0.2, seed = 1)
  fit <- hb_calibrate(fit, mtcars)
  loaded <- hb_load(saved(fit))
  expect_identical(predict(loaded, mtcars, interval = "prediction"), predict(fit, mtcars, interval = "prediction"))
  expect_identical(hb_evaluate(loaded, mtcars), hb_evaluate(fit, mtcars))
  expect_identical(update(loaded, data = mtcars)$forest, update(fit, data = mtcars)$forest)
  continued <- function(init) histboost(log(mpg) ~ scale(wt) + I(hp / k), mtcars, init = init, trees = 2)$forest
  expect_identical(continued(loaded), continued(fit))
})

test_that("models of the older formats can be saved", {
  old <- readRDS(test_path("models", "format-2.rds"))
  for (case in old$cases) {
    expect_identical(predict(hb_load(saved(case$fit)), old$data), predict(case$fit, old$data))
  }
})

test_that("a file of version 1 loads", {
  old <- readRDS(test_path("models", "format-3.rds"))
  expect_identical(predict(hb_load(test_path("models", "version-1.hbm")), old$data, "link"), old$cases[[1]]$link)
})

test_that("a term that needs R is refused by name, and code that prediction does not need is left out", {
  own <- function(x) x + 1
  refused <- function(term, cause) {
    formula <- stats::reformulate(term, "mpg")
    data <- transform(mtcars, kind = factor(gear), at = .POSIXct(wt * 1e4), day = .Date(hp))
    fit <- suppressWarnings(histboost(formula, data, trees = 1))
    expect_refusal(saved(fit), cause)
    expect_refusal(hb_sql(fit), "can be computed only in R")
  }
  refused("own(wt)", "your own own()")
  refused("I(wt - mean(wt))", "`I(wt - mean(wt))`")
  refused("I(Sys.Date() - day)", "Sys.Date()")
  refused("splines::ns(wt, 2)", "ns()")
  refused("round(wt, 1)", "arguments")
  refused("cut(wt, 3)", "depend on the rows")
  refused("as.integer(kind)", "labels")
  refused("I(at - rev(at))", "rev()")
  refused("I(at - at)", "dates")
  log <- function(x) x
  refused("log(wt)", "your own log()")
  loaded <- hb_load(saved(histboost(own(mpg) ~ wt, mtcars, trees = 1)))
  expect_refusal(hb_evaluate(loaded, mtcars), "Pass `y`")
  expect_refusal(hb_save(loaded, tempfile(fileext = ".gz")), "compressed")
})

test_that("a damaged file is refused", {
  file <- saved(histboost(mpg ~ log(wt), mtcars, trees = 1, depth = 1))
  bytes <- readBin(file, "raw", file.size(file))
  load <- function(bytes) hb_load(`[[`(list(writeBin(bytes, file), file), 2))
  for (at in c(1:24, seq(25, length(bytes), 97))) {
    expect_error(load(replace(bytes, at, !bytes[[at]])), class = "histboost_error_file")
    expect_error(load(bytes[seq_len(at - 1)]), class = "histboost_error_file")
  }
  expect_refusal(load(c(bytes, bytes)), "beyond its end")
  expect_refusal(load(replace(bytes, 9, as.raw(2))), "Upgrade histboost")
  saveRDS(mtcars, file)
  expect_refusal(hb_load(file), "readRDS")
  expect_refusal(load(charToRaw("CBM1....")), "is a CatBoost model")
})

test_that("loading runs no code from the file", {
  file <- saved(histboost(mpg ~ log(wt), mtcars, trees = 1))
  document <- histboost:::engine_read_document(file)
  load_with <- function(field, value) {
    document$model$recipe$computed[[1]][[field]] <- histboost:::stored_value(value)
    writeBin(histboost:::engine_write_document(document), file)
    hb_load(file)
  }
  expect_refusal(load_with("expression", quote(log(file.create("made")))), "cannot be loaded")
  expect_refusal(load_with("expression", quote((file.create)("made"))), "cannot be loaded")
  expect_identical(load_with("functions", list(log = "tcltk"))$recipe$computed[[1]]$functions, list(log = "base"))
})

test_that("the examples in C and Python give predict()'s results", {
  folder <- dirname(serving_program("histboost-score", "HISTBOOST_SCORING"))
  case <- cases$softmax
  file <- saved(case$fit)
  row <- rows[1, ]
  row[] <- NA
  row[c("real", "town")] <- list(0.25, "town3")
  printed <- run_program(file.path(folder, "histboost-score"), file, "real=0.25", "town=town3")
  expected <- predict(case$fit, row)
  expect_identical(printed, sprintf("%s\t%.17g", colnames(expected), expected))

  table <- tempfile(fileext = ".csv")
  texts <- transform(
    rows,
    real = ifelse(is.na(real), NA, sprintf("%.17g", real)),
    flag = flag + 0,
    at = format(at, "%FT%H:%M:%OS2", "UTC"),
    wait = as.double(wait)
  )
  write.csv(texts, table, na = "", row.names = FALSE, fileEncoding = "UTF-8")
  script <- system.file("serving", "score.py", package = "histboost")
  printed <- run_program(serving_program("python"), script, file.path(folder, "libhistboost.so"), file, table)
  found <- histboost:::engine_parse_numbers(unlist(strsplit(printed[-1], ",")))
  expect_identical(matrix(found, nrow(rows), byrow = TRUE), expected_scores(case, rows))
})

test_that("the library allocates nothing to score a row", {
  program <- serving_program("count-allocations", "HISTBOOST_SCORING")
  for (case in cases[c("ensemble", "derived", "ordinal", "quantile.1", "exposure")]) {
    counts <- as.integer(run_program(program, saved(case$fit)))
    expect_gt(counts[[1]], 100)
    expect_identical(counts[[2]], 0L)
  }
})
