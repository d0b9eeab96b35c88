#' @keywords internal
#' @useDynLib histboost, .registration = TRUE
#' @importFrom Rcpp evalCpp
#' @importFrom rlang %||%
#' @importClassesFrom Matrix dgCMatrix dgRMatrix
"_PACKAGE"

.onUnload <- function(libpath) {
  engine_stop_threads()
}
