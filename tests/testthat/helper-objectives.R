# Two binary columns that act additively, so that unpenalised stumps converge to the linear model.
additive_frame <- function(rows = 400) {
  data.frame(a = rbinom(rows, 1, 0.5), b = rbinom(rows, 1, 0.4), w = runif(rows, 0.5, 2), o = rnorm(rows, sd = 0.3))
}

converged <- function(...) histboost(..., trees = 250, depth = 1, learning_rate = 0.7, l2 = 0, min_leaf_weight = 0)

# Each row's gradient and hessian at `link`, read off a tree that gives every row a leaf, unless their ratios tie.
# A leaf's cover is the hessian, and its value the ratio.
row_derivatives <- function(y, link, objective, device, weights = NULL) {
  x <- data.frame(id = seq_along(link))
  fit <- histboost(
    x,
    y,
    offset = link,
    weights = weights,
    objective = objective,
    trees = 1,
    depth = 30,
    learning_rate = 1,
    l2 = 0,
    min_leaf_weight = 0,
    max_step = 1e9,
    device = device
  )
  nodes <- hb_trees(fit)
  leaves <- predict(fit, x, type = "leaf")[, 1]
  list(
    leaves = leaves,
    link = link + attr(nodes, "baseline"),
    parameters = fit$response$parameters[, 1],
    gradient = -nodes$value[leaves] * nodes$cover[leaves],
    hessian = nodes$cover[leaves]
  )
}

# loss(link) is the total.
numerical_derivatives <- function(loss, link, step = 1e-4) {
  moved <- function(by) vapply(seq_along(link), function(i) loss(replace(link, i, link[[i]] + by)), 0)
  list(
    gradient = (moved(step) - moved(-step)) / (2 * step),
    hessian = (moved(step) - 2 * loss(link) + moved(-step)) / step^2
  )
}

# A response that suits each of the objectives for numbers, ordered classes and times.
response_for <- function(objective, signal) {
  signal <- signal - median(signal)
  time <- round(exp(signal / 2), 1) + 0.1
  switch(
    histboost:::objective_name(objective),
    poisson = rpois(length(signal), time),
    gamma = time,
    tweedie = time * (signal > 0),
    ordinal = ordered(findInterval(signal, quantile(signal, c(0.2, 0.5, 0.9)))),
    cox = survival::Surv(time, runif(length(time)) < 0.7),
    aft = survival::Surv(ifelse(time < 0.6, NA, time), ifelse(time > 3, NA, time + (time > 2)), type = "interval2"),
    logistic = signal > 0.5,
    softmax = factor(findInterval(signal, c(0, 1))),
    signal
  )
}

varied_objectives <- function() {
  c(
    list(
      "absolute",
      "huber",
      hb_objective("quantile", probs = c(0.2, 0.5, 0.9)),
      "poisson",
      "gamma",
      "tweedie",
      "ordinal"
    ),
    list(hb_objective(function(y, link) list(gradient = tanh(link - y), hessian = rep(1, length(y))))),
    if (requireNamespace("survival", quietly = TRUE)) list("cox", "aft", hb_objective("aft", distribution = "weibull"))
  )
}
