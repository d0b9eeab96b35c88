# Telling a model file's format from its start, so that a reader can say what it was given.

model_format_record <- function(title, pattern, remedy) list(title = title, pattern = pattern, remedy = remedy)

no_reader <- "histboost reads models from XGBoost and LightGBM, and its own."

# The first pattern that matches the start of a file decides. Bytes that are not printable are seen as "?".
model_formats <- list(
  histboost = model_format_record("a histboost model file", "^[?]HBM", "Use {.fn hb_load}."),
  catboost = model_format_record(
    "a CatBoost model",
    "^CBM1|^\\s*[{]\\s*\"(ctr_data|features_info|model_info)\"",
    no_reader
  ),
  lightgbm = model_format_record("a LightGBM model", "^[?]*tree\\s+version=", "Use {.fn hb_read_lightgbm}."),
  lightgbm_dump = model_format_record(
    "a JSON dump from LightGBM",
    "^\\s*[{]\\s*\"name\"\\s*:\\s*\"tree\"",
    "Save the model as text, with {.code lgb.save()} or {.code save_model()}, and use {.fn hb_read_lightgbm}."
  ),
  xgboost = model_format_record(
    "an XGBoost model",
    "^[?]*\\s*[{][^{]{0,20}learner|^binf",
    "Use {.fn hb_read_xgboost}."
  ),
  onnx = model_format_record(
    "an ONNX model",
    "^[?\\s]{4}(histboost|skl2onnx|OnnxMLTools|CatBoost|pytorch|onnx)",
    no_reader
  ),
  r = model_format_record("an object saved by R", "^(X\\n[?]{3}|RD[XA]\\d)", "Use {.fn readRDS} or {.fn load}."),
  zip = model_format_record("a zip archive", "^PK[?]{2}", "Unpack it first.")
)

refuse_other_format <- function(bytes, own) {
  start <- utils::head(bytes, 256)
  if (any(vapply(compressors, function(one) identical(start[seq_along(one$magic)], one$magic), NA))) {
    abort(
      c("{.arg file} is compressed, as files from {.fn saveRDS} are.", i = "Use {.fn readRDS}, or unpack it first."),
      "file"
    )
  }
  is_printable <- start >= 0x20 & start < 0x7f | start %in% charToRaw("\t\r\n")
  text <- rawToChar(replace(start, !is_printable, charToRaw("?")))
  found <- Position(function(format) grepl(format$pattern, text, perl = TRUE), model_formats)
  if (!is.na(found) && names(model_formats)[[found]] != own) {
    format <- model_formats[[found]]
    abort(
      c(paste0("{.arg file} is ", format$title, ", not ", model_formats[[own]]$title, "."), i = format$remedy),
      "file"
    )
  }
}
