# Reading files, plain or compressed. util-writing.R writes them.

compressors <- list(
  list(magic = as.raw(c(0x1f, 0x8b)), ending = ".gz", open = gzfile),
  list(magic = charToRaw("BZh"), ending = ".bz2", open = bzfile),
  list(magic = as.raw(c(0xfd, 0x37, 0x7a, 0x58, 0x5a)), ending = ".xz", open = xzfile)
)

# R silently stops reading where a compressed file is truncated or damaged. To detect that, we append these blank lines
# to a copy of the file, as a second compressed stream, and check that the reader reaches them.
end_mark <- charToRaw("\n \t\t \t  \t\t\t \t   \t\n")

append_end_mark <- function(file, compressor) {
  connection <- compressor$open(file, "ab")
  on.exit(close(connection))
  writeBin(end_mark, connection)
}

# "absent", "regular", "folder", "pipe" or "other". Symbolic links are followed.
file_kind <- function(file) engine_file_kind(path.expand(file))

# NULL if the file is not compressed.
compressor_of <- function(file) {
  start <- attempt(suppressWarnings(readBin(file, "raw", 5)), paste("Opening", file), "file")
  Find(function(one) identical(start[seq_along(one$magic)], one$magic), compressors)
}

# Whether the file can be parsed where it is. A pipe cannot, because looking at its first bytes would consume them.
is_plain_file <- function(file) file_kind(file) != "pipe" && is.null(compressor_of(file))

# Unlike file.append(), this works with pipes and devices.
append_file <- function(from, to) {
  input <- file(from, "rb", raw = TRUE)
  on.exit(close(input))
  output <- file(to, "ab", raw = TRUE)
  on.exit(close(output), add = TRUE)
  while (length(piece <- readBin(input, "raw", 2^20)) > 0) {
    writeBin(piece, output)
  }
}

# Calls read(next_piece), where next_piece() returns the file's next bytes, or an empty vector at its end.
read_pieces <- function(file, read) {
  unreadable <- function(cause) abort(c("{.file {file}} cannot be read.", x = "{cause}"), "file")
  withCallingHandlers(warning = function(problem) unreadable(conditionMessage(problem)), {
    path <- file
    if (!is_plain_file(file)) {
      path <- tempfile()
      on.exit(unlink(path))
      append_file(file, path)
    }
    compressor <- compressor_of(path)
    if (!is.null(compressor)) {
      append_end_mark(path, compressor)
    }
    decompress_pieces(path, read, !is.null(compressor), unreadable)
  })
}

# If the file `is_marked`, it must end with the end mark. fail() takes the reason why it cannot be read.
decompress_pieces <- function(path, read, is_marked, fail) {
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  ending <- raw()
  read(function() {
    piece <- tryCatch(readBin(connection, "raw", 2^22), error = function(e) fail(conditionMessage(e)))
    ending <<- utils::tail(c(ending, utils::tail(piece, length(end_mark))), length(end_mark))
    if (length(piece) < 2^22 && is_marked && !identical(ending, end_mark)) {
      fail("Its compressed data are cut short or damaged. Fetch it again.")
    }
    piece
  })
}

read_bytes <- function(file) {
  pieces <- list(raw())
  read_pieces(file, function(next_piece) {
    while (length(piece <- next_piece()) > 0) {
      pieces[[length(pieces) + 1]] <<- piece
    }
  })
  unlist(pieces)
}

as_text <- function(bytes, file) {
  if (length(grepRaw(as.raw(0), bytes, fixed = TRUE)) > 0) {
    abort("{.file {file}} contains a zero byte, so it is not plain text. If it is UTF-16, save it as UTF-8.", "file")
  }
  sub("^\ufeff", "", bytes_as_utf8(rawToChar(bytes)), perl = TRUE)
}

read_lines <- function(file) as_lines(read_bytes(file), file)

as_lines <- function(bytes, file) {
  text <- gsub("\r\n", "\n", as_text(bytes, file), fixed = TRUE)
  strsplit(gsub("\r", "\n", text, fixed = TRUE), "\n", fixed = TRUE)[[1]]
}

check_file <- function(file) {
  if (!is_string(file) || !file.exists(file) || dir.exists(file)) {
    abort(c("{.arg file} must be the path of a file that exists.", x = "It is {describe(file)}."), "file")
  }
}
