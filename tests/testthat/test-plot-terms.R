test_that("an additive model's curves are its terms, from end to end of each column", {
  skip_if_not_installed("ggplot2")
  d <- transform(quakes, zone = cut(lat, 3), day = as.Date("2020-01-01") + depth)
  fit <- histboost(
    stations ~ mag + zone + day,
    d,
    objective = "poisson",
    interactions = FALSE,
    linear = "mag",
    bags = 3,
    trees = 30,
    node_sample = 0.4,
    seed = 1
  )
  plot <- plot(fit, "terms")
  curve <- plot$data[plot$data$feature == "mag", ]
  ends <- predict(fit, d[c(which.min(d$mag), which.max(d$mag)), ], "terms", se.fit = TRUE)
  expect_equal(curve$effect[c(1, nrow(curve))], ends$fit[, "mag"])
  expect_equal(curve$se[c(1, nrow(curve))], ends$se.fit[, "mag"])
  expect_identical(plot$data$level[plot$data$feature == "zone"], sort(levels(d$zone), method = "radix"))
  expect_identical(plot$labels$y, "Effect on the log mean")
  expect_no_warning(ggplot2::ggplot_build(plot))
  expect_no_warning(ggplot2::ggplot_build(plot(
    histboost(Species ~ ., iris, depth = 1, trees = 5),
    "terms",
    feature = "Petal.Length"
  )))
  expect_refusal(plot(histboost(mag ~ ., quakes, trees = 3), "terms"), "additive")
})
