# The values that come with each row. A `set` of rows is a list of the predictors' `table`, the response `y`, and
# whichever of the row arguments were given.

row_argument_names <- c("query", "weights", "offset", "position", "propensity", "group", "time", "strata")

# Those of them that the bins do not depend on.
row_extra_names <- c("position", "propensity", "group", "time", "strata")

# The unit of `y`, or those of its `columns` if it is a data frame, and the unit of the `offset`. NULL if none has one.
# An offset is added to the response, so it takes the response's unit if it can.
measured_in <- function(set) {
  y <- unit_of(set$y)
  offset <- unit_of(set$offset)
  units <- list(
    y = y,
    columns = if (is.data.frame(set$y)) drop_nulls(lapply(set$y, column_unit)),
    offset = if (is.null(offset) || !is.null(y) && can_convert_unit(offset, y)) y else offset
  )
  if (any(lengths(units) > 0)) units[lengths(units) > 0]
}

# An offset is converted to `unit` if it can be. Under a log link it has another dimension than the response.
offset_values <- function(offset, unit = NULL) {
  offset <- as_r_vector(offset)
  own <- if (!is.null(unit)) unit_of(offset)
  as_values(offset, argument_label("offset"), if (!is.null(own) && can_convert_unit(own, unit)) unit)
}

check_offset_shape <- function(offset, rows, unit = NULL) {
  offset <- offset_values(offset, unit)
  if (!(is.numeric(offset) || is.logical(offset) && all(is.na(offset))) || NROW(offset) != rows) {
    abort(
      c(
        "{.arg offset} must be numeric, with one value for each of the {rows} row{?s}.",
        x = "It is {describe(offset)}."
      ),
      "length"
    )
  }
  if (NCOL(offset) > 1) matrix(as.double(offset), rows) else as.double(offset)
}

check_weights <- function(weights, rows) {
  check_row_count(weights, "weights", rows)
  check_range(as_numbers(weights, "weights"), "weights", "finite and not negative", from = 0)
}

# The engine needs integer ids. Their values do not matter, as long as different queries get different ones.
query_codes <- function(query, name = "query", cluster = NULL) {
  query <- as_values(query, argument_label(name))
  check_rows(has_missing(query), is.na(query), query, name, "free of missing values")
  if (typeof(query) == "integer") {
    return(query)
  }
  # Many integer64 values have the bits of a NaN, and match() would treat them all as equal.
  if (inherits(query, "integer64")) {
    query <- as.character(query)
  }
  if (is.character(query)) {
    query <- as_utf8(query)
  }
  first_rows(unclass(query), cluster)
}

# For each value, the first row that has it among those of all processes.
first_rows <- function(values, cluster) {
  if (is.null(cluster)) {
    return(match(values, values))
  }
  own <- which(!duplicated(values))
  rows <- gather_numbers(cluster, own + as.integer(rows_before(cluster, length(values))))
  rows[match(values, gather_numbers(cluster, values[own]))]
}

check_query_weights <- function(weights, query) {
  differs <- weights != weights[match(query, query)]
  check_rows(any(differs), differs, weights, "weights", "the same for all rows of a query")
}

rows_before_dropping <- function(set) if (is.null(set$kept)) own_count(set) else length(set$kept)

# Checks a list of `table`, `y`, `query`, `weights` and `offset`, and drops the rows of weight 0 or with no response.
# Measurements become plain numbers, and the set gains their `units`.
usable_rows <- function(set, name, cluster = NULL) {
  rows <- set$table$rows
  for (field in c("y", "query", "weights", "offset")) {
    set[field] <- list(as_r_vector(set[[field]]))
  }
  if (is.data.frame(set$y) && length(set$y) == 1) {
    set$y <- set$y[[1]]
  }
  set$units <- measured_in(set)
  set$y <- as_response(as_values(set$y, "The response"), rows)
  if (!is.null(set$query)) {
    set$query <- as_values(set$query, argument_label("query"))
    check_row_count(set$query, "query", rows)
  }
  if (!is.null(set$weights)) {
    set$weights <- check_weights(set$weights, rows)
  }
  if (!is.null(set$offset)) {
    set$offset <- check_offset_shape(set$offset, rows, set$units$offset)
  }
  set <- drop_rows(set, name, cluster)
  set[row_extra_names] <- check_row_extras(
    stats::setNames(set[row_extra_names], row_extra_names),
    rows,
    set$kept,
    cluster
  )
  if (total_count(cluster, set$table$rows) == 0) {
    abort("{.arg {name}} has no row with a response and a weight above 0.", "no_rows")
  }
  if (!is.null(set$query)) {
    set$query <- in_kept_rows(set$kept, query_codes(set$query, "query", cluster))
  }
  if (!is.null(set$offset)) {
    in_kept_rows(set$kept, check_range(set$offset, "offset", "finite"))
  }
  set
}

# Checks that `position` and the like each have `rows` values, and returns the values of the `kept` rows.
check_row_extras <- function(extras, rows, kept, cluster = NULL) {
  Map(
    function(values, name) {
      if (is.null(values)) {
        return(NULL)
      }
      values <- if (inherits(values, "POSIXlt")) as.POSIXct(values) else as_values(values, argument_label(name))
      check_row_count(values, name, rows)
      values <- if (is.null(kept)) values else values[kept]
      in_kept_rows(kept, check_rows(has_missing(values), is.na(values), values, name, "free of missing values"))
      if (name == "time" && column_kind(values) %in% c("factor", "other")) {
        abort(c("{.arg time} must be numeric, a date or a date-time.", x = "It is {describe(values)}."), "type")
      }
      switch(
        name,
        group = as.integer(query_codes(values, name, cluster)),
        time = as.double(values),
        strata = stratum_labels(values),
        propensity = in_kept_rows(kept, check_range(as_numbers(values, name), name, "a chance from 0 to 1", 0, 1)),
        if (is.factor(values)) values else as_utf8(as.vector(values))
      )
    },
    extras,
    names(extras)
  )
}

drop_rows <- function(set, name, cluster) {
  if (is.factor(set$y) && anyNA(levels(set$y))) {
    # The levels are those in use, in any process.
    used <- sort(unique(gather_numbers(cluster, unique(as.integer(set$y)))))
    set$y <- factor(set$y, levels(set$y)[used], exclude = NA)
  }
  if (total_count(cluster, has_missing(set$y) || min(set$weights, 1) == 0) == 0) {
    return(set)
  }
  weighted <- (set$weights %||% 1) > 0
  is_missing <- if (is.matrix(set$y)) rowSums(is.na(set$y)) > 0 else is.na(set$y)
  unlabelled <- as.integer(total_count(cluster, sum(is_missing & weighted)))
  if (unlabelled > 0) {
    warn("Dropped {unlabelled} row{?s} of {.arg {name}} with a missing response.", "dropped_rows")
  }
  kept <- !is_missing & weighted
  set$kept <- kept
  set$table <- table_rows(set$table, kept)
  for (field in c("y", "query", "weights", "offset")) {
    set[field] <- list(pick_rows(set[[field]], kept))
  }
  set
}

# The set of rows for predictors `x`. `given` lists `y` and the row arguments, which override any that `x` holds itself.
read_xy <- function(x, given) {
  set <- c(list(table = as_table(x, "x")), given)
  set$y <- given[["y"]] %||% carried_values(x, "y")
  set$query <- given[["query"]] %||% carried_values(x, "query")
  if (is.null(set$y)) {
    abort(c("{.arg y} must be given.", i = "Pass the response, or use a formula."), "argument")
  }
  set
}
