recorded <- readRDS(test_path("models", "release.rds"))

# The release finished ordinal probabilities and survival curves with R's own exp(), plogis() and pnorm(), whose last
# bits depend on the platform. Everything else must be identical.
expect_as_released <- function(found, name) {
  expected <- recorded$results[[name]]
  # The release's baseline hazard counted held-out rows. test-fit-run.R has the right one.
  if (grepl("^cox.* weighted$", name)) {
    expected[c("checksum", "curves")] <- NULL
  }
  # With validation rows these now also get a dispersion, which the checksum covers.
  if (grepl("^(poisson|gamma) (weighted|continued)$", name)) {
    expected$checksum <- NULL
  }
  # An automatic ranker's history now goes on to the model's last round.
  if (name == "automatic_ranker") {
    found$history <- found$history[seq_len(nrow(expected$history)), ]
  }
  loose <- c(
    list("curves"),
    if (startsWith(name, "ordinal")) list(c("predictions", "response"), c("predictions", "prob"))
  )
  for (path in Filter(function(path) !is.null(Reduce(`[[`, path, expected)), loose)) {
    expect_equal(found[[path]], expected[[path]], tolerance = 1e-13, label = name)
    found[[path]] <- expected[[path]]
  }
  # An export's text may change, but the release's file must still be read as the same model.
  if (!is.null(expected$file)) {
    bytes <- charToRaw(paste(expected$file, collapse = "\n"))
    read_back <- imported_results(bytes, recorded$data) # nolint: object_usage_linter.
    expect_identical(read_back, expected[names(read_back)], label = name)
    expected$file <- NULL
  }
  # Later versions may add settings.
  found$settings <- found$settings[names(expected$settings)]
  expect_identical(found[names(expected)], expected, label = name)
}

# Automatic mode may choose better than the release did. The release's choice must still give its trees.
expect_choice_repeats <- function(case, name, device) {
  expected <- recorded$results[[name]]
  found <- case$run(recorded$data, device, chosen = expected$settings)
  kept <- intersect(c("checksum", "predictions", "fold"), names(expected))
  expect_identical(found[kept], expected[kept], label = name)
  expect_identical(suppressMessages(case$run(recorded$data, device))$arguments, expected$arguments, label = name)
}

cases <- release_cases()
needed <- vapply(cases, function(case) c(case$needs, "histboost")[[1]], "")
for (package in unique(needed)) {
  test_on_devices(paste("trees and predictions are the release's, in the cases that need", package), function(device) {
    skip_if_not_installed(package)
    for (name in names(cases)[needed == package]) {
      if (startsWith(name, "automatic") && name != "automatic_ranker") {
        expect_choice_repeats(cases[[name]], name, device)
      } else {
        expect_as_released(cases[[name]]$run(recorded$data, device), name)
      }
    }
  })
}

test_that("every case has a record", {
  expect_setequal(names(recorded$results), names(cases))
})

test_that("the release's checkpoints resume where they stopped, and end with its model", {
  skip_if_not_installed("survival")
  fits <- release_checkpointed_fits(recorded$data)
  for (name in setdiff(names(fits), "automatic")) {
    path <- tempfile()
    saveRDS(recorded$checkpoints[[name]]$saved, path)
    resumed <- count_saves(fits[[name]], path)
    expect_identical(resumed$model$checksum, recorded$checkpoints[[name]]$checksum, label = name)
    expect_identical(resumed$saves, recorded$checkpoints[[name]]$saves_left, label = name)
  }
})

test_that("the release's checkpoint of an unfinished search opens, and the search starts again", {
  fit <- release_checkpointed_fits(recorded$data)$automatic
  path <- tempfile()
  saveRDS(recorded$checkpoints$automatic$saved, path)
  expect_message(resumed <- fit(path), "starts again")
  expect_identical(resumed$checksum, fit(NULL)$checksum)
})
