# Names and labels as UTF-8, whatever their encoding and the locale.

# Text with no declared encoding is assumed to be in the locale's encoding. In an ASCII locale, where other bytes have
# no meaning, it is assumed to be UTF-8. Invalid bytes are kept, escaped as <e9>.
as_utf8 <- function(text) {
  other <- if (is.character(text)) which(!engine_are_ascii(text))
  if (length(other) == 0) {
    return(text)
  }
  native_is_known <- !l10n_info()[["UTF-8"]] && !Sys.getlocale("LC_CTYPE") %in% c("C", "POSIX")
  encoding <- Encoding(text[other])
  is_known <- encoding == "latin1" | (encoding == "unknown" & native_is_known)
  text[other[is_known]] <- enc2utf8(text[other[is_known]])
  text[other[!is_known]] <- bytes_as_utf8(text[other[!is_known]])
  text
}

bytes_as_utf8 <- function(text) iconv(text, "UTF-8", "UTF-8", sub = "byte")

# Old models (without a checksum) that were fitted in an ASCII locale store each non-ASCII byte escaped, as <c3>.
spell_bytes <- function(text) iconv(text, "latin1", "ASCII", sub = "byte")

# match() for UTF-8 text against names or labels `stored` in a model, which may have escaped bytes.
match_stored <- function(text, stored, find = match) {
  found <- find(text, stored)
  if (anyNA(found)) {
    found[is.na(found)] <- find(spell_bytes(text[is.na(found)]), stored)
  }
  found
}

# Converts symbol names to UTF-8. In a symbol, R escapes a character that the locale lacks, as <U+00E9>.
symbol_text <- function(spelling) {
  escaped <- grep("<U+", spelling, fixed = TRUE, useBytes = TRUE)
  spelling[escaped] <- vapply(spelling[escaped], function(one) rlang::as_string(as.name(one)), "")
  as_utf8(spelling)
}

as_symbol <- function(name) suppressWarnings(as.name(name))

# Labels made from numbers, as by factor() or cut(), must not depend on how the session prints them.
with_plain_numbers <- function(code) {
  old <- options(OutDec = ".", scipen = 0)
  on.exit(options(old))
  code
}

# Formats ids for a file: 100000 and not 1e+05, and 1.1 and not 1.1000000000000001.
id_texts <- function(ids) {
  ids <- as_r_vector(ids)
  if (is.double(ids) && !inherits(ids, "integer64")) {
    ids <- as.double(ids) + 0
    texts <- sprintf("%.17g", ids)
    fractional <- which(ids != trunc(ids))
    short <- sprintf("%.15g", ids[fractional])
    replace(texts, fractional, ifelse(as.double(short) == ids[fractional], short, texts[fractional]))
  } else {
    as_utf8(as.character(ids))
  }
}

percent <- function(fractions) ifelse(is.na(fractions), "NA", sprintf("%.1f%%", 100 * fractions))

# Long names tend to differ at either end, so the middle is cut out.
shorten <- function(text, width) {
  kept <- (width - 3) %/% 2
  long <- which(nchar(text) > width)
  replace(text, long, paste0(substr(text[long], 1, kept), "...", substring(text[long], nchar(text[long]) - kept + 1)))
}

whole_number <- function(value) sprintf("%.0f", as.double(value))

capitalise <- function(text) sub("^(.)", "\\U\\1", text, perl = TRUE)
