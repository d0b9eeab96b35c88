# Another package's object may wrap a model. These default methods are for a bare one, and ext-wrappers.R has the rest.

inner_model <- function(fit) UseMethod("inner_model")

#' @export
inner_model.default <- function(fit) fit

# The wrapper around another model.
with_inner_model <- function(fit, model) UseMethod("with_inner_model")

#' @export
with_inner_model.default <- function(fit, model) model

# The rows as the wrapper would pass them to its model.
inner_rows <- function(fit, newdata) UseMethod("inner_rows")

#' @export
inner_rows.default <- function(fit, newdata) newdata

# The checked model, for a writer of files.
exported_model <- function(fit) UseMethod("exported_model")

#' @export
exported_model.default <- function(fit) check_model(fit, "fit")
