#' The GPUs that histboost can use
#'
#' Printing the result says how the package was built and, for a GPU that cannot be used, why and what to do. Each GPU
#' is started for a moment to find that out, since another process may be holding it in exclusive mode.
#'
#' Every function that computes takes a `device`: `"cpu"`, `"cuda"`, `"cuda:1"` for the second GPU, or `"auto"`, which
#' estimates from the size of the job which is faster. The option `histboost.device` sets the default. The results are
#' identical on every device. Asking for a GPU that cannot be used is an error, while `"auto"` takes another GPU or
#' the CPU.
#'
#' `options(histboost.gpu_memory = bytes)` limits the GPU memory that the package allocates, not counting CUDA's own
#' context. Binned data that exceed this limit or the GPU's memory stay in host memory, and are copied to the GPU for
#' every level of a tree. That is much slower, but gives the identical model. With a limit, labels and gradients can
#' stay in host memory too.
#' @returns A data frame with a row for each usable GPU: `device` (to pass as `device`), `name`, `capability` and
#'   `memory_gb`.
#' @examples
#' hb_devices()
#' @export
hb_devices <- function() {
  found <- engine(engine_devices())
  obstacles <- vapply(found$ordinal, start_obstacle, "", keeps_it = FALSE)
  usable <- lapply(found[c("ordinal", "name", "capability", "memory")], `[`, !nzchar(obstacles))
  devices <- data.frame(
    device = sprintf("cuda:%d", usable$ordinal),
    name = usable$name,
    capability = usable$capability / 10,
    memory_gb = round(usable$memory / 1e9, 1)
  )
  obstacle <- join_obstacles(c(found$obstacle, obstacles))
  structure(devices, class = c("hb_devices", "data.frame"), toolkit = found$toolkit, obstacle = obstacle)
}

# Why a listed GPU cannot start now, or "".
start_obstacle <- function(ordinal, keeps_it) {
  obstacle <- engine(engine_start_obstacle(ordinal, keeps_it))
  if (nzchar(obstacle)) paste0("cuda:", ordinal, " cannot start. ", obstacle) else ""
}

join_obstacles <- function(obstacles) paste(obstacles[nzchar(obstacles)], collapse = " ")

#' @export
print.hb_devices <- function(x, ...) {
  toolkit <- attr(x, "toolkit")
  if (!is.null(toolkit)) {
    cat(
      "histboost was built for the CPU ",
      if (nzchar(toolkit)) paste("and CUDA", toolkit) else "only",
      ".\n",
      sep = ""
    )
  }
  if (nrow(x) > 0) {
    NextMethod()
  } else {
    cat("There is no usable GPU.\n")
  }
  writeLines(strwrap(setdiff(attr(x, "obstacle"), "")))
  invisible(x)
}

check_threads <- function(threads) {
  if (is.null(threads)) default_threads() else check_count(threads, "threads", to = 1024L)
}

# Divides the cores equally among the `processes` that use them. R CMD check allows at most two threads.
default_threads <- function(processes = 1L) {
  limit <- Sys.getenv("_R_CHECK_LIMIT_CORES_")
  limited <- nzchar(limit) && tolower(limit) != "false"
  min(max(engine_cores() %/% processes, 1L), if (limited) 2L)
}

check_device <- function(device) {
  if (!is_string(device) || !(device %in% c("auto", "cpu") || grepl("^cuda(:[0-9]{1,4})?$", device))) {
    abort(
      c(
        "{.arg device} must be {.val auto}, {.val cpu}, {.val cuda}, or a GPU such as {.val cuda:1}.",
        x = "It is {describe(device)}."
      ),
      "argument"
    )
  }
  device
}

# Estimated seconds for a job: `cpu` for its parallel part on one thread, `serial` for the rest, and `gpu` for the whole
# job on a GPU that has already started. inst/bench/devices.R compares these estimates with measured times.
job_cost <- function(cpu, gpu, serial = 0) list(cpu = cpu, gpu = gpu, serial = serial)

expected_seconds <- function(cost, threads) c(cpu = cost$serial + cost$cpu / threads^0.8, gpu = cost$gpu)

sort_cost <- function(rows) job_cost(cpu = rows * 140e-9, gpu = 3e-4 + rows * 4e-9)

apply_memory_cap <- function() {
  cap <- getOption("histboost.gpu_memory")
  if (!is.null(cap)) {
    cap <- check_number(cap, "options(histboost.gpu_memory)", "a number of bytes above 0", function(x) x > 0)
  }
  engine_cap_memory(if (is.null(cap) || cap == Inf) -1 else cap)
}

# Chooses the device for a job. A small job stays on the CPU, because starting CUDA would take longer than the job.
# `home` is the GPU that already holds the data, if any. `turn` assigns GPUs round-robin, as to the processes on a host.
choose_device <- function(device, threads, cost, home = NULL, turn = 0) {
  device <- check_device(device)
  apply_memory_cap()
  if (!is.null(home) && device %in% c("auto", "cuda")) {
    device <- home
  }
  threads <- check_threads(threads)
  cpu <- list(name = "cpu", ordinal = -1L, threads = threads)
  starting <- c(0, if (engine_gpu_started()) 0 else 0.4)
  if (device == "cpu" || (device == "auto" && which.min(expected_seconds(cost, threads) + starting) == 1)) {
    return(cpu)
  }
  found <- engine(engine_devices())
  obstacles <- found$obstacle
  for (ordinal in gpus_to_try(device, found$ordinal, turn)) {
    obstacle <- start_obstacle(ordinal, keeps_it = TRUE)
    if (!nzchar(obstacle)) {
      return(replace(cpu, c("name", "ordinal"), list(paste0("cuda:", ordinal), ordinal)))
    }
    obstacles <- join_obstacles(c(obstacles, obstacle))
  }
  if (device == "auto") {
    return(cpu)
  }
  abort(
    c(
      "The {.arg device} {.val {device}} cannot be used.",
      x = if (nzchar(obstacles)) "{obstacles}" else "{.run histboost::hb_devices()} lists the usable GPUs.",
      i = "{.code device = \"cpu\"} gives the identical result."
    ),
    "device"
  )
}

gpus_to_try <- function(device, ordinals, turn) {
  if (startsWith(device, "cuda:")) {
    return(intersect(as.integer(substring(device, 6)), ordinals))
  }
  ordinals[(turn + seq_along(ordinals) - 1) %% length(ordinals) + 1]
}
