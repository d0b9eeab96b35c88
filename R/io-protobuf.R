# Writing protocol buffers, the encoding of ONNX. RProtoBuf would need a system library, for these few lines.

# Whole numbers from 0 up: seven bits to a byte, lowest first, with the top bit set in all but a number's last byte.
varints <- function(values) {
  sizes <- findInterval(values, 128^(1:7)) + 1
  place <- sequence(sizes)
  as.raw(rep(as.double(values), sizes) %/% 128^(place - 1) %% 128 + 128 * (place < rep(sizes, sizes)))
}

number_field <- function(field, value) varints(c(8 * field, value))

# For a nested message, or a packed array.
bytes_field <- function(field, ...) {
  bytes <- c(raw(), ...)
  c(varints(c(8 * field + 2, length(bytes))), bytes)
}

text_fields <- function(field, texts) {
  unlist(lapply(texts, function(text) bytes_field(field, charToRaw(text))), use.names = FALSE)
}
