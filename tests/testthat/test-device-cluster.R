test_that("a process whose script fails before the fit leaves none waiting", {
  skip_without_mpi()
  run <- run_processes(2, function(cluster) {
    stopifnot(cluster$rank == 0)
    histboost(mpg ~ ., mtcars, trees = 1, cluster = cluster)
  })
  expect_identical(run$status, 1L)
  expect_match(run$output, "The process of rank 1 failed. Its script has ended.", fixed = TRUE)
})

test_that("without MPI, hb_mpi() says how to get it", {
  result <- results_of(0, function(cluster) {
    Sys.setenv(HISTBOOST_MPI_LIBRARY = file.path(tempdir(), "libmpi.so.40"))
    tryCatch(hb_mpi(), histboost_error = conditionMessage)
  })
  expect_match(gsub("\\s+", " ", result[[1]]), "apt-get install openmpi-bin", fixed = TRUE)
  expect_refusal(histboost(mpg ~ ., mtcars, cluster = 2), "must be the result of `hb_mpi()`")
})

test_that("processes that MPI has not joined are refused, and do not each fit alone", {
  Sys.setenv(PMI_SIZE = 4)
  on.exit(Sys.unsetenv("PMI_SIZE"))
  expect_refusal(histboost:::check_launch(1), "4 processes were started, but MPI finds this one alone")
  expect_silent(histboost:::check_launch(4))
})

for (mpi in c("open_mpi", "mpich")) {
  skip_without <- if (mpi == "mpich") skip_without_mpich else skip_without_mpi

  test_that(paste("a process that stops answering gives an error, and not a hang, under", mpi), {
    skip_without()
    folder <- tempfile()
    dir.create(folder)
    work <- function(cluster, folder) {
      has_both <- function() length(list.files(folder)) == 2
      stalling <- function(y, prediction) {
        options(histboost.mpi_timeout = NULL)
        while (cluster$rank == 1 && length(list.files(folder)) == 0) {
          Sys.sleep(0.1)
        }
        1
      }
      fit <- function(...) {
        tryCatch(
          histboost(mpg ~ wt, mtcars, trees = 9, cluster = cluster, ...),
          histboost_error_cluster = conditionMessage
        )
      }
      fit()
      options(histboost.mpi_timeout = 3)
      messages <- c(fit(metrics = stalling), fit())
      # The launcher ends every process as soon as one has left.
      saveRDS(messages, draft <- tempfile(tmpdir = dirname(folder)))
      file.rename(draft, file.path(folder, cluster$rank))
      while (!has_both()) {
        Sys.sleep(0.1)
      }
    }
    run_processes(2, work, folder, mpi = mpi)
    messages <- unlist(lapply(list.files(folder, full.names = TRUE), readRDS))
    expect_length(messages, 4)
    expect_match(gsub("\\s+", " ", messages), "did not answer for 3 seconds")
  })

  test_that(paste("another package may start or finalise", mpi), {
    skip_without()
    work <- function(cluster, who_starts, when) {
      load <- function(file) tryCatch(dyn.load(file, local = FALSE), error = function(e) NULL)
      files <- histboost:::mpi_libraries()
      # dyn.load() does not search the system's folders.
      files <- c(outer(c("", paste0(Sys.glob("/usr/lib/*-linux-gnu"), "/")), files, function(at, file) {
        paste0(at, file)
      }))
      load(Find(file.exists, files))
      finalise <- function(...) .C("MPI_Finalize")
      if (when == "at exit") {
        reg.finalizer(globalenv(), finalise, onexit = TRUE)
      }
      if (who_starts == "other") {
        .C("MPI_Init", 0L, raw(8))
      }
      fit <- function() {
        tryCatch(histboost(mpg ~ wt, mtcars, trees = 1, cluster = hb_mpi())$rows, histboost_error = conditionMessage)
      }
      first <- if (when != "first") fit()
      if (when != "at exit") {
        finalise()
      }
      list(first, fit())
    }
    run <- function(...) results_of(2, work, ..., mpi = mpi, joins = FALSE)[[2]]
    for (who_starts in c("other", "histboost")) {
      expect_identical(run(who_starts, "at exit"), list(64L, 64L))
      found <- run(who_starts, "between")
      expect_identical(found[[1]], 64L)
      expect_match(found[[2]], "Another package has finalised MPI")
    }
    expect_match(run("other", "first")[[2]], "Another package has finalised MPI")
  })
}

test_that("a signal that makes R quit within an exchange ends the job, without a crash or a hang", {
  skip_without_mpi()
  work <- function(cluster) {
    setwd(tempdir())
    pids <- unlist(histboost:::gather(cluster, Sys.getpid()))
    if (cluster$rank == 1) {
      Sys.sleep(1)
      tools::pskill(pids[[1]], tools::SIGUSR1)
      Sys.sleep(60)
      cat("The job went on.")
    }
    histboost:::gather(cluster, 1)
  }
  run <- run_processes(2, work)
  expect_gt(run$status, 0)
  expect_no_match(run$output, "segfault|Segmentation|The job went on")
})

test_that("an error that MPI reports is an R error", {
  compiler <- strsplit(system2(file.path(R.home("bin"), "R"), c("CMD", "config", "CC"), stdout = TRUE), " ")[[1]][[1]]
  skip_if(!nzchar(Sys.which(compiler)), "no C compiler")
  library <- tempfile(fileext = ".so")
  expect_identical(system2(compiler, c("-shared", "-fPIC", test_path("failing-mpi.c"), "-o", library)), 0L)
  message <- results_of(0, library = library, function(cluster, library) {
    Sys.setenv(HISTBOOST_MPI_LIBRARY = library)
    tryCatch(hb_mpi(), histboost_error = conditionMessage)
  })
  expect_match(message[[1]], "MPI_Iallreduce failed: The link is down.", fixed = TRUE)
})
