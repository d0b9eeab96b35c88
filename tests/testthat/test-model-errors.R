test_on_devices(
  "se.fit is the jackknife's, from the bags' own predictions, on the scale that is asked for",
  function(device) {
    fit <- histboost(factor(am) ~ wt + hp, mtcars, trees = 6, bags = 10, min_leaf_weight = 0, seed = 1)
    nodes <- hb_trees(fit)
    leaves <- predict(fit, mtcars, type = "leaf")
    added <- vapply(seq_len(ncol(leaves)), function(tree) nodes$value[nodes$tree == tree][leaves[, tree]], numeric(32))
    links <- attr(nodes, "baseline") + 10 * t(rowsum(t(added), nodes$bag[nodes$node == 1]))
    jackknife <- function(values) sqrt(0.9 * rowSums((values - rowMeans(values))^2))
    found <- function(type) predict(fit, mtcars, type, se.fit = TRUE, device = device)
    expect_equal(found("link"), list(fit = rowMeans(links), se.fit = jackknife(links)))
    expect_equal(found("response"), list(fit = plogis(rowMeans(links)), se.fit = jackknife(plogis(links))))
    expect_identical(dimnames(found("prob")$se.fit), dimnames(predict(fit, mtcars, "prob")))
  }
)

test_that("se.fit somewhat overstates how much predictions vary between samples", {
  set.seed(1)
  grid <- data.frame(a = runif(100), b = runif(100))
  found <- replicate(30, {
    d <- data.frame(a = runif(400), b = runif(400))
    y <- sin(6 * d$a) + d$b + rnorm(400, sd = 0.5)
    do.call(cbind, predict(histboost(d, y, trees = 60, depth = 3, bags = 10), grid, se.fit = TRUE))
  })
  ratio <- mean(found[, "se.fit", ]) / mean(apply(found[, "fit", ], 1, sd))
  expect_gt(ratio, 1)
  expect_lt(ratio, 2)
})

test_that("se.fit needs bags and a numeric prediction", {
  fit <- function(...) histboost(Species ~ ., iris, trees = 2, ...)
  expect_refusal(predict(fit(), iris, se.fit = TRUE), "several `bags`")
  expect_refusal(predict(fit(bags = 2), iris, "class", se.fit = TRUE), "does not apply")
  expect_refusal(predict(fit(bags = 2), iris, se.fit = "yes"), "`se.fit`")
})
