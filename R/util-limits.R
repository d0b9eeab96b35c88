#' Limits
#'
#' Input that exceeds one of these limits is an error.
#'
#' | Quantity | Maximum |
#' | --- | --- |
#' | Rows | 2,147,483,647, as in a data frame. Rows times columns is not limited. |
#' | Columns | 100,000,001 |
#' | Stored entries of a sparse matrix or a file | 2,147,483,647, as in a `dgCMatrix` |
#' | Levels of one factor | 100,000,000 |
#' | Bins of one numeric column | 65,535 |
#' | Bins and levels of all columns, plus one for each column | 2,147,483,647 |
#' | Classes | 100,000 |
#' | Depth | 30, or 255 with `leaves` |
#' | Nodes that one round could have: for each class, the lesser of `2^(depth + 1)` and twice the rows | 1,073,741,823 |
#' | Nodes in a model | 2,147,483,647 |
#' | Relevance | 1,000 |
#' | The largest weight, alone and times the range of a numeric response | `1e30`, and at least `1e-30` |
#' | Length of a line in a file | 256 MiB |
#' | Feature index in a file | 100,000,000 |
#'
#' @section Weights:
#' A whole-number weight has the same effect as repeating the row, up to rounding, except in:
#'
#' * sampling, and holding rows out;
#' * choosing the bins of a column that has more distinct values than `bins`;
#' * Efron's rule for tied times;
#' * splits on a large factor: one of over 16 levels with `smoothing`, or over 64 with `l2`. Its levels are shrunk
#'   according to how noisy they are. For that, a row is one observation whatever its weight, while repeated rows count
#'   as several and so give less shrinkage.
#'
#' @section Memory:
#' Binned data take a byte for each dense cell (half for a column of at most 16 bins, and two for one of over 256), or
#' about 6 bytes for each stored entry of a sparse matrix. Boosting adds at most 48 bytes for each row and class (a few
#' more for a ranker with several of offsets, given gains and `"yetirank"`, and up to 76 more for survival), 230 for
#' each node that a round could have, and a workspace of up to 1.5 GiB that shrinks when memory is short. If a row's
#' bins take 16 to 256 bytes, boosting makes a second copy of them for speed, but only if that takes at most a quarter
#' of the memory that is left. Binning, boosting and prediction each check first that their memory is free, on the GPU
#' or the host; if it is not, the error gives what is needed and what is free.
#'
#' Predictors are read in place, except for these, which are copied: character columns, as integer codes; Arrow columns
#' of other types than numbers, booleans, times and dictionaries; a Matrix that is not a `dgCMatrix`; and a sparse
#' matrix that has rows to drop.
#' @name histboost-limits
#' @aliases histboost_limits
NULL

limits <- c(rows = .Machine$integer.max, columns = 1e8 + 1, levels = 1e8, classes = 1e5)

check_limit <- function(count, what, name) {
  if (count > limits[[what]]) {
    abort(
      c(
        "{.arg {name}} has {whole_number(count)} {what}, and the limit is {whole_number(limits[[what]])}.",
        i = "Use fewer. {.topic histboost::histboost-limits} lists the limits."
      ),
      "limit"
    )
  }
}
