# ONNX's messages. The numbers are those of the fields and enumerations in onnx.proto.

onnx_types <- c(uint8 = 2, string = 8, double = 11)

# node(type, inputs, ...) adds an operator with these attributes, and gives the name of its output. bytes() gives them
# all.
new_graph <- function(prefix) {
  nodes <- list()
  node <- function(type, inputs, ..., domain = "", output = NULL) {
    force(inputs)
    attributes <- drop_nulls(list(...))
    output <- output %||% paste0(prefix, length(nodes))
    named <- Map(function(name, value) bytes_field(5, text_fields(1, name), value), names(attributes), attributes)
    nodes[[length(nodes) + 1]] <<- bytes_field(
      1,
      text_fields(1, inputs),
      text_fields(2, output),
      text_fields(4, type),
      unlist(named, use.names = FALSE),
      text_fields(7, domain)
    )
    output
  }
  list(node = node, bytes = function() unlist(nodes))
}

# Attributes, without their names. The last field is the type.
onnx_integer <- function(value) c(number_field(3, value), number_field(20, 2))

onnx_integers <- function(values) c(bytes_field(8, varints(values)), number_field(20, 7))

onnx_texts <- function(texts) c(text_fields(9, texts), number_field(20, 8))

onnx_tensor <- function(bytes, type, count = length(bytes)) {
  tensor <- c(number_field(1, count), number_field(2, onnx_types[[type]]), bytes_field(9, bytes))
  c(bytes_field(5, tensor), number_field(20, 4))
}

onnx_doubles <- function(values) {
  onnx_tensor(
    writeBin(replace(as.double(values), is.na(values), NaN), raw(), endian = "little"),
    "double",
    length(values)
  )
}

# An input or output of the graph, with any number of rows.
onnx_variable <- function(field, name, type, width) {
  shape <- c(bytes_field(1, text_fields(2, "rows")), bytes_field(1, number_field(1, width)))
  bytes_field(field, text_fields(1, name), bytes_field(2, bytes_field(1, number_field(1, type), bytes_field(2, shape))))
}
