# Writing files, plain or compressed, so that a failure never damages what was there before.

# Calls fill(write), where write() takes raw bytes. They go to a draft, which replaces the file once it is complete.
# With `durable`, the file also survives a power cut. A pipe or a device is not replaced: the draft is copied into it.
write_pieces <- function(file, fill, durable = FALSE) {
  check_writable(file, "file")
  target <- replaced_path(file)
  draft <- tempfile(".histboost", if (is.null(target)) tempdir() else dirname(target))
  on.exit(unlink(draft))
  compressor <- Find(function(one) endsWith(file, one$ending), compressors)
  size <- write_draft(draft, fill, compressor, file)
  writing(file, {
    if (!is.null(compressor) && !decompresses_to(size, draft, compressor)) {
      stop("Only part of it reached the disk, which may be full.")
    }
    if (is.null(target)) send_draft(draft, file) else rename_draft(draft, target, durable)
  })
}

write_lines <- function(lines, file) {
  force(lines)
  write_pieces(file, function(write) {
    for (some in split(lines, seq_along(lines) %/% 100000L)) {
      write(charToRaw(paste0(some, "\n", collapse = "")))
    }
  })
  invisible(file)
}

check_writable <- function(file, name) {
  if (!is_string(file) || !dir.exists(dirname(file)) || dir.exists(file) || !nzchar(file)) {
    abort(c("{.arg {name}} must be the path of a file in a folder that exists.", x = "It is {describe(file)}."), "file")
  }
  # Renaming ignores the old file's permissions. The mode is tested too, because file.access() lets root write anything.
  if (file.exists(file) && (file.access(file, 2) != 0 || (file.mode(file) & "222") == 0)) {
    abort(c("{.file {file}} is read-only.", i = "Give another {.arg {name}}, or make it writable."), "file")
  }
}

# The path to rename the draft to, after following symbolic links, even to a file that does not exist yet. NULL if the
# file must not be replaced: a pipe, a device, or an open descriptor such as /dev/stdout.
replaced_path <- function(file) {
  if (!file_kind(file) %in% c("absent", "regular")) {
    return(NULL)
  }
  path <- file
  most_links <- 40
  for (step in seq_len(most_links)) {
    folder <- normalizePath(dirname(path), mustWork = FALSE)
    if (grepl("^/(dev|proc/[0-9]+)/fd$", folder)) {
      return(NULL)
    }
    link <- Sys.readlink(path)
    if (is.na(link) || !nzchar(link)) {
      return(file.path(folder, basename(path)))
    }
    path <- if (startsWith(link, "/")) link else file.path(folder, link)
  }
  abort("{.file {file}} cannot be written, because its symbolic links form a loop.", "file")
}

# R reports most failures to write as warnings. They are held until `code` ends, so that close() frees its connection.
writing <- function(file, code) {
  causes <- character()
  note <- function(problem) {
    causes <<- c(causes, conditionMessage(problem))
    tryInvokeRestart("muffleWarning")
  }
  value <- tryCatch(withCallingHandlers(code, warning = note), error = note)
  if (length(causes) > 0) {
    abort(c("{.file {file}} cannot be written.", x = "{causes[[1]]}"), "file")
  }
  value
}

# Returns the number of bytes written, before compression.
write_draft <- function(draft, fill, compressor, file) {
  connection <- writing(file, (compressor$open %||% base::file)(draft, "wb"))
  on.exit(try(suppressWarnings(close(connection)), silent = TRUE))
  size <- 0
  fill(function(bytes) {
    size <<- size + length(bytes)
    writing(file, if (is.null(compressor)) writeBin(bytes, connection) else compress_slices(bytes, connection))
  })
  on.exit()
  writing(file, close(connection))
  size
}

# R cannot be interrupted inside writeBin(), where xz takes about a second for each megabyte. Sys.sleep() lets it stop.
compress_slices <- function(bytes, connection, slice = 2^17) {
  for (first in seq(1, by = slice, length.out = ceiling(length(bytes) / slice))) {
    writeBin(bytes[first:min(first + slice - 1, length(bytes))], connection)
    Sys.sleep(0)
  }
}

# R's compressing connections ignore write errors, so the only way to find one is to read the draft back.
decompresses_to <- function(size, draft, compressor) {
  compressed_size <- file.size(draft)
  count <- function(next_piece) {
    bytes <- 0
    while (length(piece <- next_piece()) > 0) {
      bytes <- bytes + length(piece)
    }
    bytes
  }
  read_back <- function() {
    append_end_mark(draft, compressor)
    decompress_pieces(draft, count, TRUE, stop)
  }
  found <- tryCatch(read_back(), warning = function(w) NA, error = function(e) NA)
  is_whole <- compressed_size > 0 && isTRUE(found == size + length(end_mark))
  is_whole && engine_truncate_file(draft, compressed_size)
}

rename_draft <- function(draft, target, durable) {
  if (file.exists(target)) {
    Sys.chmod(draft, file.mode(target), use_umask = FALSE)
  }
  if (durable && !engine_flush_file(draft)) {
    stop("It could not be flushed to the disk, which may be full.")
  }
  obstacle <- engine_rename_over(draft, path.expand(target), durable)
  if (nzchar(obstacle)) stop(obstacle, ".")
}

send_draft <- function(draft, file) {
  if (file_kind(file) == "pipe") {
    held_open <- open_pipe(file)
    on.exit(close(held_open))
  }
  append_file(draft, file)
}

# An ordinary open would hang for good if no process ever reads the pipe. A non-blocking one fails until one does.
open_pipe <- function(file, seconds = 5) {
  for (try in 0:(20 * seconds)) {
    connection <- tryCatch(suppressWarnings(fifo(file, "wb", blocking = FALSE)), error = function(e) NULL)
    if (!is.null(connection)) {
      return(connection)
    }
    Sys.sleep(1 / 20)
  }
  stop("It is a named pipe that no process is reading. Start the reader first.")
}

field_texts <- function(texts, name, unfit = "^$|^#|[ \t\r\n]") {
  is_unfit <- grepl(unfit, texts, useBytes = TRUE) | is.na(texts)
  check_rows(any(is_unfit), is_unfit, texts, name, "text without blanks or #")
  texts
}
