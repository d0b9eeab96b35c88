#' Save a model to a file that needs no R
#'
#' `hb_save()` writes one versioned, checksummed file, which the scoring library in C can read too. `hb_load()` gives
#' back a model with identical predictions. Unlike [readRDS()], it runs no code from the file: a formula's terms are
#' stored as data, and only [common ones][histboost-serving] are allowed. A damaged file is refused.
#'
#' The file keeps all that the model has, except code that prediction does not need. So a loaded model with an objective
#' of your own cannot be fitted further, and one whose response calls a function of your own needs `y` in
#' [hb_evaluate()].
#' @inheritSection hb_write_svmlight Existing files
#' @param fit A model from [histboost()].
#' @param file A path, by convention ending in `.hbm`. It is not compressed.
#' @returns `hb_save()` gives `file`, invisibly, and `hb_load()` the model.
#' @seealso `vignette("serving", "histboost")`
#' @examples
#' fit <- histboost(mpg ~ log(hp) + wt + factor(cyl), mtcars, trees = 20)
#' file <- hb_save(fit, tempfile(fileext = ".hbm"))
#' identical(predict(hb_load(file), mtcars), predict(fit, mtcars))
#' @export
hb_save <- function(fit, file) {
  require_argument(missing(fit), "fit")
  require_argument(missing(file), "file")
  fit <- exported_model(fit)
  require_uncompressed(file, "The scoring library")
  description <- describe_model(fit)
  is_used <- lengths(description$features) > 0
  program <- finish_program(
    description$program,
    c(description$features[is_used], description$offsets, drop_nulls(description["stratum"]))
  )
  part <- rep(
    c("features", "offsets", "stratum"),
    c(sum(is_used), length(description$offsets), !is.null(description$stratum))
  )
  slots <- function(name) program$results[part == name] - 1L
  document <- c(
    description[c("columns", "forest", "unstored", "link", "thresholds", "probs", "response_names", "link_names")],
    list(
      steps = lapply(program$steps, stored_step),
      features = replace(rep(-1L, length(is_used)), is_used, slots("features")),
      offsets = slots("offsets"),
      model = stored_value(fields_for_r(fit, description$recipe))
    )
  )
  if (is.null(distribution_obstacle(fit))) {
    names <- as.character(family_of(fit$response)$parameter_names)
    document$distribution <- c(
      response_distribution(fit),
      list(parameter_names = names, stratum = c(slots("stratum"), -1L)[[1]])
    )
  }
  bytes <- engine(engine_write_document(document))
  write_pieces(file, function(write) write(bytes))
  invisible(file)
}

#' @rdname hb_save
#' @export
hb_load <- function(file) {
  require_argument(missing(file), "file")
  check_file(file)
  if (file_kind(file) == "regular") {
    refuse_other_format(
      attempt(suppressWarnings(readBin(file, "raw", 4096)), paste("Opening", file), "file"),
      "histboost"
    )
  }
  document <- withCallingHandlers(engine_read_document(path.expand(file)), `C++Error` = function(e) {
    abort(c("{.file {file}} cannot be loaded.", x = "{conditionMessage(e)}"), "file")
  })
  damaged <- function(problem) {
    if (!inherits(problem, "histboost_error_model_format")) {
      abort(c("{.file {file}} cannot be loaded.", x = "It does not hold a whole model. Save it again."), "file")
    }
  }
  withCallingHandlers(model_of_document(document), error = damaged, warning = damaged)
}

require_uncompressed <- function(file, reader) {
  if (is_string(file) && any(endsWith(file, vapply(compressors, `[[`, "", "ending")))) {
    abort(c("{reader} cannot read a compressed {.arg file}.", i = "Give it another ending."), "file")
  }
}

# The file counts from 0.
stored_step <- function(step) {
  indices <- intersect(c("inputs", "column"), names(step))
  replace(step, indices, lapply(step[indices], `-`, 1L))
}

model_fields <- function() c("format", names(formals(new_model)), "checksum", "ignores_classes")

# The forest has its own place in the file, and the checksum is computed again.
fields_for_r <- function(fit, recipe) {
  fields <- replace(unclass(fit), c("recipe", "forest", "checksum"), list(recipe, NULL, NULL))
  if (is.list(fields$settings$objective)) {
    fields$settings$objective$options <- Filter(Negate(is.function), fields$settings$objective$options)
  }
  fields[intersect(names(fields), model_fields())]
}

model_of_document <- function(document) {
  fields <- restored_value(document[["model"]])
  fields <- fields[intersect(names(fields), model_fields())]
  fields["recipe"] <- list(map_kept(fields[["recipe"]], function(kept, is_needed) {
    with_expression(kept, kept[["expression"]])
  }))
  fields$forest <- document[["forest"]]
  model <- structure(fields, class = "histboost")
  check_model(replace(model, "checksum", model_checksum(fields)), "file")
}

# A file holds bare vectors, and lists with names. Any other value becomes a list of one item, named by one of these.
value_tags <- c(call = "#call", name = "#name", attributes = "#attributes")

# A class decides which methods run, so a file may have only these.
stored_classes <- c("data.frame", "Date", "POSIXct", "POSIXt", "difftime", "factor", "ordered", "hb_objective")

is_tagged <- function(x) is.list(x) && length(x) == 1 && isTRUE(names(x) %in% value_tags)

stored_value <- function(x) {
  tagged <- function(tag, content) stats::setNames(list(content), value_tags[[tag]])
  if (is.name(x)) {
    return(tagged("name", symbol_text(as.character(x))))
  }
  if (is.call(x)) {
    return(tagged("call", lapply(as.list(x), stored_value)))
  }
  extra <- attributes(x)
  extra$class <- if (any(class(x) %in% stored_classes)) intersect(class(x), stored_classes)
  extra$row.names <- if (is.data.frame(x)) .set_row_names(nrow(x))
  attributes(x) <- NULL
  bare <- if (is.list(x)) lapply(x, stored_value) else as_utf8(x)
  if (is.list(x) && length(x) > 0 && !is_tagged(stats::setNames(bare, extra[["names"]]))) {
    names(bare) <- as_utf8(extra[["names"]])
    extra$names <- NULL
  }
  if (length(extra) == 0) bare else tagged("attributes", c(list(value = bare), lapply(extra, stored_value)))
}

restored_value <- function(x) {
  if (!is_tagged(x)) {
    return(if (is.list(x)) lapply(x, restored_value) else x)
  }
  if (names(x) == value_tags[["name"]]) {
    return(as_symbol(x[[1]]))
  }
  parts <- lapply(x[[1]], restored_value)
  if (names(x) == value_tags[["call"]]) {
    stopifnot(is.name(parts[[1]]), as.character(parts[[1]]) %in% names(portable_functions))
    return(as.call(parts))
  }
  stopifnot(!is.language(parts[[1]]), parts[["class"]] %in% stored_classes)
  `attributes<-`(parts[[1]], c(attributes(parts[[1]]), parts[-1]))
}
