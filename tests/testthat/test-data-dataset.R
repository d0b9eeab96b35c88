skip_if_not_installed("arrow")

# A file for each part, in a new folder.
dataset_of <- function(parts, format = "parquet", ...) {
  folder <- tempfile()
  dir.create(folder)
  write <- switch(format, parquet = arrow::write_parquet, feather = arrow::write_feather, csv = arrow::write_csv_arrow)
  for (k in seq_along(parts)) {
    write(parts[[k]], file.path(folder, sprintf("%02d.%s", k, format)), ...)
  }
  arrow::open_dataset(folder, format = format)
}

cut_up <- function(data, sizes) {
  parts <- split(data, factor(rep(seq_along(sizes), sizes), seq_along(sizes)))
  lapply(parts, droplevels, except = which(vapply(data, is.ordered, NA)))
}

same_model <- function(x, ...) histboost(x, ..., trees = 4, seed = 1, row_sample = 0.7)

test_on_devices(
  "a dataset gives the model of the whole table, with levels that differ between files",
  function(device) {
    set.seed(1)
    problem <- mixed_frame(900)
    data <- cbind(problem$x, class = cut(problem$y, 3), w = sample(0:3, 900, TRUE))
    data <- data[order(data$class), ]
    data$class[c(5, 600)] <- NA
    data$w[c(5, 600)] <- 1
    expected <- suppressWarnings(same_model(data[names(problem$x)], data$class, weights = data$w, bins = 30))
    local_internals(batch_cells = 7000)
    for (format in c("parquet", "feather")) {
      dataset <- dataset_of(cut_up(data, c(3, 0, 500, 397)), format, chunk_size = 100)
      expect_warning(binned <- hb_data(dataset, "class", weights = "w", bins = 30, device = device), "Dropped 2 rows")
      fit <- same_model(binned)
      expect_identical(hb_trees(fit), hb_trees(expected))
      expect_identical(fit[c("features", "response", "rows")], expected[c("features", "response", "rows")])
    }
  }
)

test_that("sampled cuts are those of the whole table, over several batches of one file", {
  set.seed(2)
  rows <- 1.2e5
  data <- data.frame(
    many = rnorm(rows),
    late = c(sample(3, 1e5, TRUE), runif(2e4)),
    zeros = rexp(rows) * (runif(rows) < 0.4),
    y = replace(rnorm(rows), 1:50 * 7, NA)
  )
  data$y <- data$y + data$many + 5 * data$late %% 1 + data$zeros
  expected <- suppressWarnings(hb_trees(same_model(data[1:3], data$y)))
  local_internals(batch_cells = 1e5)
  for (dataset in list(dataset_of(list(data), chunk_size = 7000), arrow::InMemoryDataset$create(data))) {
    batches <- 0
    histboost:::for_each_batch(dataset, names(data), "x", function(batch) batches <<- batches + 1)
    expect_gt(batches, 4)
    expect_identical(suppressWarnings(hb_trees(same_model(hb_data(dataset, "y")))), expected)
  }
})

test_that("queries may span the files of a CSV dataset", {
  set.seed(3)
  data <- data.frame(a = sample(50, 300, TRUE) / 4, b = sample(letters, 300, TRUE), qid = paste0("q", 1:300 %/% 40))
  data$grade <- as.integer(data$a + rnorm(300) > 6)
  dataset <- dataset_of(cut_up(data, c(100, 130, 70)), "csv")
  expected <- hb_trees(same_model(data[1:2], data$grade, query = data$qid))
  local_internals(batch_cells = 1000)
  expect_identical(hb_trees(same_model(hb_data(dataset, y = "grade", query = "qid"))), expected)
  expect_identical(hb_trees(same_model(dataset, "grade", query = "qid")), expected)
})

test_that("one text file is read in pieces, whatever its first lines, line ends, quotes and compression", {
  set.seed(4)
  data <- data.frame(a = sample(99, 300, TRUE), word = sample(c("plain", "a,b", "5\" nail", "two\nlines"), 300, TRUE))
  data$y <- data$a %/% 30 + nchar(data$word)
  rows <- sprintf("%d,\"%s\",%d", data$a, gsub("\"", "\"\"", data$word), data$y)
  written <- function(lines, ending = ".csv", sep = "\n") {
    path <- tempfile(fileext = ending)
    connection <- if (endsWith(ending, "gz")) gzfile(path, "wb") else file(path, "wb")
    on.exit(close(connection))
    writeBin(charToRaw(paste(lines, collapse = sep)), connection)
    path
  }
  json <- vapply(seq_len(300), function(i) jsonlite::toJSON(as.list(data[i, ]), auto_unbox = TRUE), "")
  datasets <- list(
    arrow::open_csv_dataset(written(c("a,word,y", rows, ""))),
    arrow::open_csv_dataset(
      written(c("a note", "another", "a,word,y", append(rows, "", 100)), sep = "\r\n"),
      skip = 3,
      col_names = names(data)
    ),
    arrow::open_csv_dataset(written(rows, ".csv.gz"), col_names = names(data)),
    arrow::open_dataset(written(json, ".json"), format = "json")
  )
  expected <- same_model(data[1:2], data$y)
  local_internals(batch_cells = 300)
  for (dataset in datasets) {
    sizes <- NULL
    histboost:::for_each_batch(dataset, "a", "x", function(batch) sizes <<- c(sizes, batch$num_rows))
    expect_lt(max(sizes), 100)
    expect_identical(hb_trees(same_model(hb_data(dataset, "y"))), hb_trees(expected))
    expect_identical(predict(expected, dataset), predict(expected, data))
  }
})

test_that("columns that folders give, or that some files lack, are read too", {
  skip_if_not_installed("dplyr")
  folder <- tempfile()
  arrow::write_dataset(mtcars, folder, partitioning = "cyl")
  arrow::write_parquet(mtcars[1:5, c("mpg", "wt")], file.path(folder, "cyl=8", "z.parquet"))
  dataset <- arrow::open_dataset(folder)
  whole <- as.data.frame(arrow::Scanner$create(dataset)$ToTable())
  fit <- same_model(hb_data(dataset, "mpg"))
  expect_identical(hb_trees(fit), hb_trees(same_model(whole[-1], whole$mpg)))
  expect_identical(predict(fit, dataset), predict(fit, whole))
  by_folder <- histboost(mpg ~ cyl, whole, trees = 2)
  expect_identical(predict(by_folder, dataset), predict(by_folder, whole))
})

test_that("a dataset may be selected from, filtered and mutated", {
  skip_if_not_installed("dplyr")
  dataset <- dataset_of(cut_up(mtcars, c(10, 22)))
  steps <- function(data) dplyr::select(dplyr::mutate(dplyr::filter(data, hp > 90), ratio = hp / wt), mpg, ratio, am)
  whole <- steps(mtcars)
  fit <- same_model(hb_data(steps(dataset), "mpg"))
  expect_identical(hb_trees(fit), hb_trees(same_model(whole[-1], whole$mpg)))
  expect_identical(predict(fit, steps(dataset)), predict(fit, whole))
  expect_identical(predict(fit, steps(dplyr::filter(dataset, hp < 0))), numeric())
  expect_refusal(hb_data(dplyr::filter(dataset, hp < 0), "mpg"), "has no row")
  expect_refusal(hb_data(dplyr::arrange(dataset, hp), "mpg"), "just selects, filters and mutates")
  expect_refusal(hb_data(utils::head(dataset[, 1:3]), "mpg"), "just selects, filters and mutates")
})

test_on_devices("predict() takes a dataset, and warns once", function(device) {
  dataset <- dataset_of(cut_up(iris, c(70, 0, 80)))
  local_internals(batch_cells = 200)
  fit <- histboost(Species ~ log(Petal.Width) + Sepal.Width, iris, trees = 3)
  for (type in c("response", "class", "leaf")) {
    expect_identical(predict(fit, dataset, type, device = device), predict(fit, iris, type))
  }
  fit <- without_splits(histboost(Sepal.Length ~ Species + offset(Sepal.Width), iris[51:100, ], trees = 3))
  expected <- function(...) predict(fit, iris, unseen = "missing", ...)
  expect_length(capture_warnings(predicted <- predict(fit, dataset, device = device)), 1)
  expect_identical(predicted, expected())
  expect_identical(predict(fit, dataset, offset = 1:150, unseen = "missing"), expected(offset = 1:150))
  expect_refusal(predict(fit, dataset, offset = 1:100, unseen = "missing"), "each of the 150 rows")
  expect_refusal(predict(fit, dataset_of(list(mtcars))), "lacks the column Species")
})

test_that("a column that is empty in one file, and integers beyond 2^53, are read as in a table", {
  skip_if_not_installed("bit64")
  data <- data.frame(a = c(NA, NA, 1, 2), big = bit64::as.integer64(2)^60 + 1:4 * 4096, y = c(1, 1, 5, 9))
  dataset <- dataset_of(cut_up(data, c(2, 2)))
  local_internals(batch_cells = 6)
  expect_length(capture_warnings(binned <- hb_data(dataset, "y")), 1)
  expect_identical(hb_trees(same_model(binned)), suppressWarnings(hb_trees(same_model(data[1:2], data$y))))
  by_word <- same_model(list(a = c("u", "v", NA, NA)), data$y)
  expect_identical(predict(by_word, dataset_of(list(data[1:2, ]))), predict(by_word, list(a = c(NA, NA))))
  expect_refusal(predict(by_word, dataset), "must be a factor or character")
})

test_that("bad datasets are refused", {
  dataset <- dataset_of(cut_up(mtcars, c(10, 22)))
  expect_refusal(hb_data(dataset), "`y` must be the name of a column")
  expect_refusal(hb_data(dataset, mtcars$mpg), "`y` must be the name of a column")
  expect_refusal(hb_data(dataset, "mpg", query = "qid"), "names the column qid")
  expect_refusal(hb_data(dataset_of(list(mtcars[1])), "mpg"), "no columns to predict from")
  expect_refusal(hb_data(dataset_of(list(data.frame(a = 1:2, y = 1:2, w = c(1, -1)))), "y", weights = "w"), "negative")
  expect_refusal(histboost(mpg ~ ., dataset), "Arrow dataset")
  writeLines("not Parquet", dataset$files[[2]])
  expect_refusal(hb_data(dataset, "mpg"), "Reading the Arrow dataset `x` failed")
})

test_that("a dataset that changes between the passes is refused", {
  dataset <- dataset_of(list(data.frame(a = 1:3, y = c(1, 2, NA))))
  # The warning of the dropped row comes between them.
  rewrite <- function(w) {
    arrow::write_parquet(data.frame(a = 1:3, y = c(2, 1, NA)), dataset$files)
    invokeRestart("muffleWarning")
  }
  expect_refusal(withCallingHandlers(hb_data(dataset, "y"), warning = rewrite), "changed between its two readings")
})

test_that("a dataset whose predictors change between the passes is refused", {
  data <- data.frame(a = c(1, 2, 3, 4), word = c("u", "v", "u", "v"), y = c(1, 2, 3, NA))
  changes <- list(
    list(a = data$a + 100),
    list(a = c(2, 1, 3, 4)),
    list(a = c(NA, 2, 3, 4)),
    list(word = rev(data$word)),
    list(word = letters[1:4])
  )
  for (change in changes) {
    dataset <- dataset_of(list(data))
    rewrite <- function(w) {
      arrow::write_parquet(replace(data, names(change), change), dataset$files)
      invokeRestart("muffleWarning")
    }
    expect_refusal(withCallingHandlers(hb_data(dataset, "y"), warning = rewrite), "changed between its two readings")
  }
})

test_that("a text file is read under every compression that Arrow opens", {
  fit <- histboost(mpg ~ ., mtcars, trees = 2)
  codecs <- c(gz = "gzip", gzip = "gzip", bz2 = "bz2", zstd = "zstd", brotli = "brotli", lz4 = "lz4_frame")
  for (ending in names(Filter(arrow::codec_is_available, codecs))) {
    path <- tempfile(fileext = paste0(".csv.", ending))
    output <- arrow::CompressedOutputStream$create(path, codecs[[ending]])
    arrow::write_csv_arrow(mtcars, output)
    output$close()
    expect_identical(predict(fit, arrow::open_csv_dataset(path)), predict(fit, mtcars))
    expect_identical(predict(fit, arrow::open_csv_dataset(c(path, path))), rep(predict(fit, mtcars), 2))
  }
})

test_that("small files are read together, in order, in batches of bounded size", {
  set.seed(5)
  data <- data.frame(a = sample(600) + 0.5, code = factor(sprintf("c%03d", rep(1:300, each = 2))), y = rnorm(600))
  expected <- same_model(data[1:2], data$y)
  batch_rows <- function(dataset) {
    rows <- NULL
    histboost:::for_each_batch(dataset, names(data), "x", function(batch) rows <<- c(rows, batch$num_rows))
    rows
  }
  for (format in c("parquet", "feather", "csv")) {
    dataset <- dataset_of(cut_up(data, rep(50, 12)), format)
    expect_identical(batch_rows(dataset), 600L)
    expect_identical(hb_trees(same_model(dataset, "y")), hb_trees(expected))
  }
  shuffled <- arrow::open_csv_dataset(rev(dataset$files))
  expect_identical(predict(expected, shuffled), predict(expected, data[order(-(0:599 %/% 50)), ]))
  # These files are tiny, so only their numbers of rows show that they do not fit together.
  data <- data.frame(a = numeric(4e4), y = 0)
  local_internals(batch_cells = 4e4)
  expect_identical(batch_rows(dataset_of(cut_up(data, rep(1e4, 4)))), c(20000L, 20000L))
})

test_that("a dataset gives what its table gives, as validation and to evaluate, rank and explain", {
  skip_if_not_installed("arrow")
  set.seed(1)
  log <- transform(simulate_clicks(100), chance = 1 / shown, item = paste0("i", seq_along(shown)))
  folder <- withr::local_tempdir()
  arrow::write_dataset(log[c("worth", "fame", "click", "search", "chance")], file.path(folder, "train"))
  arrow::write_dataset(log, file.path(folder, "all"))
  dataset <- arrow::open_dataset(file.path(folder, "all"))
  grow <- function(...) histboost(..., query = "search", propensity = "chance", trees = 3, seed = 1)
  fit <- grow(click ~ worth + fame, log, validation = log)
  expect_identical(grow(click ~ worth + fame, log, validation = dataset)$history, fit$history)
  batched <- grow(arrow::open_dataset(file.path(folder, "train")), y = "click", validation = dataset)
  expect_identical(batched$history, fit$history)
  expected <- hb_evaluate(fit, log, propensity = chance)
  expect_identical(hb_evaluate(fit, dataset, propensity = chance), expected)
  expect_identical(hb_evaluate(batched, dataset, "click", query = "search", propensity = "chance"), expected)
  expect_identical(hb_rank(fit, dataset, doc = item), hb_rank(fit, log, doc = item))
  expect_identical(hb_shap(fit, dataset, centre = "query"), hb_shap(fit, log, centre = "query"))
  expect_identical(hb_refit(fit, dataset)$forest, hb_refit(fit, log)$forest)
  expect_refusal(hb_evaluate(batched, dataset, "absent", query = "search"), "absent")
})
