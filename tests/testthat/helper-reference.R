# A slow, plain booster in double precision. It has no bins, histograms or fixed point, and shares no code with the
# package.

reference_step <- function(g, h, rule) {
  -sign(g) * min(max(abs(g) - rule$l1, 0) / (h + rule$l2), rule$max_step)
}

# Twice the fall in the penalised second-order loss.
reference_score <- function(g, h, rule) {
  step <- reference_step(g, h, rule)
  -(2 * g * step + (h + rule$l2) * step^2 + 2 * rule$l1 * abs(step))
}

# Every way to split a column that is worth trying, each as whether a row goes left.
reference_candidates <- function(column, g, h, rule) {
  if (is.numeric(column)) {
    below <- lapply(sort(unique(column)), function(value) !is.na(column) & column < value)
    return(c(below, lapply(below, `|`, is.na(column))))
  }
  level <- addNA(factor(column), ifany = TRUE)
  place <- rank(tapply(g, level, sum) / (tapply(h, level, sum) + rule$l2), ties.method = "first")
  lapply(seq_along(place), function(cut) unname(place[level]) <= cut)
}

reference_split <- function(x, g, h, rule) {
  best <- list(gain = rule$min_gain + 1e-9)
  for (name in names(x)) {
    for (left in reference_candidates(x[[name]], g, h, rule)) {
      if (min(sum(h[left]), sum(h[!left])) < rule$min_leaf_weight) {
        next
      }
      gain <- reference_score(sum(g[left]), sum(h[left]), rule) +
        reference_score(sum(g[!left]), sum(h[!left]), rule) -
        reference_score(sum(g), sum(h), rule)
      if (gain > best$gain * (1 + 1e-9)) best <- list(gain = gain, left = left, feature = name)
    }
  }
  best
}

# The value that the tree gives each row, and the feature and gain of each split.
reference_tree <- function(x, g, h, depth, rule) {
  split <- if (depth > 0) reference_split(x, g, h, rule)
  if (is.null(split$left)) {
    return(list(values = rep(rule$learning_rate * reference_step(sum(g), sum(h), rule), length(g))))
  }
  values <- numeric(length(g))
  splits <- data.frame(feature = split$feature, gain = split$gain)
  for (side in list(split$left, !split$left)) {
    child <- reference_tree(x[side, , drop = FALSE], g[side], h[side], depth - 1, rule)
    values[side] <- child$values
    splits <- rbind(splits, child$splits)
  }
  list(values = values, splits = splits)
}

reference_lambdas <- function(score, relevance) {
  place <- rank(-score, ties.method = "first")
  gain <- 2^relevance - 1
  ideal <- sum(utils::head(sort(gain, decreasing = TRUE) / log2(seq_along(gain) + 1), 32))
  counted <- outer(gain, gain, ">") & outer(place, place, pmin) <= 32
  if (!any(counted)) {
    return(matrix(0, length(score), 2))
  }
  discount <- 1 / log2(place + 1)
  gap <- outer(score, score, "-")
  change <- counted * abs(outer(gain, gain, "-") * outer(discount, discount, "-")) / ideal
  if (max(score) > min(score)) {
    change <- change / (abs(gap) + 0.01)
  }
  lambda <- stats::plogis(-gap) * change
  curvature <- 2 * stats::dlogis(gap) * change
  total <- 2 * sum(lambda)
  cbind(colSums(lambda) - rowSums(lambda), colSums(curvature) + rowSums(curvature)) * log2(1 + total) / total
}

# Gradients and hessians, each as a matrix like `link`.
reference_gradients <- function(objective, link, problem) {
  y <- problem$y
  if (objective == "lambdarank") {
    both <- matrix(0, length(y), 2)
    for (rows in split(seq_along(y), problem$query)) {
      both[rows, ] <- reference_lambdas(link[rows], y[rows])
    }
    return(list(g = both[, 1, drop = FALSE], h = both[, 2, drop = FALSE]))
  }
  p <- if (objective == "softmax") exp(link) / rowSums(exp(link)) else stats::plogis(link)
  switch(
    objective,
    squared = list(g = link - y, h = link * 0 + 1),
    logistic = list(g = p - (as.integer(y) - 1), h = p * (1 - p)),
    softmax = list(g = p - outer(as.integer(y), seq_len(nlevels(y)), "=="), h = 2 * p * (1 - p))
  )
}

reference_boost <- function(objective, problem, baseline, rule) {
  x <- if (is.data.frame(problem$x)) problem$x else as.data.frame(as.matrix(problem$x))
  link <- matrix(baseline, nrow(x), length(baseline), byrow = TRUE) + (problem$offset %||% 0)
  weights <- problem$weights %||% 1
  splits <- NULL
  for (round in seq_len(rule$trees)) {
    slopes <- reference_gradients(objective, link, problem)
    for (k in seq_along(baseline)) {
      tree <- reference_tree(x, weights * slopes$g[, k], weights * slopes$h[, k], rule$depth, rule)
      link[, k] <- link[, k] + tree$values
      splits <- rbind(splits, tree$splits)
    }
  }
  list(link = drop(link), splits = splits)
}

expect_like_reference <- function(objective, problem, ...) {
  fit <- histboost(
    problem$x,
    problem$y,
    query = problem$query,
    weights = problem$weights,
    offset = problem$offset,
    objective = objective,
    trees = 3,
    depth = 3,
    learning_rate = 0.5,
    ...
  )
  nodes <- hb_trees(fit)
  expected <- reference_boost(objective, problem, attr(nodes, "baseline"), fit$settings)
  splits <- nodes[!is.na(nodes$feature), ]
  expect_gt(nrow(splits), 5)
  # Gradients are rounded to 20 bits.
  expect_equal(unname(predict(fit, problem$x, type = "link", offset = problem$offset)), expected$link, tolerance = 1e-4)
  expect_equal(sort(splits$gain), sort(expected$splits$gain), tolerance = 1e-4)
  expect_identical(sort(splits$feature), sort(expected$splits$feature))
}

# Splits the leaf that gains most, one at a time. Gives each row's value.
reference_best_first <- function(x, g, leaves, depth, rule) {
  leaf_of <- function(rows, level) {
    list(
      rows = rows,
      level = level,
      split = if (level < depth) reference_split(x[rows, ], g[rows], rep(1, length(rows)), rule)
    )
  }
  open <- list(leaf_of(seq_along(g), 0))
  while (length(open) < leaves) {
    gains <- vapply(open, function(leaf) if (is.null(leaf$split$left)) 0 else leaf$split$gain, 0)
    best <- open[[which.max(gains)]]
    open <- c(open[-which.max(gains)], lapply(split(best$rows, best$split$left), leaf_of, best$level + 1))
  }
  values <- numeric(length(g))
  for (leaf in open) {
    values[leaf$rows] <- reference_step(sum(g[leaf$rows]), length(leaf$rows), rule)
  }
  values
}
