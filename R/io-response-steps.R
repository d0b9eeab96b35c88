# A whole model as one program, for the writers of formats that have no trees or links of ours.
#
# It has one more operation, "trees", whose `nodes` add up to a number, and which stands for "intervals" too. The nodes
# lie tree by tree, parents first. Each has its `tree`, its `depth`, the `input` that it splits on, its `left` child or
# NA, and a `threshold` or a `set` of levels, `missing_left` and a `value`.

# The `columns` that a caller gives, the `steps`, and the `results` among them, with their `names`: one for each column
# of predict().
response_program <- function(fit, type, times, probs) {
  fit <- exported_model(fit)
  type <- check_choice(type, "type", intersect(prediction_types(fit$response), c("response", "link", forecast_types)))
  at <- check_forecast_points(type, times, probs)
  description <- describe_model(fit, with_strata = type %in% forecast_types)
  forest <- mean_of_bags(scalar_leaves(description$forest))
  sets <- engine(engine_left_levels(forest))
  margins <- lapply(seq_along(forest$baseline), function(k) {
    start <- forest$baseline[[k]] + (description$offsets[[k]] %||% 0)
    as_step(start, description$program) + sum_of_trees(forest, sets, which(forest$output == k - 1), description)
  })
  results <- switch(
    type,
    response = stats::setNames(link_steps[[description$link]](margins, description), description$response_names),
    link = stats::setNames(margins, description$link_names),
    forecast_steps(fit, type, at, margins, description$stratum)
  )
  program <- finish_program(description$program, results)
  program$steps <- lapply(program$steps, function(step) if (step$operation == "intervals") as_tree_step(step) else step)
  c(program, list(columns = description$columns, names = names(results)))
}

sum_of_trees <- function(forest, sets, trees, description) {
  left <- replace(forest$left + 1L, forest$feature < 0, NA)
  is_stump <- is.na(left[forest$root[trees] + 1L])
  constant <- sum(forest$value[forest$root[trees[is_stump]] + 1L])
  if (all(is_stump)) {
    return(constant)
  }
  order <- level_order(forest$root[trees[!is_stump]] + 1L, left, left + 1L)
  feature <- forest$feature[order$node] + 1L
  used <- unique(feature[feature > 0])
  nodes <- c(
    order[c("tree", "depth", "left")],
    list(
      input = match(feature, used),
      threshold = forest$threshold[order$node],
      set = sets[order$node],
      missing_left = forest$missing_left[order$node] != 0,
      value = forest$value[order$node]
    )
  )
  sum <- add_step(description$program, "trees", description$features[used], nodes = nodes)
  if (constant == 0) sum else sum + constant
}

# A binary search as a tree. Its first split sets the missing values apart, since no number is below -Inf.
as_tree_step <- function(step) {
  count <- length(step$constants) / 2 - 1
  breaks <- step$constants[seq_len(count)]
  values <- step$constants[count + seq_len(count + 2)]
  # A node covers the intervals from `first` to `last`.
  first <- c(1, count + 2, 1)
  last <- c(count + 2, count + 2, count + 1)
  depth <- c(0, 1, 1)
  left <- c(2, NA, NA)
  level <- 3
  while (length(level <- level[first[level] < last[level]]) > 0) {
    middle <- (first[level] + last[level]) %/% 2
    children <- length(first) + seq_len(2 * length(level))
    left[children] <- NA
    left[level] <- children[c(TRUE, FALSE)]
    depth[children] <- depth[[level[[1]]]] + 1
    first[children] <- rbind(first[level], middle + 1)
    last[children] <- rbind(middle, last[level])
    level <- children
  }
  size <- length(first)
  nodes <- list(
    tree = rep(1L, size),
    depth = depth,
    left = left,
    input = rep(1L, size),
    threshold = c(-Inf, breaks[last[left[-1]]]),
    set = vector("list", size),
    missing_left = rep(TRUE, size),
    value = values[first]
  )
  list(operation = "trees", inputs = step$inputs, nodes = nodes)
}

# Pairs neighbours, so that the steps are few levels deep.
reduce_in_pairs <- function(values, combine) {
  half <- seq_len(length(values) %/% 2)
  if (length(half) == 0) {
    values[[1]]
  } else {
    combine(reduce_in_pairs(values[half], combine), reduce_in_pairs(values[-half], combine))
  }
}

sigmoid_step <- function(x) 1 / (1 + exp(-x))

link_steps <- list(
  identity = function(margins, description) margins,
  logit = function(margins, description) lapply(margins, sigmoid_step),
  log = function(margins, description) lapply(margins, exp),
  first = function(margins, description) margins[1],
  log_of_first = function(margins, description) list(exp(margins[[1]])),
  softmax = function(margins, description) {
    largest <- reduce_in_pairs(margins, greater)
    terms <- lapply(margins, function(margin) exp(margin - largest))
    lapply(terms, `/`, reduce_in_pairs(terms, `+`))
  },
  # Exchanging odd and even neighbours in turn sorts n values in n passes.
  sorted = function(margins, description) {
    places <- seq_along(margins)
    for (pass in places) {
      for (k in places[places %% 2 == pass %% 2 & places < length(places)]) {
        margins[k + 0:1] <- list(lesser(margins[[k]], margins[[k + 1]]), greater(margins[[k]], margins[[k + 1]]))
      }
    }
    margins[rank(description$probs)]
  },
  # As a product, the difference of two sigmoids stays precise in the tails.
  ordinal = function(margins, description) {
    cuts <- c(-Inf, description$thresholds, Inf)
    Map(utils::head(cuts, -1), cuts[-1], f = function(low, high) {
      -expm1(low - high) * sigmoid_step(high - margins[[1]]) * sigmoid_step(margins[[1]] - low)
    })
  }
)
