# Reading text files, plain or compressed.

compressors <- list(
  list(magic = as.raw(c(0x1f, 0x8b)), open = gzfile),
  list(magic = charToRaw("BZh"), open = bzfile),
  list(magic = as.raw(c(0xfd, 0x37, 0x7a, 0x58, 0x5a)), open = xzfile)
)

# R stops without a word where a compressed file is cut short or damaged. So a copy of it is read with these blank
# lines compressed onto its end, and it is whole only if they arrive.
end_mark <- charToRaw("\n \t\t \t  \t\t\t \t   \t\n")

# NULL if the file is not compressed.
marked_copy <- function(file) {
  start <- readBin(file, "raw", 5)
  compressor <- Find(function(one) identical(start[seq_along(one$magic)], one$magic), compressors)
  if (is.null(compressor)) {
    return(NULL)
  }
  copy <- tempfile()
  file.copy(file, copy, copy.mode = FALSE)
  connection <- compressor$open(copy, "ab")
  on.exit(close(connection))
  writeBin(end_mark, connection)
  copy
}

# Calls read(next_piece), where next_piece() gives the file's next bytes, and none at its end.
read_pieces <- function(file, read) {
  unreadable <- function(cause) abort(c("{.file {file}} cannot be read.", x = "{cause}"), "file")
  withCallingHandlers(warning = function(problem) unreadable(conditionMessage(problem)), {
    copy <- marked_copy(file)
    on.exit(unlink(copy))
    connection <- gzfile(copy %||% file, "rb")
    on.exit(close(connection), add = TRUE, after = FALSE)
    ending <- raw()
    read(function() {
      piece <- tryCatch(readBin(connection, "raw", 2^22), error = function(e) unreadable(conditionMessage(e)))
      ending <<- utils::tail(c(ending, utils::tail(piece, length(end_mark))), length(end_mark))
      if (length(piece) < 2^22 && !is.null(copy) && !identical(ending, end_mark)) {
        unreadable("Its compressed data are cut short or damaged. Fetch it again.")
      }
      piece
    })
  })
}

# Bytes that are not UTF-8 are kept, spelt as <e9>.
as_utf8 <- function(text) iconv(text, "UTF-8", "UTF-8", sub = "byte")

read_lines <- function(file) {
  bytes <- raw()
  read_pieces(file, function(next_piece) {
    while (length(piece <- next_piece()) > 0) {
      bytes <<- c(bytes, piece)
    }
  })
  text <- as_utf8(rawToChar(replace(bytes, bytes == 0, charToRaw("?"))))
  strsplit(sub("^\ufeff", "", text), "\r\n?|\n")[[1]]
}
