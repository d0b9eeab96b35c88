# Turning the user's `folds` into splits. The user numbers all the rows, and a split only those that were not dropped.

given_folds <- function(folds, set) {
  all_rows <- rows_before_dropping(set)
  cluster <- set$shard$cluster
  is_labels <- is.atomic(folds)
  if (inherits(folds, "rset")) {
    folds <- lapply(folds$splits, rsample_split, all_rows)
  } else if (is_labels) {
    check_row_count(folds, "folds", all_rows)
    folds <- lapply(distinct_across(cluster, folds), function(label) list(test = which(folds == label)))
  }
  if (!is.list(folds) || is.data.frame(folds) || length(folds) == 0) {
    abort_folds("It is {describe(folds)}.")
  }
  renumbered <- if (!is.null(set$kept)) replace(cumsum(set$kept), !set$kept, NA)
  of_row <- if (has_larger_units(set)) row_units(set)
  lapply(seq_along(folds), function(k) {
    split <- if (is_labels) folds[[k]] else listed_split(folds[[k]], k, all_rows)
    split <- lapply(split, function(rows) sort(if (is.null(renumbered)) as.integer(rows) else renumbered[rows]))
    checked_split(split, k, set, of_row)
  })
}

listed_split <- function(fold, k, all_rows) {
  are_rows <- function(rows) {
    is.numeric(rows) && !anyNA(rows) && min(rows, 1L) >= 1 && max(rows, 1L) <= all_rows && are_whole(rows)
  }
  are_whole <- function(rows) is.integer(rows) || all(rows == floor(rows))
  if (are_rows(fold)) {
    return(list(test = as.integer(fold)))
  }
  if (!is.list(fold) || !are_rows(fold[["train"]]) || !are_rows(fold[["test"]])) {
    abort_folds(
      "Fold {k} lacks its held-out rows, or {.field train} or {.field test}, as row numbers from 1 to {all_rows}."
    )
  }
  lapply(fold[c("train", "test")], as.integer)
}

# The split's rows must be sorted. `of_row` has each row's query or group, or is NULL if there are none.
checked_split <- function(split, k, set, of_row) {
  cluster <- set$shard$cluster
  rows <- own_count(set)
  test <- if (is.unsorted(split$test, strictly = TRUE)) unique(split$test) else split$test
  train <- split$train
  tested <- total_count(cluster, length(test))
  if (tested == 0 || if (is.null(train)) tested == set$rows else length(train) == 0) {
    abort_folds("Fold {k} has no row to train on, or none to test.")
  }
  if (trains_on_tested_unit(train, test, rows, of_row, cluster)) {
    abort_folds("Fold {k} trains and tests on the same row, query or group.")
  }
  is_all_others <- length(train) + length(test) == rows && !is.unsorted(train, strictly = TRUE)
  list(test = test, train = if (!is_all_others) train)
}

trains_on_tested_unit <- function(train, test, rows, of_row, cluster) {
  if (is.null(of_row)) {
    return(!is.null(train) && max(tabulate(train, rows)[test]) > 0)
  }
  tested <- gather_numbers(cluster, unique(of_row[test]))
  is_tested <- replace(logical(max(of_row, tested)), tested, TRUE)
  if (is.null(train)) sum(is_tested[of_row]) > length(test) else any(is_tested[of_row[train]])
}

rsample_split <- function(split, rows) {
  if (!requireNamespace("rsample", quietly = TRUE) || NROW(split$data) != rows) {
    abort_folds("An rset needs the package {.pkg rsample}, and must be of the same {rows} rows.")
  }
  list(train = as.integer(split, data = "analysis"), test = as.integer(split, data = "assessment"))
}

abort_folds <- function(fault) {
  abort(
    c(
      "{.arg folds} must be a count, a label for each row, an rsample rset, or a list with an element for each fold.",
      x = fault,
      i = "That element is the fold's held-out row numbers, or {.code list(train =, test =)}."
    ),
    "folds",
    .envir = parent.frame()
  )
}
