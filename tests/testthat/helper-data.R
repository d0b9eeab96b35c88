skip_without_gpu <- function() skip_if(nrow(hb_devices()) == 0, "no GPU")

# Runs a test once for each device. `code` takes the device's name.
test_on_devices <- function(description, code) {
  test_that(paste0(description, " [cpu]"), {
    code("cpu")
  })
  test_that(paste0(description, " [gpu]"), {
    skip_without_gpu()
    code("cuda")
  })
}

expect_refusal <- function(code, pattern) {
  refusal <- expect_error(code, class = "histboost_error")
  expect_match(gsub("\\s+", " ", conditionMessage(refusal)), pattern, fixed = TRUE)
}

# Replaces internal objects of the package until the caller returns. Debian's testthat has no local_mocked_bindings().
local_internals <- function(...) {
  assign_all <- function(values) Map(utils::assignInNamespace, names(values), values, "histboost")
  replacements <- list(...)
  originals <- mget(names(replacements), asNamespace("histboost"))
  do.call(on.exit, list(as.call(list(assign_all, originals)), add = TRUE, after = FALSE), envir = parent.frame())
  invisible(assign_all(replacements))
}

expect_subset <- function(values, allowed) expect_identical(values[!values %in% allowed], values[0])

# For tests in which a fit may well grow no split.
without_splits <- function(code) suppressWarnings(code, classes = "histboost_warning_no_splits")

# A file of the public data sets, which are not part of the package.
public_file <- function(...) {
  skip_if(Sys.getenv("HISTBOOST_DATA") == "", "HISTBOOST_DATA is not set")
  file.path(Sys.getenv("HISTBOOST_DATA"), ...)
}

text_file <- function(lines) {
  file <- tempfile()
  writeLines(lines, file, useBytes = TRUE)
  file
}

# Predictors with missing values, in one of three forms, and a signal that depends on them.
example_predictors <- function(form, rows, distinct = 40) {
  numbers <- matrix((sample(distinct, rows * 6, replace = TRUE) - 10) / distinct, rows)
  colnames(numbers) <- paste0("x", 1:6)
  if (form == "sparse") {
    numbers[runif(rows * 6) > rep(c(0.9, 0.5, 0.2, 0.1, 0.1, 0.05), each = rows)] <- 0
  }
  signal <- 2 * numbers[, 1] - 3 * numbers[, 2] * numbers[, 3] + 2 * numbers[, 4] - 2 * numbers[, 5] + numbers[, 6]
  absent <- runif(rows) < 0.05
  numbers[absent, 5] <- NA
  numbers[runif(rows) < 0.1, 1] <- NA
  x <- switch(
    form,
    dense = numbers,
    sparse = Matrix::Matrix(numbers, sparse = TRUE),
    factor = data.frame(
      numbers,
      shop = factor(sample(c(letters[1:7], NA), rows, replace = TRUE)),
      town = sample(paste0("town", seq_len(distinct)), rows, replace = TRUE)
    )
  )
  if (form == "factor") {
    signal <- signal + x$shop %in% c("b", "e", NA) + grepl("[147]$", x$town)
  }
  list(x = x, signal = signal + absent + rnorm(rows, sd = 0.3))
}

example_problem <- function(objective, form, rows, ...) {
  problem <- example_predictors(form, rows, ...)
  grade <- findInterval(problem$signal, quantile(problem$signal, c(0.4, 0.75)))
  problem$y <- switch(
    objective,
    squared = problem$signal,
    logistic = factor(grade > 0),
    softmax = factor(grade),
    lambdarank = grade
  )
  unit <- if (objective == "lambdarank") sample(rows %/% 45, rows, replace = TRUE) else seq_len(rows)
  problem$query <- if (objective == "lambdarank") unit
  problem$weights <- runif(rows, 0.5, 2)[unit]
  problem$offset <- drop(matrix(rnorm(rows * if (objective == "softmax") 3 else 1, sd = 0.2), rows))
  problem
}

all_objectives <- c("squared", "logistic", "softmax", "lambdarank")
all_forms <- c("dense", "sparse", "factor")

trees_of <- function(...) hb_trees(histboost(..., trees = 4, seed = 1))

# A table with every usual type of column, missing values in each, and a response that depends on all.
mixed_frame <- function(rows) {
  gaps <- function(values) replace(values, runif(rows) < runif(1, 0, 0.2), NA)
  pick <- function(from) gaps(sample(from, rows, replace = TRUE))
  x <- data.frame(
    real = gaps(rnorm(rows)),
    count = pick(-3:sample(c(3, 40, 600), 1)),
    flag = pick(c(TRUE, FALSE)),
    day = as.Date("2024-01-01") + pick(0:400),
    at = as.POSIXct("2024-01-01", tz = "UTC") + pick(0:4000) / 4,
    wait = as.difftime(pick(1:90 * 2), units = "secs"),
    word = pick(c(letters[1:5], "", "NA", "caf\u00e9")),
    town = factor(pick(paste0("town", seq_len(sample(c(2, 30, 1100), 1))))),
    size = ordered(pick(c("s", "m", "l")), c("s", "m", "l"))
  )
  effect <- function(column) {
    sin(match(column, sort(unique(column), na.last = TRUE, method = "radix")) %/% (1 + length(unique(column)) %/% 9))
  }
  list(x = x, y = rowSums(vapply(x, effect, numeric(rows))) + rnorm(rows, sd = 0.1))
}

where_is <- function(device) histboost:::choose_device(device, 2, NULL)

# A folder that holds a locale such as "en_US.UTF-8", if the system has localedef and the locale's sources.
built_locale <- function(locale) {
  folder <- file.path(tempdir(), "locales")
  parts <- strsplit(locale, ".", fixed = TRUE)[[1]]
  if (length(parts) == 2 && !dir.exists(file.path(folder, locale)) && nzchar(Sys.which("localedef"))) {
    dir.create(folder, showWarnings = FALSE)
    system2("localedef", c("-i", parts[[1]], "-f", parts[[2]], shQuote(file.path(folder, locale))), FALSE, FALSE)
  }
  folder
}

# Evaluates `code` with another LC_CTYPE and LC_COLLATE.
in_locale <- function(locale, code) {
  old <- vapply(c("LC_CTYPE", "LC_COLLATE"), Sys.getlocale, "")
  on.exit(Map(Sys.setlocale, names(old), old))
  enter <- function() all(vapply(names(old), function(part) suppressWarnings(Sys.setlocale(part, locale)), "") != "")
  entered <- enter()
  if (!entered && Sys.getenv("LOCPATH") == "") {
    Sys.setenv(LOCPATH = built_locale(locale))
    on.exit(Sys.unsetenv("LOCPATH"), add = TRUE, after = FALSE)
    entered <- enter()
  }
  skip_if_not(entered, paste("no locale", locale))
  code
}
