#' Write a model as ONNX
#'
#' The graph computes in double precision, and gives what [predict()] does. It needs a runtime with
#' opset 21 and `ai.onnx.ml` 5, and is tested in ONNX Runtime 1.24.
#'
#' It has an input for each [column][histboost-serving], by its name and of shape `[rows, 1]`: strings for a factor, and
#' otherwise doubles. NaN is missing, and so is `""` unless the model has that label. The output `response` has a column
#' for each class, quantile, time or response. The model's metadata name those columns, as a JSON array under `outputs`.
#' @inheritSection hb_write_svmlight Existing files
#' @param fit A model from [histboost()].
#' @param file A path, by convention ending in `.onnx`.
#' @inheritParams hb_sql
#' @returns `file`, invisibly.
#' @seealso `vignette("serving", "histboost")`
#' @examples
#' fit <- histboost(Species ~ ., iris, trees = 20)
#' hb_write_onnx(fit, tempfile(fileext = ".onnx"))
#' @export
hb_write_onnx <- function(fit, file, type = "response", times = NULL, probs = NULL) {
  require_argument(missing(fit), "fit")
  require_argument(missing(file), "file")
  program <- response_program(fit, type, times, probs)
  require_uncompressed(file, "ONNX Runtime")
  if ("response" %in% program$columns$name) {
    abort(c("A column is named {.field response}, as ONNX's output is.", i = "Rename it, and refit."), "export")
  }
  bytes <- c(
    number_field(1, 10),
    text_fields(2, "histboost"),
    text_fields(3, as.character(utils::packageVersion("histboost"))),
    bytes_field(7, onnx_graph(program)),
    bytes_field(8, text_fields(1, ""), number_field(2, 21)),
    bytes_field(8, text_fields(1, "ai.onnx.ml"), number_field(2, 5)),
    bytes_field(14, text_fields(1, "outputs"), text_fields(2, jsonlite::toJSON(program$names)))
  )
  if (length(bytes) >= 2^31) {
    abort(c("The model would take over 2 GB, which ONNX does not allow.", i = "Use {.fn hb_save}."), "export")
  }
  write_pieces(file, function(write) write(bytes))
  invisible(file)
}

onnx_graph <- function(program) {
  columns <- program$columns
  graph <- new_graph(unused_prefix(columns$name))
  values <- character(length(program$steps))
  for (k in seq_along(values)) {
    step <- program$steps[[k]]
    values[[k]] <- switch(
      step$operation,
      column = columns$name[[step$column]],
      match = onnx_match(graph, values[[step$inputs]], step),
      trees = onnx_trees(graph, values[step$inputs], step$nodes),
      constant = onnx_constant(graph, step$constants),
      do.call(onnx_operation(graph, step$operation), as.list(values[step$inputs]))
    )
  }
  # A result that no column affects must still have a value for each row.
  rows <- graph$node("Expand", c(onnx_constant(graph, 0), graph$node("Shape", columns$name[[1]])))
  results <- vapply(values[program$results], function(value) graph$node("Add", c(value, rows)), "")
  graph$node("Concat", results, axis = onnx_integer(1), output = "response")
  types <- onnx_types[ifelse(columns$kind == "label", "string", "double")]
  c(
    graph$bytes(),
    text_fields(2, "histboost"),
    unlist(Map(onnx_variable, 11, columns$name, types, 1), use.names = FALSE),
    onnx_variable(12, "response", onnx_types[["double"]], length(results))
  )
}

# A start for generated names that none of these has, in either case.
unused_prefix <- function(names) {
  prefix <- "hb"
  while (any(grepl(paste0("^", prefix), names, ignore.case = TRUE))) {
    prefix <- paste0(prefix, "_")
  }
  prefix
}

onnx_constant <- function(graph, values) graph$node("Constant", character(), value = onnx_doubles(values))

onnx_operation <- function(graph, operation) {
  apply <- function(type) function(...) graph$node(type, c(...))
  number <- function(value) onnx_constant(graph, value)
  as_number <- function(flag) graph$node("Cast", flag, to = onnx_integer(onnx_types[["double"]]))
  unless_missing <- function(x, value) graph$node("Where", c(graph$node("IsNaN", x), x, value))
  comparison <- function(type) function(x, y) unless_missing(x, unless_missing(y, as_number(graph$node(type, c(x, y)))))
  log_in <- function(base) function(x) graph$node("Div", c(graph$node("Log", x), number(log(base))))
  switch(
    operation,
    less = comparison("Less"),
    equal = comparison("Equal"),
    is_missing = function(x) as_number(graph$node("IsNaN", x)),
    choose = function(x, y, z) unless_missing(x, graph$node("Where", c(graph$node("Equal", c(x, number(0))), z, y))),
    log1p = function(x) graph$node("Log", graph$node("Add", c(x, number(1)))),
    expm1 = function(x) graph$node("Sub", c(graph$node("Exp", x), number(1))),
    log2 = log_in(2),
    log10 = log_in(10),
    # ONNX Runtime has no cosine of doubles.
    cos = function(x) graph$node("Sin", graph$node("Add", c(x, number(pi / 2)))),
    apply(onnx_operators[[operation]])
  )
}

onnx_operators <- c(
  add = "Add",
  subtract = "Sub",
  multiply = "Mul",
  divide = "Div",
  power = "Pow",
  abs = "Abs",
  floor = "Floor",
  sqrt = "Sqrt",
  exp = "Exp",
  log = "Log",
  sin = "Sin"
)

# A string cannot be null, so the empty one stands for missing.
onnx_match <- function(graph, column, step) {
  count <- length(step$labels)
  keys <- c(step$labels, "")
  is_first <- !duplicated(keys)
  place <- graph$node(
    "LabelEncoder",
    column,
    keys_strings = onnx_texts(keys[is_first]),
    values_int64s = onnx_integers(c(seq_len(count) - 1, count + 1)[is_first]),
    default_int64 = onnx_integer(count),
    domain = "ai.onnx.ml"
  )
  graph$node("Gather", c(onnx_constant(graph, step$constants), place))
}

# TreeEnsemble numbers splits and leaves separately. A row that passes a test takes the "true" branch, which is our
# left.
onnx_trees <- function(graph, inputs, nodes) {
  is_leaf <- is.na(nodes$left)
  number <- ifelse(is_leaf, cumsum(is_leaf), cumsum(!is_leaf)) - 1
  splits <- which(!is_leaf)
  left <- nodes$left[splits]
  # A set may not be empty, and no level is -1.
  sets <- lapply(drop_nulls(nodes$set[splits]), function(set) c(if (length(set) == 0) -1 else set, NaN))
  by_set <- !vapply(nodes$set[splits], is.null, NA)
  graph$node(
    "TreeEnsemble",
    graph$node("Concat", inputs, axis = onnx_integer(1)),
    n_targets = onnx_integer(1),
    tree_roots = onnx_integers(number[nodes$depth == 0]),
    nodes_modes = onnx_tensor(as.raw(ifelse(by_set, onnx_modes[["member"]], onnx_modes[["less"]])), "uint8"),
    nodes_featureids = onnx_integers(nodes$input[splits] - 1),
    nodes_splits = onnx_doubles(nodes$threshold[splits]),
    nodes_missing_value_tracks_true = onnx_integers(nodes$missing_left[splits]),
    nodes_truenodeids = onnx_integers(number[left]),
    nodes_trueleafs = onnx_integers(is_leaf[left]),
    nodes_falsenodeids = onnx_integers(number[left + 1]),
    nodes_falseleafs = onnx_integers(is_leaf[left + 1]),
    membership_values = if (any(by_set)) onnx_doubles(unlist(sets)),
    leaf_targetids = onnx_integers(integer(sum(is_leaf))),
    leaf_weights = onnx_doubles(nodes$value[is_leaf]),
    domain = "ai.onnx.ml"
  )
}

onnx_modes <- c(less = 1, member = 6)
