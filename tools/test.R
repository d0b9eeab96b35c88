# Runs the testthat tests, and sums them up with GoogleTest's report, whose path is the argument.

native_outcomes <- function(report) {
  if (!file.exists(report)) {
    return(data.frame(outcome = "failed", on_gpu = FALSE))
  }
  tests <- unlist(lapply(jsonlite::read_json(report)$testsuites, `[[`, "testsuite"), recursive = FALSE)
  outcome <- function(test) {
    if (length(test$failures) > 0) {
      "failed"
    } else if (test$result == "SKIPPED") {
      "skipped"
    } else {
      "passed"
    }
  }
  data.frame(outcome = vapply(tests, outcome, ""), on_gpu = endsWith(vapply(tests, `[[`, "", "name"), "/Gpu"))
}

r_outcomes <- function() {
  tests <- as.data.frame(testthat::test_dir(
    "tests/testthat",
    package = "histboost",
    load_package = "installed",
    reporter = "check",
    stop_on_failure = FALSE
  ))
  outcome <- ifelse(
    tests$failed > 0 | tests$error | tests$warning > 0,
    "failed",
    ifelse(tests$skipped, "skipped", "passed")
  )
  writeLines(sprintf("Failed or warned: %s", tests$test[outcome == "failed"]))
  data.frame(outcome = outcome, on_gpu = endsWith(tests$test, "[gpu]"))
}

tests <- rbind(native_outcomes(commandArgs(trailingOnly = TRUE)[[1]]), r_outcomes())
skipped <- tests$outcome == "skipped"
cat(sprintf(
  "%d GPU tests skipped, %d other tests skipped\n",
  sum(skipped & tests$on_gpu),
  sum(skipped & !tests$on_gpu)
))
cat(sprintf("%d passed, %d failed\n", sum(tests$outcome == "passed"), sum(tests$outcome == "failed")))
quit(status = as.integer(any(tests$outcome == "failed")))
