test_on_devices("values against a background are those of the definition", function(device) {
  set.seed(1)
  frame <- mixed_frame(400)
  x <- frame$x[c("real", "count", "word", "flag")]
  background <- x[11:80, ]
  sets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), 4)))
  for (y in list(frame$y, cut(frame$y, 3))) {
    fit <- histboost(x, y, trees = 4, depth = 6, vector_leaves = is.factor(y))
    shap <- hb_shap(fit, x[1:3, ], background = background, device = device)
    expect_identical(shap, hb_shap(fit, x[1:3, ], background = background, device = "cpu", threads = 1))
    for (row in 1:3) {
      worth <- rbind(apply(sets, 1, function(known) {
        colMeans(as.matrix(predict(fit, replace(background, which(known), x[row, known, drop = FALSE]), type = "link")))
      }))
      expected <- vapply(1:4, FUN.VALUE = worth[, 1], function(j) {
        without <- which(!sets[, j])
        drop((worth[, without + 2^(j - 1)] - worth[, without]) %*% (1 / choose(3, rowSums(sets[without, ])) / 4))
      })
      expect_equal(matrix(shap, 3)[row, ], c(t(expected)))
      expect_equal(attr(shap, "baseline"), worth[, 1], ignore_attr = TRUE)
    }
  }
  expect_refusal(hb_shap(fit, x, background = x[0, ]), "has no rows")
  expect_refusal(hb_shap(fit, x, interactions = TRUE, background = x), "Leave out one")
})

test_on_devices("sparse values are the dense ones", function(device) {
  set.seed(2)
  problem <- example_problem("softmax", "sparse", 300)
  for (y in list(problem$signal, problem$y)) {
    fit <- histboost(problem$x, y, trees = 2, depth = 2)
    dense <- hb_shap(fit, problem$x, device = device)
    sparse <- c(hb_shap(fit, problem$x, sparse = TRUE, device = device))
    expect_s4_class(sparse[[1]], "dgCMatrix")
    expect_identical(unlist(lapply(sparse, as.vector), use.names = FALSE), as.vector(dense))
    expect_identical(vapply(sparse, attr, 0, "baseline"), attr(dense, "baseline"))
  }
})

test_that("centred values add up to a row's lead in its query, and a pair's steps to its gap", {
  set.seed(3)
  log <- simulate_clicks(60)[sample(480), ]
  fit <- histboost(click ~ worth + fame, log, query = search, trees = 5)
  score <- predict(fit, log)
  expect_equal(unname(rowSums(hb_shap(fit, log, centre = "query"))), score - ave(score, log$search))
  expect_refusal(hb_shap(fit, log, query = search), "only for")
  skip_if_not_installed("ggplot2")
  bars <- plot(hb_shap(fit, log), row = c(4, 9))$data
  expect_equal(sum(bars$to - bars$from), score[[4]] - score[[9]])
  expect_equal(bars$to[[which.min(bars$y)]], score[[4]])
})
