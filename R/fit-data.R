#' Bin data once, for many fits
#'
#' Turns the predictors into bins and keeps them on the device. [histboost()] then skips that work, and fits the same
#' model as from the raw data.
#'
#' The result belongs to the R session that made it. It cannot be saved or sent to another process, and its memory is
#' freed when it is garbage-collected.
#'
#' @section More than fits in memory:
#' An Arrow dataset, as from `arrow::open_dataset()`, is read twice, a batch at a time. Only the bins and the columns
#' that `y`, `query`, `weights` and `offset` name are kept, and all other columns are predictors. The dataset may come
#' from dplyr's `select()`, `filter()` and `mutate()`. Levels may differ between files, and a query may span
#' them. The model is the one that the whole table would give.
#'
#' A batch is about four million cells, but at least one row group of a Parquet file.
#' @param x The predictors, in any form that [histboost()] takes.
#' @param y The response. With an Arrow dataset, the name of its column.
#' @param query,weights,offset One value for each row, as in [histboost()]. With an Arrow dataset, names of columns.
#' @inheritParams histboost
#' @param ... Must be empty.
#' @returns An object of class `hb_data`, to pass as the `x` of [histboost()].
#' @examples
#' binned <- hb_data(mtcars[-1], mtcars$mpg)
#' fits <- lapply(1:3, function(depth) histboost(binned, depth = depth, trees = 20))
#' @export
hb_data <- function(
  x,
  y = NULL,
  query = NULL,
  weights = NULL,
  offset = NULL,
  bins = 255,
  device = getOption("histboost.device", "auto"),
  threads = NULL,
  ...,
  cluster = NULL
) {
  together(cluster, {
    check_dots_empty(...)
    require_argument(missing(x), "x")
    if (inherits(x, "hb_data")) {
      refuse_binned("x")
    }
    inputs <- xy_inputs(x, list(y = y, query = query, weights = weights, offset = offset))
    settings <- list(bins = check_tuning(bins, "bins"))
    request <- new_request(inputs, settings, check_device(device), threads, list(cluster = cluster))
    binned <- bin_rows(read_rows(request), request, list(trees = 1000, depth = 6))
    # The result must not keep the predictors in memory, and no fit may free its bins.
    replace(binned, c("source", "is_borrowed"), list(NULL, TRUE))
  })
}

#' @export
as_table.hb_data <- function(x, name, wanted = NULL) refuse_binned(name)

#' @export
as_columns.hb_data <- function(x, name) refuse_binned(name)

refuse_binned <- function(name) {
  abort("{.arg {name}} cannot come from {.fn hb_data}, which keeps only bins. Pass the data themselves.", "type")
}

#' @export
carried_values.hb_data <- function(x, field) if (field == "bins") x$bins

#' @export
read_source_rows.hb_data <- function(x, request) {
  check_binned(x, request)
  extra <- request$inputs$row_values[row_extra_names]
  rows <- rows_before_dropping(x)
  extra[] <- Map(agreed_values, list(request$cluster), extra, names(extra), rows)
  replace(x, names(extra), check_row_extras(extra, rows, x$kept, request$cluster))
}

#' @export
bin_rows.hb_data <- function(set, request, work) set

# Refuses a request to change what the binning has already settled.
check_binned <- function(binned, request) {
  if (!engine_is_alive(binned$pointer)) {
    abort(
      c(
        "This {.fn hb_data} object was saved or sent to another process, which its bins do not survive.",
        i = "Call {.fn hb_data} again in this session."
      ),
      "stale_data"
    )
  }
  device <- request$device %||% "auto"
  conflicts <- c(
    names(drop_nulls(request$inputs$row_values[c("y", "query", "weights", "offset")])),
    if (request$settings$bins != binned$bins) "bins",
    if (is.null(request$cluster) != is.null(binned$shard)) "cluster",
    if (!device %in% c("auto", binned$where$name, sub(":.*", "", binned$where$name))) "device"
  )
  if (length(conflicts) > 0) {
    abort(
      c(
        "{.arg {conflicts}} cannot change once the data are binned.",
        i = "Pass {cli::qty(length(conflicts))}{?it/them} to {.fn hb_data} instead.",
        i = if ("cluster" %in% conflicts) "Give {.arg cluster} to both, or to neither."
      ),
      "argument"
    )
  }
  apply_memory_cap()
}

#' @export
print.hb_data <- function(x, ...) {
  shape <- cli::pluralize("{x$rows} row{?s}, {length(x$features$name)} column{?s}")
  writeLines(paste0("histboost data on ", x$where$name, ": ", shape, ", at most ", x$bins, " bins"))
  invisible(x)
}
