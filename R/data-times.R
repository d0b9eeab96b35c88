# Survival times, from a Surv object.

# Each time is held as its lower and upper bound, which are equal if it was observed. With late entry or competing risks
# two more columns hold its start and its cause, which counts from 0 among the attribute `causes`.
new_censored <- function(values, causes = NULL) {
  colnames(values) <- c("(lower)", "(upper)", "(entry)", "(cause)")[seq_len(ncol(values))]
  structure(values, causes = causes, class = "hb_censored")
}

is_censored <- function(y) inherits(y, "hb_censored")

#' @export
`[.hb_censored` <- function(x, ...) {
  part <- NextMethod()
  if (NCOL(part) == ncol(x)) new_censored(part, attr(x, "causes")) else part
}

surv_bounds <- function(y) {
  type <- attr(y, "type")
  causes <- as_utf8(attr(y, "states"))
  y <- matrix(as.double(unclass(y)), nrow(y), ncol(y))
  status <- y[, ncol(y)]
  if (type %in% c("counting", "mright", "mcounting")) {
    time <- y[, ncol(y) - 1]
    entry <- if (type == "mright") rep(-Inf, length(time)) else y[, 1]
    return(new_censored(matrix(c(time, ifelse(status == 0, Inf, time), entry, pmax(status - 1, 0)), ncol = 4), causes))
  }
  # The codes are those of an interval: 0 on the right, 1 observed, 2 on the left, 3 between two times.
  status <- if (type == "left") 2 - status else status
  time <- y[, 1]
  upper <- ifelse(status == 0, Inf, ifelse(status == 3, y[, 2], time))
  new_censored(matrix(as.double(c(ifelse(status == 2 & !is.na(time), 0, time), upper)), ncol = 2))
}

# These take such times, or the engine's labels for them.

has_ended <- function(times) times[, 2] < Inf

is_censored_only_on_right <- function(times) !any(has_ended(times) & times[, 1] != times[, 2])

entry_times <- function(times) if (ncol(times) > 2) times[, "(entry)"] else rep(-Inf, nrow(times))

# From 1, or 0 if the time is censored.
event_causes <- function(times) has_ended(times) * if (ncol(times) > 2) times[, "(cause)"] + 1 else 1

stratum_labels <- function(values) {
  if (is.numeric(values)) {
    values <- as.double(values)
  }
  as_utf8(with_plain_numbers(as.character(values)))
}
