# Runs the testthat tests and prints the totals. With no argument, the totals include GoogleTest's report.
# An argument is a pattern that selects test files.

# The reasons for skipping that HISTBOOST_STRICT_SKIPS=yes allows: no GPU, the test of 2^31 cells, public data that the
# caller did not supply, and shapviz, which conda-forge lacks.
allowed_skips <- "^(no GPU|HISTBOOST_LARGE|HISTBOOST_DATA is not set|no shapviz)"
max_file_seconds <- 900
results_folder <- "build/testthat"

# A row for each test. `reason` is why it was skipped.
outcomes <- function(test, outcome, reason = "") data.frame(test = test, outcome = outcome, reason = reason)

native_outcomes <- function(report) {
  if (!file.exists(report)) {
    return(outcomes("engine-tests crashed", "failed"))
  }
  outcome <- function(test) {
    name <- paste0(test$classname, ".", test$name)
    if (length(test$failures) > 0) {
      outcomes(name, "failed")
    } else if (test$result == "COMPLETED") {
      outcomes(name, "passed")
    } else {
      outcomes(name, "skipped", if (endsWith(name, "/Gpu") && test$result == "SKIPPED") "no GPU" else test$result)
    }
  }
  tests <- unlist(lapply(jsonlite::read_json(report)$testsuites, `[[`, "testsuite"), recursive = FALSE)
  do.call(rbind, lapply(tests, outcome))
}

# Each file has a process of its own, so a crash or a hang fails that file and the others still run.
file_outcomes <- function(file) {
  saved <- file.path(results_folder, paste0(file, ".rds"))
  log <- file.path(results_folder, paste0(file, ".log"))
  arguments <- shQuote(c("tools/test-file.R", file.path("tests/testthat", file), saved))
  seconds <- system.time(
    status <- system2(file.path(R.home("bin"), "Rscript"), arguments, log, log, "/dev/null", timeout = max_file_seconds)
  )[["elapsed"]]
  tests <- if (status == 0) readRDS(saved) else outcomes(sprintf("%s: R exited with status %d", file, status), "failed")
  failed <- any(tests$outcome == "failed")
  heading <- sprintf("%-40s %-6s %4.0f s", file, if (failed) "FAILED" else "ok", seconds)
  cat(paste0(c(heading, if (failed) readLines(log)), "\n", collapse = ""))
  tests
}

r_outcomes <- function(pattern = "") {
  files <- list.files("tests/testthat", "^test.*[.][Rr]$")
  files <- files[grepl(pattern, gsub("^test-|[.][Rr]$", "", files))]
  if (length(files) == 0) {
    stop("No test file matches '", pattern, "'.", call. = FALSE)
  }
  unlink(results_folder, recursive = TRUE)
  dir.create(results_folder, recursive = TRUE)
  processes <- as.integer(Sys.getenv("HISTBOOST_TEST_PROCESSES", "2"))
  results <- parallel::mclapply(files, file_outcomes, mc.cores = processes, mc.preschedule = FALSE)
  stopifnot(vapply(results, is.data.frame, NA))
  do.call(rbind, results)
}

pattern <- commandArgs(trailingOnly = TRUE)
tests <- if (length(pattern) > 0) {
  r_outcomes(pattern)
} else {
  rbind(native_outcomes("build/native/report.json"), r_outcomes())
}

writeLines(sprintf("Failed or warned: %s", tests$test[tests$outcome == "failed"]))
if (Sys.getenv("HISTBOOST_STRICT_SKIPS") == "yes") {
  refused <- tests$outcome == "skipped" & !grepl(allowed_skips, tests$reason)
  writeLines(sprintf("Must not skip: %s (%s)", tests$test[refused], tests$reason[refused]))
  tests$outcome[refused] <- "failed"
}
needs_gpu <- tests$reason[tests$outcome == "skipped"] == "no GPU"
cat(sprintf("%d GPU tests skipped, %d other tests skipped\n", sum(needs_gpu), sum(!needs_gpu)))
cat(sprintf("%d passed, %d failed\n", sum(tests$outcome == "passed"), sum(tests$outcome == "failed")))
quit(status = as.integer(any(tests$outcome == "failed")))
