# The models in use, each with what was worked out from it. Checking and preparing a model cost more than predicting
# thousands of rows, so they are done once.
#
# An entry is found by the model's checksum, and confirmed by identical(), which is free on the same object. R copies a
# value held here before changing it, so an edit is noticed.
#
# R has no weak reference to a list, so the cache is swept after each major garbage collection. It drops a model that
# nothing else refers to. R's count of references can be too high, so it also drops a model that has lain idle.

model_cache <- new.env(parent = emptyenv())
model_cache$entries <- new.env(parent = emptyenv())
model_cache$nodes <- 0

# `nodes` is about a gigabyte of models, where a small one counts as `least_nodes`.
cache_limits <- list(nodes = 1.5e7, least_nodes = 1e4, idle_sweeps = 2)

# Gives the model with the fields that today's code expects, whichever version saved it.
check_model <- function(model, name) {
  model <- inner_model(model)
  entry <- find_entry(model)
  if (is.null(entry$model) || !identical(model, entry$model)) {
    opened <- open_model(model, name)
    entry <- add_entry(opened)
    entry$migrated <- if (!identical(opened, model)) opened
    opened <- NULL # This frame may outlive the call, and would then count as a reference.
  }
  entry$model <- model
  entry$idle_sweeps <- 0
  entry$migrated %||% model
}

# The `forest` for the engine, and the `features` with the `label_index` of large factors. The model has been checked.
prepared_model <- function(model) {
  entry <- find_entry(model)
  if (!identical(model$forest, entry$forest) || !identical(model$features, entry$features)) {
    entry <- add_entry(model)
  }
  if (is.null(entry$prepared)) {
    entry$prepared <- list(
      forest = engine(engine_prepare_forest(entry$forest)),
      features = with_label_indexes(entry$features)
    )
  }
  entry$prepared
}

# The oldest models have no checksum, so they share an entry.
cache_key <- function(model) {
  checksum <- if (is.list(model)) .subset2(model, "checksum")
  if (is.double(checksum) && length(checksum) == 1) sprintf("%a", checksum) else "none"
}

find_entry <- function(model) model_cache$entries[[cache_key(model)]]

add_entry <- function(model) {
  key <- cache_key(model)
  drop_entries(if (model_cache$nodes > cache_limits$nodes) names(model_cache$entries) else key)
  nodes <- max(length(model$forest$feature), cache_limits$least_nodes)
  fields <- list(forest = model$forest, features = model$features, nodes = nodes, model = NULL, idle_sweeps = 0)
  entry <- list2env(fields, parent = emptyenv())
  model_cache$entries[[key]] <- entry
  model_cache$nodes <- model_cache$nodes + nodes
  schedule_sweep()
  entry
}

drop_entries <- function(keys) {
  for (key in keys) {
    entry <- model_cache$entries[[key]]
    if (!is.null(entry)) {
      rm(list = key, envir = model_cache$entries)
      entry$model <- NULL # Collecting the entry would not lower the model's count of references.
      model_cache$nodes <- model_cache$nodes - entry$nodes
    }
  }
}

# The trigger was made before the last sweep, so it is old enough to outlast the frequent minor collections.
schedule_sweep <- function() {
  if (isTRUE(model_cache$is_scheduled)) {
    return(invisible())
  }
  model_cache$is_scheduled <- TRUE
  reg.finalizer(model_cache$next_trigger %||% new.env(parent = emptyenv()), sweep_cache)
  model_cache$next_trigger <- new.env(parent = emptyenv())
}

sweep_cache <- function(trigger) {
  model_cache$is_scheduled <- FALSE
  is_wanted <- function(entry) {
    entry$idle_sweeps <- entry$idle_sweeps + 1
    entry$idle_sweeps <= cache_limits$idle_sweeps && !is.null(entry$model) && engine_is_shared(entry, "model")
  }
  wanted <- vapply(as.list(model_cache$entries), is_wanted, NA)
  drop_entries(names(wanted)[!wanted])
  if (any(wanted)) schedule_sweep()
}
