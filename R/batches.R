# Reading an Arrow dataset a batch at a time, in the order of its rows. Arrow's own scanner reads ahead without limit
# when its reader is slow, so it is given one file at a time, and none whose parts can be read one by one.

batch_cells <- 2^22

is_dataset <- function(x) inherits(x, c("Dataset", "arrow_dplyr_query"))

refuse_dataset <- function(x, name) {
  if (is_dataset(x)) {
    abort(
      c(
        "{.arg {name}} cannot be an Arrow dataset here.",
        i = "Only {.fn hb_data}, {.fn predict} and {.code histboost(x, y = \"column\")} read one in batches.",
        i = "Otherwise bring it into memory, with {.fn dplyr::compute}."
      ),
      "type"
    )
  }
}

# The `dataset` under a query, and the query's `columns` and `filter` as expressions.
plain_query <- function(x, name) {
  if (!inherits(x, "arrow_dplyr_query")) {
    return(list(dataset = x))
  }
  steps <- names(Filter(length, unclass(x)))
  row_wise <- c(".data", "selected_columns", "filtered_rows", "group_by_vars", "drop_empty_groups")
  if (!all(steps %in% row_wise) || !inherits(x$.data, c("Dataset", "ArrowTabular"))) {
    abort(
      c(
        "{.arg {name}} can be read in batches only if it just selects, filters and mutates a dataset.",
        i = "Write it out with {.fn arrow::write_dataset}, or bring it into memory with {.fn dplyr::compute}."
      ),
      "type"
    )
  }
  list(dataset = x$.data, columns = x$selected_columns, filter = x$filtered_rows)
}

# Calls visit(batch) at least once, with Arrow tables of these columns.
for_each_batch <- function(x, columns, name, visit) {
  query <- plain_query(x, name)
  reading <- function(code) attempt(code, paste0("Reading the Arrow dataset `", name, "`"), "dataset")
  scan <- function(data) reading(scan_table(data, query$columns[columns] %||% columns, query$filter %||% TRUE))
  stored <- reading(stored_columns(query, columns))
  next_batch <- reading(dataset_reader(query$dataset, stored))
  pool <- arrow::default_memory_pool()
  settled <- pool$bytes_allocated
  visited <- FALSE
  while (!is.null(batch <- reading(next_batch()))) {
    visit(if (is.null(query$columns)) batch else scan(batch))
    visited <- TRUE
    batch <- NULL
    # R cannot tell how much memory Arrow's objects hold, so it would be slow to collect them.
    if (pool$bytes_allocated > settled + 4 * batch_cells) {
      gc(FALSE)
      settled <- pool$bytes_allocated
    }
  }
  if (!visited) visit(scan(arrow::Table$create(schema = query$dataset$schema)))
}

stored_columns <- function(query, columns) {
  if (is.null(query$columns)) {
    return(columns)
  }
  expressions <- c(query$columns[columns], if (!is.logical(query$filter)) list(query$filter))
  used <- unlist(lapply(expressions, function(expression) expression$field_names_in_expression()))
  if (length(used) > 0) unique(used) else names(query$dataset)[[1]]
}

scan_table <- function(data, columns, filter = TRUE) arrow::Scanner$create(data, columns, filter)$ToTable()

# A reader is a function that gives the next table each time, and then NULL.
dataset_reader <- function(dataset, columns) {
  if (!inherits(dataset, "FileSystemDataset")) {
    return(scanning_reader(dataset, columns))
  }
  factories <- lapply(dataset$files, function(path) {
    arrow::FileSystemDatasetFactory$create(dataset$filesystem, paths = path, format = dataset$format)
  })
  in_files <- Reduce(function(found, factory) intersect(found, names(factory$Inspect())), factories, columns)
  # Only the whole dataset knows the other columns, such as those that the folders' names give.
  others <- if (length(in_files) < length(columns)) scan_table(dataset, setdiff(columns, in_files))
  if (length(in_files) == 0) {
    return(parts_reader(1, others$num_rows, 1, function(parts) others))
  }
  schema <- dataset$schema[in_files]
  files <- dataset$files
  opened <- 0
  rows <- 0
  next_in_file <- function() NULL
  function() {
    while (is.null(batch <- next_in_file())) {
      if (opened == length(files)) {
        return(NULL)
      }
      opened <<- opened + 1
      next_in_file <<- file_reader(dataset, files[[opened]], factories[[opened]], in_files)
    }
    batch <- batch$cast(schema)
    rows <<- rows + batch$num_rows
    if (is.null(others)) batch else cbind(batch, others$Slice(rows - batch$num_rows, batch$num_rows))[columns]
  }
}

file_reader <- function(dataset, path, factory, columns) {
  if (dataset$format$type == "parquet") {
    return(parquet_reader(dataset$filesystem$OpenInputFile(path), columns))
  }
  if (dataset$format$type == "ipc") {
    file <- arrow::RecordBatchFileReader$create(dataset$filesystem$OpenInputFile(path))
    read <- function(part) arrow::as_arrow_table(file$get_batch(part)[columns])
    return(parts_reader(file$num_record_batches, Inf, length(columns), read))
  }
  scanning_reader(factory$Finish(dataset$schema[columns]), columns)
}

parquet_reader <- function(input, columns) {
  file <- arrow::ParquetFileReader$create(input)
  schema <- file$GetSchema()
  # Parquet numbers the leaves of nested columns.
  picks <- if (file$num_columns == schema$num_fields) match(columns, names(schema)) - 1L
  parts_reader(file$num_row_groups, file$num_rows, length(columns), function(groups) {
    file$ReadRowGroups(groups, picks)[columns]
  })
}

# read() takes the numbers, from 0, of as many parts as fill a batch.
parts_reader <- function(parts, rows, width, read) {
  at_once <- max(batch_cells %/% max(as.double(rows) * width / max(parts, 1), 1), 1)
  done <- 0
  function() {
    first <- done
    done <<- min(done + at_once, parts)
    if (done > first) read(seq(first, done - 1))
  }
}

scanning_reader <- function(dataset, columns) {
  wanted <- max(batch_cells %/% length(columns), 1)
  reader <- arrow::Scanner$create(dataset, columns, batch_size = wanted)$ToRecordBatchReader()
  function() {
    batches <- list()
    rows <- 0
    while (rows < wanted && !is.null(batch <- reader$read_next_batch())) {
      batches[[length(batches) + 1]] <- batch
      rows <- rows + batch$num_rows
    }
    if (rows > 0) do.call(arrow::Table$create, batches)
  }
}
