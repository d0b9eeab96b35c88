#!/usr/bin/env Rscript
# Checks that each file of R/ and src/ uses only its own layer and earlier ones, and that the tests mirror R/.
# It parses the sources, so it needs only base R and no build.
#
#     Rscript tools/layers.R [PACKAGE_FOLDER]

# From the lowest layer to the highest. An entry is a file name, or a prefix if it ends in "-".
r_layers <- c(
  "RcppExports.R",
  paste0(c("util", "device", "data", "objective", "model", "fit", "eval", "explain", "io", "plot", "ext"), "-"),
  "histboost-package.R"
)
# The folders of src/. The last, ".", is the top of src/, which holds the bindings.
src_layers <- c(
  "runtime",
  "stats",
  "data",
  "io",
  "model",
  "scoring",
  "ranking",
  "objective",
  "metric",
  "tree",
  "train",
  "."
)
max_cycle_files <- 3
r_header_pattern <- "^(Rcpp|R_ext/|R(internals|defines|math|config|version|embedded|interface)?[.]h$)"

# Names in R code ----

is_call_to <- function(code, names) is.call(code) && is.name(code[[1]]) && as.character(code[[1]]) %in% names

collect <- function(parts, find) unique(as.character(unlist(lapply(as.list(parts), find))))

# The variables that `code` creates in its own scope. `x$a <- 1` changes x and does not create it.
assigned_names <- function(code) {
  if (!is.call(code) || is_call_to(code, c("function", "local", "quote", "~"))) {
    return(character())
  }
  creates <- is_call_to(code, c("<-", "=", "for")) && !is.call(code[[2]])
  unique(c(if (creates) as.character(code[[2]]), collect(code, assigned_names)))
}

# The names that `code` uses and that no function inside it binds. S3 dispatch, formulas and quoted code are not uses.
used_names <- function(code) {
  if (is.name(code)) {
    as.character(code)
  } else if (is.character(code)) {
    # cli evaluates what a message has in braces, as in "at most {max_rows}".
    unlist(regmatches(code, gregexpr("(?<=[{])[A-Za-z][\\w.]*(?=[}($[])", code, perl = TRUE)))
  } else if (!is.call(code) || is_call_to(code, c("quote", "~"))) {
    character()
  } else if (is_call_to(code, c("::", ":::"))) {
    if (as.character(code[[2]]) == "histboost") as.character(code[[3]]) else character()
  } else if (is_call_to(code, c("$", "@"))) {
    used_names(code[[2]])
  } else if (is_call_to(code, "function")) {
    used <- c(collect(code[[2]], used_names), used_names(code[[3]]))
    setdiff(used, c(names(code[[2]]), assigned_names(code[[3]])))
  } else if (is_call_to(code, "local")) {
    setdiff(used_names(code[[2]]), assigned_names(code[[2]]))
  } else {
    collect(code, used_names)
  }
}

# R/ ----

r_layer_of <- function(files) match(ifelse(files %in% r_layers, files, sub("-.*", "-", files)), r_layers)

# A row for each name in a list of names by file.
names_by_file <- function(found) {
  data.frame(file = as.character(rep(names(found), lengths(found))), name = as.character(unlist(found)))
}

duplicate_problems <- function(definitions) {
  homes <- Filter(function(files) length(files) > 1, split(definitions$file, definitions$name))
  listed <- vapply(homes, function(files) toString(paste0("R/", files)), "")
  sprintf("%s: each defines `%s`.", listed, names(homes))
}

upward_problems <- function(references) {
  upward <- references[which(r_layer_of(references$home) > r_layer_of(references$file)), ]
  sprintf("R/%s: uses `%s` from R/%s, which is in a later layer.", upward$file, upward$name, upward$home)
}

# The strongly connected components of the graph of files: two files are in one if each can reach the other.
components <- function(references) {
  files <- sort(unique(c(references$file, references$home)))
  reaches <- matrix(FALSE, length(files), length(files), dimnames = list(files, files))
  reaches[cbind(references$file, references$home)] <- TRUE
  for (via in files) {
    reaches <- reaches | outer(reaches[, via], reaches[via, ], `&`)
  }
  unique(lapply(files, function(file) files[reaches[file, ] & reaches[, file]]))
}

cycle_problems <- function(references) {
  describe <- function(files) {
    inside <- references[references$file %in% files & references$home %in% files, ]
    symbols <- tapply(inside$name, sprintf("R/%s uses from R/%s", inside$file, inside$home), toString)
    heading <- sprintf("%d files form a cycle, and at most %d may:", length(files), max_cycle_files)
    paste(c(heading, paste0(names(symbols), ": ", symbols)), collapse = "\n  ")
  }
  vapply(Filter(function(files) length(files) > max_cycle_files, components(references)), describe, "")
}

r_problems <- function(root) {
  files <- list.files(file.path(root, "R"), "[.][Rr]$")
  code <- sapply(files, function(file) parse(file.path(root, "R", file), keep.source = FALSE), simplify = FALSE)
  definitions <- names_by_file(lapply(code, collect, assigned_names))
  uses <- names_by_file(lapply(code, collect, used_names))
  references <- merge(uses, data.frame(name = definitions$name, home = definitions$file))
  # A file that defines a name means its own, even if another file defines it too.
  references <- references[!paste(references$file, references$name) %in% paste(definitions$file, definitions$name), ]
  references <- references[order(references$file, references$home, references$name), ]
  prefixes <- toString(r_layers[endsWith(r_layers, "-")])
  c(
    sprintf("R/%s: the name must start with a layer: %s.", files[is.na(r_layer_of(files))], prefixes),
    duplicate_problems(definitions),
    upward_problems(references),
    cycle_problems(references)
  )
}

test_problems <- function(root) {
  tests <- list.files(file.path(root, "tests", "testthat"), "^test-.*[.][Rr]$")
  mirrored <- sub("^test-", "", tests)
  orphan <- !startsWith(tests, "test-package-") & !file.exists(file.path(root, "R", mirrored))
  sprintf(
    "tests/testthat/%s: there is no R/%s. Name it after a file in R/, or test-package-*.R.",
    tests[orphan],
    mirrored[orphan]
  )
}

# src/ ----

src_layer_of <- function(paths) match(sub("/.*", "", dirname(paths)), src_layers)

include_problems <- function(file, src) {
  if (is.na(src_layer_of(file))) {
    return(sprintf("src/%s: the folder is not a layer. Add it to `src_layers` in tools/layers.R.", file))
  }
  pattern <- "^\\s*#\\s*include\\s*[\"<]([^\">]+)[\">].*"
  headers <- sub(pattern, "\\1", grep(pattern, readLines(file.path(src, file)), value = TRUE))
  # As the compiler does, look beside the file first and then at the top of src/.
  beside <- file.path(src, dirname(file), headers)
  paths <- normalizePath(as.character(ifelse(file.exists(beside), beside, file.path(src, headers))), mustWork = FALSE)
  upward <- file.exists(paths) & src_layer_of(substring(paths, nchar(src) + 2)) > src_layer_of(file)
  needs_r <- dirname(file) != "." & grepl(r_header_pattern, headers)
  c(
    sprintf("src/%s: includes %s, which is in a later layer.", file, headers[which(upward)]),
    sprintf("src/%s: includes %s. Only the bindings at the top of src/ may use R's headers.", file, headers[needs_r])
  )
}

src_problems <- function(root) {
  src <- normalizePath(file.path(root, "src"), mustWork = TRUE)
  collect(list.files(src, "[.](h|cpp|cu|cuh)$", recursive = TRUE), function(file) include_problems(file, src))
}

root <- c(commandArgs(trailingOnly = TRUE), ".")[[1]]
problems <- c(r_problems(root), test_problems(root), src_problems(root))
writeLines(problems)
quit(status = length(problems) > 0)
