# SHAP values against a background, centred within queries, or stored sparsely.
#
# Narrow values are an array of rows by the features in the attribute `used` by outputs, with the attribute `baseline`.

check_shap_options <- function(interactions, background, centre, sparse, query) {
  if (interactions && (sparse || !is.null(background))) {
    abort(
      "{.arg interactions} cannot go with {.arg {if (sparse) 'sparse' else 'background'}}. Leave out one.",
      "argument"
    )
  }
  if (!is.null(centre)) {
    check_choice(centre, "centre", "query")
  } else if (!rlang::quo_is_null(query)) {
    abort("{.arg query} is only for {.code centre = \"query\"}.", "argument")
  }
}

shap_queries <- function(fit, newdata, quosure, rows) {
  query <- found_row_values(fit, newdata, quosure, "query")
  require_argument(is.null(query), "query")
  check_row_count(query, "query", rows)
  numbered(query_codes(query))
}

centred_shap <- function(shap, query) {
  if (length(query) > 0) {
    values <- matrix(shap, length(query))
    shap[] <- values - (rowsum(values, query) / tabulate(query))[query, , drop = FALSE]
    attr(shap, "baseline")[] <- 0
  }
  shap
}

as_narrow <- function(values, rows, used, baseline) {
  structure(array(values, c(rows, length(used), length(baseline))), used = used + 1L, baseline = baseline)
}

# `plain` is from plain_trees().
narrow_shap <- function(plain, source, rounds, where) {
  used <- explained_features(plain)
  shap <- shap_of_values(plain$forest, engine(engine_read_columns(source, used, where)), used, rounds, where)
  linear <- plain$features[["linear"]]
  shap <- with_linear_effects(shap, used, linear, centred_columns(linear, source, where))
  as_narrow(shap, nrow(shap), used, attr(shap, "baseline"))
}

background_source <- function(fit, features, background, unseen) {
  table <- model_table(fit, collected(background, model_columns(fit, background), "background"), "background")
  if (table$rows == 0) {
    abort("{.arg background} has no rows.", "no_rows")
  }
  as_source(table, features, "background", unseen)
}

background_shap <- function(plain, source, background, rounds, where) {
  forest <- plain$forest
  linear <- plain$features[["linear"]]
  used <- explained_features(plain)
  read <- function(rows) engine(engine_read_columns(rows, used, where))
  rows <- read(source)
  offset <- linear_offset(linear, background, where)
  links <- engine(engine_predict(engine_prepare_forest(forest), background, rounds, offset, NULL, where))
  split_on <- used %in% explained_features(list(forest = forest))
  of_trees <- function(values) values[, split_on, drop = FALSE]
  shap <- as_narrow(0, nrow(rows), used, colMeans(matrix(links, ncol = length(forest$baseline))))
  if (any(split_on)) {
    shap[, split_on, ] <- engine(engine_background_shap(
      forest,
      rounds,
      of_trees(rows),
      of_trees(read(background)),
      where
    ))
  }
  centred <- function(rows) centred_columns(linear, rows, where)
  with_linear_effects(shap, used, linear, sweep(centred(source), 2, colMeans(centred(background))))
}

whole_shap <- function(narrow, attributes) {
  shap <- array(0, c(attributes$dim[1:2], dim(narrow)[[3]]))
  shap[, attr(narrow, "used"), ] <- narrow
  `attributes<-`(shap, c(attributes, list(baseline = attr(narrow, "baseline"))))
}

sparse_shap <- function(narrow, names) {
  baseline <- attr(narrow, "baseline")
  cells <- prod(dim(narrow)[1:2])
  by_output <- lapply(seq_along(baseline), function(k) {
    values <- matrix(narrow[(k - 1) * cells + seq_len(cells)], nrow(narrow), ncol(narrow))
    at <- which(values != 0, arr.ind = TRUE)
    columns <- attr(narrow, "used")[at[, 2]]
    shap <- Matrix::sparseMatrix(
      at[, 1],
      columns,
      x = values[at],
      dims = c(nrow(values), length(names)),
      dimnames = list(NULL, names)
    )
    `attr<-`(shap, "baseline", baseline[[k]])
  })
  if (length(baseline) == 1) by_output[[1]] else stats::setNames(by_output, names(baseline))
}
