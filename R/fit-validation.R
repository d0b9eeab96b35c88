# A watch is a set of rows that is evaluated after each round.

# `set` is its name in the history. It covers separate validation data (`source`), the test rows of a `split` of the
# training data, or, with neither, all the training rows. Only separate data have a `kept`, `position` and `propensity`,
# and only a split counts its `trained_rows`.
new_watch <- function(problem, rows, set, split = NULL, source = NULL) {
  targets <- as_targets(rows, problem$response, any(problem$metrics$by_query), problem$gain, problem$threads)
  in_kept_rows(rows$kept, check_metric_labels(problem$metrics, targets$labels))
  list(
    set = set,
    targets = targets,
    split = split,
    source = source,
    shard = rows$shard,
    trained_rows = if (!is.null(split)) count_trained_rows(problem$binned, split),
    kept = if (!is.null(source)) rows$kept,
    position = if (!is.null(source)) rows$position,
    propensity = if (!is.null(source)) rows$propensity
  )
}

# The `position` or `propensity` of the watched rows, if they have one.
watched_values <- function(problem, watch, field) {
  if (is.null(watch$source) && !is.null(watch)) problem[[field]][watch$split$test %||% TRUE] else watch[[field]]
}

# How the metrics of the problem's watches allow for clicks, or NULL if they do not.
click_scoring <- function(problem) {
  has <- function(field) !is.null(watched_values(problem, problem$validation %||% list(), field))
  if (has("propensity")) {
    "propensity"
  } else if (has("position")) {
    family_of(problem$response)$position_as
  }
}

watch_training <- function(problem) new_watch(problem, problem$binned, "train")

watch_split <- function(split, problem) {
  binned <- problem$binned
  held_out <- lapply(unclass(binned)[c("y", "query", "weights", "offset", "strata")], pick_rows, split$test)
  held_out$units <- binned$units
  held_out$shard <- new_shard(problem$cluster, length(split$test))
  in_kept_rows(
    binned$kept,
    in_picked_rows(split$test, own_count(binned), new_watch(problem, held_out, "validation", split = split))
  )
}

read_validation <- function(problem, validation) {
  if (is.null(validation)) {
    NULL
  } else if (can_hold_response(validation)) {
    in_other_data("validation", watch_data(problem, validation, list()))
  } else if (is.list(validation)) {
    allowed <- c("x", "y", "query", "weights", "offset", "position", "propensity", "strata")
    if (!all(c("x", "y") %in% names(validation)) || !all(names(validation) %in% allowed)) {
      abort("A {.arg validation} list must have x and y, and may have {.field {allowed[-(1:2)]}}.", "argument")
    }
    in_other_data("validation", watch_data(problem, validation$x, drop_nulls(validation[names(validation) != "x"])))
  } else {
    watch_fraction(problem, validation)
  }
}

watch_data <- function(problem, data, given) {
  binned <- problem$binned
  if (is_batched(data)) {
    # The columns are named as they were for a training dataset.
    named <- if (length(given) == 0) {
      binned$row_columns[setdiff(names(binned$row_columns), c("group", "time"))]
    } else {
      given
    }
    named <- Filter(function(value) is.character(value) && all(value %in% names(data)), named)
    data <- collected(data, c(model_columns(binned, data), unlist(named)), "validation")
    given[names(named)] <- lapply(named, table_columns, data)
  }
  reader <- list(
    features = binned$features,
    recipe = binned$recipe,
    response = problem$response,
    has_offset = !is.null(binned$offset)
  )
  # Validation data need no position or propensity: they may hold relevance judgments instead of clicks.
  has <- function(field) field %in% names(given) || all(binned$recipe$row_arguments[[field]]$columns %in% names(data))
  fields <- c(if (any(problem$metrics$by_query)) "query", "weights", Filter(has, c("position", "propensity")))
  rows <- labelled_rows(reader, data, given, fields, "validation", "Use {.code validation = list(x =, y =)}.")
  rows <- keep_usable_rows(problem, rows, "validation")
  source <- as_source(rows$table, binned$features, "validation")
  new_watch(problem, rows, "validation", source = source)
}

watch_fraction <- function(problem, fraction) {
  wanted <- "a fraction between 0 and 1, a data frame or a list"
  split <- split_fraction(problem, check_number(fraction, "validation", wanted, function(x) x > 0 && x < 1))
  if (!has_rows(problem, split$test)) {
    abort(
      c("There are too few rows, queries, groups or times to hold any out.", i = "Leave out {.arg validation}."),
      "no_rows"
    )
  }
  watch_split(split, problem)
}
