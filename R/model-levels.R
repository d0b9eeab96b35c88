# Giving a model more levels, which its trees send the way of missing values, as they did while the levels were unseen.

# `labels` has a vector for each feature. The new ones follow the old, which keep their codes.
with_new_labels <- function(features, labels) {
  for (j in setdiff(which(features$kind == "factor"), features$coded)) {
    labels_of_column <- as.character(if (j <= length(labels)) labels[[j]])
    new <- labels_of_column[is.na(match_stored(labels_of_column, features$detail[[j]]))]
    if (length(new) > 0) {
      features$detail[[j]] <- c(features$detail[[j]], sort(unique(new), method = "radix"))
      check_limit(length(features$detail[[j]]), "levels", features$name[[j]])
    }
  }
  features
}

# `features` has the model's own labels, and then any new ones.
with_levels_of <- function(model, features) {
  before <- lengths(model$features$detail)
  grown <- which(lengths(features$detail) > before)
  if (length(grown) == 0) {
    return(model)
  }
  forest <- model$forest
  left_levels <- engine(engine_left_levels(forest))
  sets <- vector("list", length(forest$feature))
  sizes <- diff(c(0L, forest$set_end))
  sets[sizes > 0] <- split(forest$sets, rep(seq_along(sets), sizes))
  derived <- model$features$derived
  for (j in grown) {
    levels <- length(features$detail[[j]])
    new <- seq(before[[j]], levels - 1)
    nodes <- which(forest$feature == j - 1)
    sets[nodes] <- Map(left_levels[nodes], forest$missing_left[nodes], f = function(set, missing_left) {
      pack_levels(c(set, if (missing_left != 0) new), levels)
    })
    forest$levels[[j]] <- levels
    derived <- lapply(derived, with_keys_for, j - 1L, new)
  }
  forest$sets <- as.integer(unlist(sets))
  forest$set_end <- cumsum(lengths(sets))
  features$derived <- if (length(derived) > 0) derived
  features$linear <- model$features[["linear"]]
  revise_model(model, forest = forest, features = features)
}

# A lookup gives the `new` levels of a column what it gives a missing one.
with_keys_for <- function(predictor, column, new) {
  if (predictor$operation != "lookup" || !column %in% predictor$inputs) {
    return(predictor)
  }
  unit <- lookup_base^(length(predictor$inputs) - match(column, predictor$inputs))
  table <- matrix(predictor$constants, ncol = 2)
  of_missing <- table[table[, 1] %/% unit %% lookup_base == 0, , drop = FALSE]
  added <- cbind(c(outer(of_missing[, 1], (new + 1) * unit, `+`)), rep(of_missing[, 2], length(new)))
  table <- rbind(table, added)
  replace(predictor, "constants", list(c(table[order(table[, 1]), ])))
}
