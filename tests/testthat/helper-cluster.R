skip_without_mpi <- function() {
  if (Sys.getenv("HISTBOOST_TEST_MPI") != "yes") {
    skip_if(!nzchar(Sys.which("mpirun")), "no mpirun")
  }
}

skip_without_mpich <- function() {
  if (Sys.getenv("HISTBOOST_TEST_MPI") != "yes") {
    skip_if(!nzchar(Sys.which("mpirun.mpich")), "no mpirun.mpich")
  }
}

launch_command <- function(mpi, processes) {
  if (mpi == "mpich") {
    return(c("env", "MPIEXEC_TIMEOUT=300", "mpirun.mpich", "-launcher", "fork", "-hosts", "localhost", "-n", processes))
  }
  settings <- c(pml = "ob1", btl = "self,vader", oob_tcp_if_include = "lo", plm = "isolated", mpi_yield_when_idle = 1)
  c(
    c("env", paste0("OMPI_MCA_", names(settings), "=", settings)),
    c("mpirun", "--host", paste0("localhost:", processes), "--bind-to", "none", "-n", processes, "--timeout", 300),
    if (Sys.info()[["effective_user"]] == "root") "--allow-run-as-root"
  )
}

# Runs work(cluster, ...) in new processes: under mpirun, on this host and through shared memory, or without MPI if
# `processes` is 0. Unless it `joins`, work() must call hb_mpi() itself. Gives the exit `status`, the `output`, and the
# `results` by rank.
run_processes <- function(processes, work, ..., mpi = "open_mpi", joins = processes > 0) {
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  job <- list(work = `environment<-`(work, globalenv()), arguments = list(...), libraries = .libPaths())
  saveRDS(c(job, shared = joins), file.path(folder, "job.rds"))
  script <- quote({
    folder <- commandArgs(TRUE)
    job <- readRDS(file.path(folder, "job.rds"))
    .libPaths(job$libraries)
    library(histboost)
    cluster <- if (job$shared) hb_mpi()
    result <- do.call(job$work, c(list(cluster), job$arguments))
    saveRDS(result, file.path(folder, paste0("rank", Sys.getenv("OMPI_COMM_WORLD_RANK", Sys.getenv("PMI_RANK")))))
  })
  writeLines(deparse(script), file.path(folder, "script.R"))
  command <- c(
    if (processes > 0) launch_command(mpi, processes),
    file.path(R.home("bin"), "Rscript"),
    file.path(folder, "script.R"),
    folder
  )
  log <- file.path(folder, "log")
  status <- system2(command[[1]], shQuote(command[-1]), log, log, env = "R_TESTS=")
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
