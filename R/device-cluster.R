#' Fit with several processes, under MPI
#'
#' Start the script with `mpirun -n 4 Rscript fit.R`, have each process read its own rows, and pass
#' `cluster = hb_mpi()` to [histboost()], [hb_cv()] or [hb_data()]. Every process gets the model that a single one would
#' fit on all the rows, taken in the order of the processes' ranks.
#'
#' The first call loads the library of Open MPI, or of MPICH or an MPI with its binary interface, as Intel's and Cray's
#' have. It takes the file that the environment variable `HISTBOOST_MPI_LIBRARY` names; or else one that another package
#' has loaded; or else that of the MPI that started the process. Outside `mpirun`, the cluster has only this process.
#'
#' * Every process makes the same calls with the same arguments, apart from the data, `device`, `threads` and `verbose`.
#'   Without a `seed`, all use the seed that rank 0 draws.
#' * The rows of one process are its *shard*. All shards must have the same columns, in any order. Their factor levels
#'   and response classes may differ, and a shard may be empty. `validation` data are sharded too. All the rows of a
#'   query must be in one shard.
#' * `"auto"` and `"cuda"` choose a GPU by the process's rank on its machine. Processes that are allowed the same cores
#'   divide them equally. CPUs and GPUs can be mixed.
#' * An error in one process is raised in all. A message about a value counts the rows of that process.
#' * If MPI reports an error, or the others stop answering, each process raises an error and the cluster cannot be used
#'   again. A process waits 5 minutes for an answer once the data are binned, and a day before that, when others may be
#'   reading files. `options(histboost.mpi_timeout = seconds)` replaces both limits.
#' * Another package, such as pbdMPI, may start MPI and finalise it after the last fit. If histboost started it and no
#'   one has finalised it, that is done as R exits.
#' * Under MPICH, `SIGUSR1` no longer makes R quit, because the launcher uses it to report a dead process.
#' * An objective or metric that is an R function is called with all the rows, in every process. It is an error
#'   if the results differ, as when the function uses a variable that differs between processes.
#' * The `"cox"` objective is not supported, because its risk sets span the shards.
#' @returns A list of class `hb_mpi` with this process's `rank`, counted from 0, and the `size` of the cluster.
#' @examples
#' \dontrun{
#' cluster <- hb_mpi()
#' own <- iris[sort(rep_len(seq_len(cluster$size) - 1, nrow(iris))) == cluster$rank, ]
#' fit <- histboost(Species ~ ., own, cluster = cluster)
#' if (cluster$rank == 0) saveRDS(fit, "fit.rds")
#' }
#' @export
hb_mpi <- function() {
  found <- engine(engine_mpi_start(mpi_libraries()))
  if (is.null(mpi$cluster)) {
    reg.finalizer(mpi, leave_cluster, onexit = TRUE)
    check_launch(found$size)
    limit_waiting(found, "reading")
    places <- gather(found, list(host = Sys.info()[["nodename"]], cores = engine_allowed_cores()))
    own <- places[[found$rank + 1]]
    is_near <- vapply(places, `[[`, "", "host") == own$host
    found$rank_on_host <- sum(is_near[seq_len(found$rank)])
    found$sharing_cores <- sum(vapply(places, identical, NA, own))
    mpi$cluster <- structure(found, class = "hb_mpi")
  }
  mpi$cluster
}

mpi <- new.env(parent = emptyenv())

mpi_files <- list(
  open_mpi = c("libmpi.so.40", "libmpi.40.dylib"),
  mpich = c("libmpi.so.12", "libmpich.so.12", "libmpi.12.dylib")
)

# The library must come from the same installation as the launcher, whose variables show which kind that is.
mpi_libraries <- function() {
  chosen <- Sys.getenv("HISTBOOST_MPI_LIBRARY")
  if (nzchar(chosen)) {
    return(chosen)
  }
  is_mpich <- !nzchar(Sys.getenv("OMPI_COMM_WORLD_SIZE")) && nzchar(Sys.getenv("PMI_RANK"))
  launcher <- Sys.which("mpirun")
  folders <- if (nzchar(launcher)) {
    file.path(dirname(dirname(normalizePath(launcher))), c("lib", "lib64", "lib/release"))
  }
  places <- function(files) c(Filter(file.exists, file.path(rep(folders, each = length(files)), files)), files)
  unlist(lapply(if (is_mpich) rev(mpi_files) else mpi_files, places), use.names = FALSE)
}

# While they read their data, one process may be hours behind another. After that they keep in step.
mpi_timeouts <- c(reading = 86400, boosting = 300)

limit_waiting <- function(cluster, stage) {
  if (!is.null(cluster)) {
    seconds <- getOption("histboost.mpi_timeout", mpi_timeouts[[stage]])
    is_positive <- function(x) x > 0
    engine_mpi_timeout(check_number(seconds, "options(histboost.mpi_timeout)", "seconds above 0", is_positive))
  }
}

# If another MPI's launcher started the processes, each one silently gets a cluster of size 1.
check_launch <- function(size) {
  launched <- Sys.getenv(c("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"))
  launched <- suppressWarnings(as.integer(launched[nzchar(launched)][1]))
  if (size == 1 && isTRUE(launched > 1)) {
    abort(
      c(
        "{launched} processes were started, but MPI finds this one alone.",
        i = "Start them with the {.code mpirun} of the MPI that is loaded, or with {.code srun --mpi=pmix}."
      ),
      "cluster"
    )
  }
}

leave_cluster <- function(...) {
  failure <- list(message = "Its script has ended.", class = "histboost_error_cluster")
  engine_mpi_leave(serialize(failure, NULL))
}

#' @export
print.hb_mpi <- function(x, ...) {
  writeLines(cli::pluralize("MPI cluster of {x$size} process{?es}, in which this has rank {x$rank}"))
  invisible(x)
}

check_cluster <- function(cluster) {
  if (!identical(cluster, mpi$cluster)) {
    abort(
      c(
        "{.arg cluster} must be the result of {.fn hb_mpi} in this process.",
        x = if (!inherits(cluster, "hb_mpi")) "It is {describe(cluster)}."
      ),
      "argument"
    )
  }
  require_mpi()
}

require_mpi <- function() {
  obstacle <- engine_mpi_obstacle()
  if (nzchar(obstacle)) abort("{obstacle}", "cluster")
}

# Evaluates `code`, which every process is running. If it fails in any, it fails in all with the same error.
together <- function(cluster, code) {
  if (is.null(cluster)) {
    return(code)
  }
  check_cluster(cluster)
  limit_waiting(cluster, "reading")
  end <- function(failure) {
    require_mpi()
    engine(engine_end_shared_job(
      if (is.null(failure) || engine_stopped_by_others()) raw() else serialize(failure, NULL)
    ))
  }
  on.exit(end(list(message = "It was interrupted.", class = "histboost_error_cluster")))
  outcome <- tryCatch(list(value = code), error = function(e) {
    kind <- if (inherits(e, "histboost_error")) class(e)[[1]] else "histboost_error_cluster"
    list(failure = list(message = conditionMessage(e), class = kind))
  })
  on.exit()
  failures <- end(outcome$failure)
  if (length(failures) > 0) {
    abort_together(failures)
  }
  outcome$value
}

abort_together <- function(failures) {
  from <- which(lengths(failures) > 0)
  if (length(from) == 0) {
    abort("The processes are out of step. Each must make the same calls, in the same order.", "cluster")
  }
  first <- unserialize(failures[[from[[1]]]])
  message <- first$message
  if (length(unique(failures)) > 1) {
    message <- paste0("The process of rank ", from[[1]] - 1, " failed. ", message)
  }
  rlang::abort(message, c(first$class, "histboost_error"), call = entry_call())
}
