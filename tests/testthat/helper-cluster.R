skip_without_mpi <- function() {
  if (Sys.getenv("HISTBOOST_TEST_MPI") != "yes") {
    skip_if(!nzchar(Sys.which("mpirun")), "no mpirun")
  }
}

# Runs work(cluster, ...) in new processes: under mpirun, on this host and through shared memory, or without MPI if
# `processes` is 0. Gives the exit `status`, the `output`, and the `results` by rank.
run_processes <- function(processes, work, ...) {
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  job <- list(work = `environment<-`(work, globalenv()), arguments = list(...), libraries = .libPaths())
  saveRDS(c(job, shared = processes > 0), file.path(folder, "job.rds"))
  script <- quote({
    folder <- commandArgs(TRUE)
    job <- readRDS(file.path(folder, "job.rds"))
    .libPaths(job$libraries)
    library(histboost)
    cluster <- if (job$shared) hb_mpi()
    result <- do.call(job$work, c(list(cluster), job$arguments))
    saveRDS(result, file.path(folder, paste0("rank", cluster$rank)))
  })
  writeLines(deparse(script), file.path(folder, "script.R"))
  command <- c(
    if (processes > 0) c("mpirun", "--host", paste0("localhost:", processes), "--bind-to", "none", "-n", processes),
    if (processes > 0) c("--timeout", 300, if (Sys.info()[["effective_user"]] == "root") "--allow-run-as-root"),
    file.path(R.home("bin"), "Rscript"),
    file.path(folder, "script.R"),
    folder
  )
  settings <- c(pml = "ob1", btl = "self,vader", oob_tcp_if_include = "lo", plm = "isolated", mpi_yield_when_idle = 1)
  log <- file.path(folder, "log")
  status <- system2(
    command[[1]],
    shQuote(command[-1]),
    log,
    log,
    env = c(paste0("OMPI_MCA_", names(settings), "=", settings), "R_TESTS=")
  )
  results <- lapply(list.files(folder, "^rank", full.names = TRUE), readRDS)
  list(status = status, output = paste(readLines(log), collapse = "\n"), results = results)
}

results_of <- function(...) {
  run <- run_processes(...)
  if (run$status != 0) {
    stop("The processes failed:\n", run$output)
  }
  run$results
}
