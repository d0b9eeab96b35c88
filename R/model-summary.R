#' Summarise a model
#'
#' Adds to [print.histboost()] the settings, the shape of the trees and the features that matter most.
#' @param object A model from [histboost()].
#' @param ... Must be empty.
#' @returns A list of class `summary.histboost`:
#'   * `description`: the lines that printing the model gives;
#'   * `settings`: the model's, or `NULL` if it was imported;
#'   * `trees`: a data frame with each tree's number of `leaves` and its `depth`;
#'   * `importance`: from [hb_importance()].
#' @examples
#' summary(histboost(mpg ~ ., mtcars, trees = 50, validation = 0.25, seed = 1))
#' @export
summary.histboost <- function(object, ...) {
  check_dots_empty(...)
  object <- check_model(object, "object")
  structure(
    list(
      description = utils::capture.output(print(object)),
      settings = if (!is_imported(object)) object$settings,
      trees = tree_shapes(object$forest),
      importance = gain_importance(object)
    ),
    class = "summary.histboost"
  )
}

tree_shapes <- function(forest) {
  tree <- findInterval(seq_along(forest$feature) - 1L, forest$root)
  depth <- integer(length(forest$root))
  level <- forest$root + 1L
  repeat {
    level <- level[forest$feature[level] >= 0]
    if (length(level) == 0) {
      break
    }
    depth[tree[level]] <- depth[tree[level]] + 1L
    level <- unique(c(forest$left[level] + 1L, forest$left[level] + 2L))
  }
  data.frame(leaves = tabulate(tree[forest$feature < 0], length(forest$root)), depth = depth)
}

#' @export
print.summary.histboost <- function(x, ...) {
  used <- x$importance[x$importance$splits > 0, ]
  writeLines(x$description)
  if (!is.null(x$settings)) {
    settings <- Filter(length, x$settings[names(x$settings) != "objective"])
    assignments <- paste0(names(settings), " = ", vapply(settings, describe_setting, ""))
    writeLines(c("", "Settings:"))
    cat(paste0(assignments, c(rep(",", length(settings) - 1), "")), fill = min(getOption("width"), 100), labels = " ")
  }
  writeLines(c(
    "",
    paste0(
      cli::pluralize("{nrow(x$trees)} tree{?s}"),
      if (nrow(x$trees) > 0) {
        sprintf(
          ", with %s leaves on average and a depth of up to %d",
          signif(mean(x$trees$leaves), 3),
          max(x$trees$depth)
        )
      }
    )
  ))
  writeLines(cli::pluralize("Splits use {nrow(used)} of {nrow(x$importance)} feature{?s}"))
  if (nrow(used) > 0) {
    top <- utils::head(used, 10)
    columns <- list(
      format(c("", shorten(top$feature, 50))),
      format(c("gain", percent(as_proportions(used$gain))[seq_len(nrow(top))]), justify = "right"),
      format(c("cover", percent(as_proportions(used$cover))[seq_len(nrow(top))]), justify = "right"),
      format(c("splits", top$splits), justify = "right")
    )
    writeLines(do.call(paste, c("", columns, sep = "  ")))
    if (nrow(used) > nrow(top)) writeLines(paste("  and", nrow(used) - nrow(top), "more: see hb_importance()"))
  }
  invisible(x)
}

describe_setting <- function(value) {
  if (is.numeric(value) && length(value) == 1 && is.null(names(value))) {
    return(format(value, digits = 4, scientific = FALSE))
  }
  shorten(deparse1(value, control = "niceNames"), 60)
}
