# The grid of hb_partial(), and copies of the data with the chosen features set to each grid point.

# `columns` holds the varied features' values in the data.
grid_points <- function(grid, columns, features, reaches_ends) {
  names <- names(columns)
  count <- if (is_number(grid) && !is.object(grid)) check_grid_count(grid, names[[1]])
  given <- if (is.null(count) && !is.null(grid)) as_grid_list(grid, names)
  axes <- lapply(stats::setNames(nm = names), function(name) {
    j <- match(name, features$name)
    known <- if (features$kind[j] %in% c("factor", "ordered") && !j %in% features$coded) features$detail[[j]]
    if (name %in% names(given)) {
      check_axis(given[[name]], columns[[name]], known, name)
    } else {
      default_axis(columns[[name]], count, known, name, reaches_ends)
    }
  })
  if (is.data.frame(grid)) list2DF(axes) else expand.grid(axes, KEEP.OUT.ATTRS = FALSE, stringsAsFactors = FALSE)
}

check_grid_count <- function(grid, name) {
  if (grid < 2 || grid > 1e6 || grid != trunc(grid)) {
    abort(
      c(
        "A single number as {.arg grid} is a count of points, from 2 to a million.",
        i = "For that one value, use {.code grid = list(\"{name}\" = {grid})}."
      ),
      "argument"
    )
  }
  grid
}

as_grid_list <- function(grid, names) {
  if (!is.list(grid) || inherits(grid, "POSIXlt")) {
    grid <- list(grid)
  }
  names(grid) <- as_utf8(names(grid)) %||% if (length(grid) == length(names)) names
  lacks_some <- is.data.frame(grid) && ncol(grid) < length(names)
  if (is.null(names(grid)) || !all(names(grid) %in% names) || anyDuplicated(names(grid)) || lacks_some) {
    abort("{.arg grid} must be a count, or a list or data frame with the name{?s} {.field {names}}.", "argument")
  }
  grid
}

# `known` is the model's levels, if the feature is one of its factors.
check_axis <- function(values, column, known, name) {
  values <- as_plain_values(values)
  if (!is.atomic(values) || length(values) == 0 || !is.null(dim(values))) {
    abort(c("The {.arg grid} of {.field {name}} must be a vector.", x = "It is {describe(values)}."), "argument")
  }
  levels <- known %||% levels(column)
  if (!is.null(levels)) {
    labels <- as_utf8(with_plain_numbers(as.character(values)))
    unknown <- setdiff(labels, c(levels, NA))
    if (length(unknown) > 0) {
      abort("The {.arg grid} of {.field {name}} has {.val {unknown}}, which training did not see.", "unseen_level")
    }
    return(factor(labels, union(levels(column), levels), ordered = is.ordered(column)))
  }
  wanted <- kind_names[column_kind(column)]
  if (!all(is.na(values)) && !all(is.na(column)) && !isTRUE(kind_names[column_kind(values)] == wanted)) {
    abort(c("The {.arg grid} of {.field {name}} must be {wanted}.", x = "It is {describe(values)}."), "type")
  }
  unname(values)
}

default_axis <- function(column, count, known, name, reaches_ends) {
  if (is.factor(column) || is.character(column)) {
    labels <- as_utf8(as.character(column))
    levels <- intersect(as_utf8(levels(column)) %||% used_labels(column), intersect(known %||% labels, labels))
    commonest <- utils::head(order(-tabulate(match(labels, levels), length(levels))), count %||% length(levels))
    axis <- factor(levels[sort(commonest)], as_utf8(levels(column)) %||% levels, ordered = is.ordered(column))
  } else {
    axis <- spread_values(sort(unname(column[is.finite(column)])), count %||% 20, reaches_ends)
  }
  if (length(axis) == 0) {
    abort("{.arg newdata} has no value of {.field {name}} to make a grid from. Pass {.arg grid}.", "argument")
  }
  axis
}

# Up to `count` distinct quantiles. If ties leave fewer, as in a sparse column, quantiles of the other distinct values
# make up the number.
spread_values <- function(sorted, count, reaches_ends) {
  # In R 4.2, unique() drops a difftime's class.
  without_repeats <- function(values) values[!duplicated(values)]
  quantiles <- function(values, n) without_repeats(values[ceiling((seq_len(n) - 0.5) * length(values) / n)])
  distinct <- without_repeats(sorted)
  if (length(distinct) <= count) {
    return(distinct)
  }
  found <- if (reaches_ends) {
    without_repeats(sorted[1 + round((length(sorted) - 1) * (1 - cospi(seq(0, 1, length.out = count))) / 2)])
  } else {
    quantiles(sorted, count)
  }
  sort(c(found, quantiles(distinct[!distinct %in% found], count - length(found))))
}

# Returns the number of `rows`, the original values of the varied `columns`, and a function at(point, offset). That sets
# those columns to the point in every row, and returns the resulting `data`, features `x` and `offset`.
varied_rows <- function(fit, newdata, names, threads) {
  table <- model_table(fit, newdata, "newdata")
  data <- if (uses_recipe(fit, newdata)) as_columns(newdata, "newdata")
  in_data <- intersect(names, formula_columns(fit$recipe))
  if (!all(in_data %in% names(data))) {
    abort_lacking(setdiff(in_data, names(data)), "newdata")
  }
  in_table <- setdiff(names, in_data)
  positions <- match(in_table, fit$features$name)
  picks <- match_columns(table, fit$features, "newdata")
  read <- function(positions) {
    where <- choose_device(table$home %||% "cpu", threads, NULL)
    engine(engine_read_columns(as_source(table, fit$features, "newdata", "missing"), positions - 1L, where))
  }
  column_of <- function(name) {
    j <- match(name, fit$features$name)
    if (name %in% in_data) {
      return(check_varied_column(as_r_vector(data[[name]]), name))
    }
    column <- r_column(table, picks[[j]])
    if (!is.null(column)) {
      return(check_varied_column(column, name))
    }
    # A factor that an imported model knows only by its codes is varied as codes.
    kind <- if (j %in% fit$features$coded) "number" else fit$features$kind[[j]]
    decode_feature(read(j)[, 1], kind, fit$features$detail[[j]])
  }
  columns <- lapply(stats::setNames(nm = names), column_of)
  unchanged <- editable_copy(table, picks, positions, read)
  at <- function(point, offset) {
    x <- unchanged
    if (length(in_data) > 0) {
      newdata <- structure(
        replace(unclass(data), in_data, lapply(point[in_data], rep, table$rows)),
        class = oldClass(data)
      )
      x <- model_table(fit, newdata, "newdata")$values[picks]
    }
    for (k in seq_along(positions)) {
      x <- set_column(x, positions[[k]], rep(point[[in_table[[k]]]], table$rows))
    }
    list(x = x, data = newdata, offset = model_offset(fit, newdata, offset, table$rows, "newdata"))
  }
  list(rows = table$rows, columns = columns, at = at)
}

check_varied_column <- function(column, name) {
  if (!is.null(dim(column)) || column_kind(column) == "other") {
    abort(c("Column {.field {name}} is not a vector, so it cannot be varied.", i = "Name one of its terms."), "type")
  }
  as_plain_values(column)
}

as_plain_values <- function(values) {
  if (inherits(values, "POSIXlt")) {
    as.POSIXct(values)
  } else if (inherits(values, "integer64")) {
    as.double(values)
  } else {
    values
  }
}
