# Parsing an XGBoost file, and finding its fields.

abort_unreadable <- function(cause, remedy = "Save it again with {.code xgb.save(model, \"model.json\")}.") {
  abort(
    c("{.arg file} is not an XGBoost model that histboost can read.", x = cause, i = remedy),
    "file",
    .envir = parent.frame()
  )
}

require_valid <- function(holds, part) {
  if (!isTRUE(all(holds))) abort_unreadable(paste("Its", part, "are absent or damaged."))
}

xgboost_document <- function(file) {
  if (!is.raw(file)) {
    check_file(file)
  }
  bytes <- if (is.raw(file)) file else read_bytes(file)
  starts_with <- function(text) identical(bytes[seq_len(nchar(text))], charToRaw(text))
  if (length(bytes) == 0) {
    abort_unreadable("It is empty.")
  }
  if (starts_with("binf") || starts_with("bs64") || starts_with("CONFIG-offset:") || is_unmarked_binary(bytes)) {
    abort_unreadable(
      "It is in XGBoost's old binary format.",
      "Load it in XGBoost 3.0 or earlier, and save it again under a name that ends in {.file .json}."
    )
  }
  if (starts_with("X\n") || starts_with("RDX") || bytes[[1]] == 0x80) {
    abort_unreadable("It is an object saved by R or pickled by Python.")
  }
  refuse_other_format(bytes, "xgboost")
  is_binary <- starts_with("{") && rawToChar(bytes[2]) %in% c(names(ubjson_sizes), "#", "$")
  text <- if (!is_binary) as_text(bytes, if (is.raw(file)) "file" else file)
  document <- tryCatch(if (is_binary) parse_ubjson(bytes) else parse_loose_json(text), error = function(e) {
    abort_unreadable("As {if (is_binary) 'UBJSON' else 'JSON'}: {sub('\\n.*', '', conditionMessage(e))}")
  })
  if (!is.list(field(document, "learner", "gradient_booster"))) {
    is_dump <- is.list(document) && length(document) > 0 && !is.null(field(document[[1]], "nodeid"))
    abort_unreadable(
      if (is_dump) "It is a dump, which lacks the intercept and the objective." else "It has no booster."
    )
  }
  document
}

# The oldest files have no mark. They start with 136 bytes of parameters, of which the first can be any byte at all.
# Then come the length of the objective's name, in eight bytes, and the name, such as "reg:linear".
is_unmarked_binary <- function(bytes) {
  size <- as.integer(bytes[137:144])
  name <- bytes[144 + seq_len(size[[1]])]
  all(size[-1] == 0) && all(name != 0) && grepl("^[a-z]+:[a-z_]+$", rawToChar(name), useBytes = TRUE)
}

# XGBoost writes NaN and Infinity, which are not valid JSON. They are replaced by numbers that overflow to infinity in
# single precision. NaN becomes -Inf, because `x < NaN` and `x < -Inf` are both always false.
parse_loose_json <- function(text) {
  outside_strings <- function(word) paste0('"(?:[^"\\\\]++|\\\\.)*+"(*SKIP)(*FAIL)|', word)
  text <- gsub(outside_strings("Infinity"), "1e300", text, perl = TRUE, useBytes = TRUE)
  text <- gsub(outside_strings("NaN"), "-1e300", text, perl = TRUE, useBytes = TRUE)
  jsonlite::parse_json(bytes_as_utf8(text), bigint_as_char = TRUE)
}

# The value at a path of keys, or NULL if any key is absent.
field <- function(object, ...) {
  for (key in c(...)) {
    object <- if (is.list(object)) object[[key]]
  }
  object
}

field_values <- function(object, ...) {
  stored <- field(object, ...)
  values <- unlist(stored, use.names = FALSE)
  require_valid(length(values) == length(stored) && (is.numeric(values) || !is.character(values)), "numbers")
  as.double(values)
}

# XGBoost stores its parameters as text, such as "5E-1" or "[1E-1,9E-1]".
field_parameter <- function(object, ...) {
  text <- field(object, ...)
  if (is_string(text)) suppressWarnings(as.double(strsplit(gsub("[][() ]", "", text), ",", fixed = TRUE)[[1]]))
}

field_strings <- function(object, ...) as_utf8(as.character(unlist(field(object, ...))))
