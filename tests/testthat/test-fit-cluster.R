# Each fits the rows that own() gives it, which are all of them in a single process.
divided_fits <- function(cluster, data, ends, devices = "cpu") {
  rank <- if (is.null(cluster)) 0 else cluster$rank
  options(histboost.device = rep_len(devices, rank + 1)[[rank + 1]])
  own <- function(table) {
    bounds <- c(0, ends) * nrow(table)
    table <- table[bounds[[rank + 1]] + seq_len(diff(bounds)[[rank + 1]]), , drop = FALSE]
    if (is.data.frame(table)) droplevels(table, except = "size") else table
  }
  d <- own(data$frame)
  held <- own(data$held)
  x <- d[data$predictors]
  fit <- function(..., trees = 3, seed = 1) histboost(..., trees = trees, seed = seed, threads = 2, cluster = cluster)
  ranker <- function(...) fit(x, d$grade, query = d$query, ...)
  cubed <- hb_objective(function(y, link) list(gradient = link - y + (link - mean(link))^3, hessian = 2))
  set.seed(rank)
  fits <- list(
    drawn_seed = fit(x, d$y, row_sample = 0.5, seed = NULL),
    dropped = suppressWarnings(fit(x, d$gappy, weights = d$w, offset = d$y / 9, row_sample = 0.6, metrics = "mae")),
    wide_weights = fit(x, d$y, weights = 10^(d$query %% 13), bins = 600),
    classes = fit(class ~ real + word + town, d, validation = held, metrics = c("logloss", "error"), node_sample = 0.7),
    balanced = fit(x, d$y > 0, class_weights = "balanced", validation = 0.3, metrics = c("auc", "aucpr", "gini")),
    stopped = fit(x, d$y, trees = 30, learning_rate = 1, patience = 2, validation = 0.2, time = d$w + d$query),
    automatic = fit(x[1:2], d$y, trees = NULL, learning_rate = 0.9, depth = 2, patience = 2, group = d$query %% 7),
    ensemble = fit(x, d$class, vector_leaves = TRUE, bags = 3, row_sample = 0.6, group = d$query %% 7),
    held_out_levels = fit(x, d$y, factor_splits = "held_out"),
    leaves = fit(x, d$y, leaves = 9, sampling = "gradient", row_sample = 0.4, monotone = c(real = 1)),
    quantiles = fit(x, d$y, objective = hb_objective("quantile", probs = c(0.2, 0.5)), metrics = "pinball"),
    huber = fit(x, cbind(a = d$y, b = d$w), objective = "huber"),
    tweedie = fit(x, d$grade, objective = "tweedie", offset = d$w / 9),
    ordinal = fit(x, d$grade, objective = "ordinal", metrics = "concordance"),
    times = fit(
      x,
      structure(cbind(exp(d$y), d$w > 0), type = "right", class = "Surv"),
      objective = "aft",
      metrics = "concordance"
    ),
    custom = fit(x, d$y, objective = cubed, validation = 0.3, metrics = list(worst = function(y, p) max(abs(y - p)))),
    normal = fit(x, d$y, objective = "normal", linear = "real", validation = 0.3),
    forecast = fit(x, d$y, objective = "normal", time = d$w + d$query, validation = 0.3),
    dispersed = fit(x, d$grade, objective = "poisson", weights = d$w, validation = 0.3, interactions = FALSE),
    searched = fit(x[1:2], d$grade, objective = "poisson", trees = NULL, effort = "low", time = d$w + d$query),
    clicks = suppressWarnings(fit(x, d$grade > 0, query = d$query, position = d$w, validation = 0.3)),
    looks = fit(x, d$grade > 0, query = paste(d$query), propensity = (d$w + 1) / 4, validation = 0.3),
    weighed = fit(x, d$class, weights = d$w / 7, class_weights = "balanced", group = paste(d$town), validation = 0.3),
    trials = fit(x, cbind(d$grade, d$w), objective = "logistic", validation = 0.3),
    lambdarank = ranker(validation = 0.3, metrics = c("ndcg@5", "err", "map")),
    xendcg = ranker(objective = "xendcg"),
    yetirank = ranker(objective = "yetirank"),
    sparse = fit(own(data$sparse), d$y, column_sample = 0.8),
    sampled_cuts = fit(own(data$long)[, -1], own(data$long)[, 1], bins = 20),
    binned = fit(hb_data(x, d$class, cluster = cluster), validation = list(x = held, y = held$class))
  )
  fits$continued <- fit(class ~ real + word + town, d, validation = held, init = fits$classes)
  folds <- hb_cv(x, d$y, trees = 2, seed = 1, folds = d$query %% 3, cluster = cluster)
  fits$folds <- folds[c("history", "settings")]
  fits$tuned <- hb_tune(x[1:2], d$class, trees = 2, trials = 2, folds = 2, seed = 1, cluster = cluster)
  fits$custom$settings$objective <- NULL
  list(fits = lapply(fits, function(fit) `[<-`(unclass(fit), "device", NULL)), out_of_fold = folds$predictions)
}

divided_data <- function() {
  set.seed(1)
  table <- function(rows) {
    problem <- mixed_frame(rows) # nolint: object_usage_linter.
    y <- sort(problem$y, index.return = TRUE)
    frame <- cbind(problem$x[y$ix, ], y = y$x, w = sample(0:3, rows, TRUE), query = (seq_len(rows) - 1) %/% 10)
    # The rows are in the order of the response, so no shard has every class.
    frame$class <- factor(c("b", "c", "d")[findInterval(frame$y, c(-1, 1)) + 1])
    frame$grade <- findInterval(frame$real + rnorm(rows), 0:1, all.inside = FALSE)
    frame$grade[is.na(frame$grade)] <- 0
    frame$gappy <- replace(frame$y, seq(1, rows, 17), NA)
    frame
  }
  frame <- table(600)
  long <- cbind(0, rnorm(8e4), sort(round(runif(8e4) * 50)), rexp(8e4) * (runif(8e4) < 0.7))
  long[, 1] <- rowSums(sin(long))
  sparse <- example_predictors("sparse", 600)$x # nolint: object_usage_linter.
  list(frame = frame, held = frame[seq(600, 1, -6), ], predictors = names(frame)[1:9], sparse = sparse, long = long)
}

expect_divided_alike <- function(ends, devices = "cpu", ...) {
  data <- divided_data()
  old <- options(histboost.device = NULL)
  on.exit(options(old))
  expected <- divided_fits(NULL, data, 1)
  results <- results_of(length(ends), divided_fits, data, ends, devices, ...) # nolint: object_usage_linter.
  expect_length(results, length(ends))
  for (result in results) {
    for (name in names(expected$fits)) {
      expect_identical(result$fits[[name]], expected$fits[[name]], label = name)
    }
  }
  expect_identical(unlist(lapply(results, `[[`, "out_of_fold")), expected$out_of_fold)
}

for (ends in list(1, c(0, 0.7, 1), c(0.25, 0.25, 0.9, 1))) {
  test_that(paste("shards that end at", toString(ends), "give the model of one process"), {
    skip_without_mpi()
    expect_divided_alike(ends)
  })
}

test_that("MPICH gives the model of one process too", {
  skip_without_mpich()
  expect_divided_alike(c(0.3, 1), mpi = "mpich")
})

test_that("no process receives the others' responses, or bins without entries", {
  skip_without_mpi()
  work <- function(cluster) {
    received <- function(...) {
      histboost:::engine_traffic()
      histboost(..., depth = 2, seed = 1, cluster = cluster)
      histboost:::engine_traffic()[["bytes"]]
    }
    set.seed(cluster$rank)
    x <- cbind(sample(5, 2e5, TRUE))
    y <- x[, 1] + rnorm(2e5)
    # A factor with many levels, of which the rows with any weight in the first tree have few.
    ids <- data.frame(id = factor(sample(5e4, 1e5, TRUE)))
    binned <- hb_data(ids, y[1:1e5], cluster = cluster)
    c(
      plain = received(x, y, weights = runif(2e5), trees = 2, validation = list(x = x, y = y), checkpoint = tempfile()),
      classes = received(x, y > 3, trees = 2, class_weights = "balanced", metrics = "logloss"),
      levels = received(binned, trees = 1, row_sample = 0.01)
    )
  }
  bytes <- results_of(2, work)[[1]]
  # The responses alone would take 3.2 MB, and two histograms of 50,000 bins 1.6 MB.
  expect_lt(max(bytes[c("plain", "classes")]), 4e5)
  expect_lt(bytes[["levels"]], 2e5)
})

test_that("folds, and a checkpoint, do not depend on how many rows are divided in which way", {
  skip_without_mpi()
  path <- tempfile()
  work <- function(cluster, path) {
    set.seed(1)
    d <- data.frame(a = runif(3e5), w = runif(3e5), id = paste(1:3e5 %/% 7))
    d$y <- factor(rbinom(3e5, 2, d$a))
    own <- d[if (is.null(cluster)) TRUE else list(1:1e5, -(1:1e5))[[cluster$rank + 1]], ]
    fit <- function(...) {
      histboost(y ~ a, own, trees = 2, weights = w, validation = 0.2, seed = 1, cluster = cluster, ...)
    }
    list(
      fold = hb_cv(y ~ a, own, trees = 1, depth = 1, seed = 1, cluster = cluster)$fold,
      # The file is refused unless its fingerprint is this call's.
      checksum = fit(group = id, checkpoint = path)$checksum
    )
  }
  expected <- work(NULL, path)
  results <- results_of(2, work, path)
  expect_identical(unlist(lapply(results, `[[`, "fold")), expected$fold)
  expect_identical(results[[2]]$checksum, expected$checksum)
})

test_that("processes that share a GPU, or mix it with the CPU, give the model of one process [gpu]", {
  skip_without_gpu()
  skip_without_mpi()
  expect_divided_alike(c(0, 0.4, 1), "cuda")
  expect_divided_alike(c(0.3, 0.6, 1), c("cuda", "cpu"))
})

test_that("shards may order their columns differently, leave some blank, be dense or sparse, and have clicks", {
  skip_without_mpi()
  set.seed(2)
  data <- data.frame(a = runif(60), day = as.Date("2024-01-01") + c(rep(NA, 20), 1:40), word = rep(letters[3:1], 20))
  data$y <- factor(rep(c(10, 2), each = 30))
  sparse <- example_predictors("sparse", 60)$x
  work <- function(cluster, data, sparse) {
    rows <- if (is.null(cluster)) 1:60 else list(1:20, 21:60)[[cluster$rank + 1]]
    own <- droplevels(data[rows, ])
    sparse <- sparse[rows, ]
    if (identical(cluster$rank, 0L)) {
      own$day <- NA
      sparse <- as.matrix(sparse)
    } else if (!is.null(cluster)) {
      own <- own[c(4, 2, 3, 1)]
    }
    fit <- function(...) hb_trees(histboost(..., trees = 2, seed = 1, min_leaf_weight = 0, cluster = cluster))
    list(
      fit(y ~ ., own),
      fit(sparse, own$a),
      fit(own["word"], own$a > 0.5, query = (rows - 1) %/% 5, position = rows %% 5)
    )
  }
  expect_identical(results_of(2, work, data, sparse), rep(list(work(NULL, data, sparse)), 2))
})

test_that("shards derive the predictors of one process", {
  skip_without_mpi()
  set.seed(4)
  data <- data.frame(a = runif(300), b = runif(300), c = runif(300))
  data$y <- data$a + data$b - data$c + rnorm(300, sd = 0.1)
  work <- function(cluster, data) {
    own <- data[if (is.null(cluster)) 1:300 else list(1:90, 91:300)[[cluster$rank + 1]], ]
    histboost(y ~ ., own, trees = 2, derive = "projections", seed = 1, cluster = cluster)[c("features", "forest")]
  }
  expected <- work(NULL, data)
  expect_gt(length(expected$features$derived), 0)
  expect_identical(results_of(2, work, data), list(expected, expected))
})

test_that("each process may read its own Arrow dataset", {
  skip_without_mpi()
  skip_if_not_installed("arrow")
  set.seed(3)
  data <- data.frame(a = rnorm(9e4), b = rep(c("z", "y", "x"), each = 3e4), w = sample(0:4, 9e4, TRUE))
  data$y <- data$a * (data$b == "y")
  files <- c(tempfile(), tempfile())
  Map(arrow::write_parquet, list(data[1:4e4, ], data[-(1:4e4), 4:1]), files)
  work <- function(cluster, files) {
    dataset <- arrow::open_dataset(files[[cluster$rank + 1]])
    hb_trees(histboost(dataset, "y", weights = "w", trees = 2, seed = 1, cluster = cluster))
  }
  expected <- hb_trees(histboost(data[1:2], data$y, weights = data$w, trees = 2, seed = 1))
  expect_identical(results_of(2, work, files), list(expected, expected))
})

test_that("a fault in one process raises the same error in all, and the next fit works", {
  skip_without_mpi()
  work <- function(cluster) {
    is_odd <- cluster$rank == 1
    odd <- function(value, otherwise) if (is_odd) value else otherwise
    d <- transform(mtcars[cluster$rank * 10 + 1:10, ], id = 10 * cluster$rank + 1:10 %/% 4)
    fit <- function(..., trees = 3) histboost(..., trees = trees, cluster = cluster)
    calls <- 0
    failing <- function(y, prediction) if (is_odd && (calls <<- calls + 1) == 2) stop("no more") else 1
    starved <- function(allocation) {
      histboost:::engine_inject_faults(allocation = odd(allocation, -1))
      on.exit(histboost:::engine_inject_faults())
      fit(mpg ~ wt, d)
    }
    faults <- alist(
      "rank 1 failed. `depth` must be" = fit(mpg ~ wt, d, depth = odd(0, 2)),
      "`depth` must be the same in every process" = fit(mpg ~ wt, d, depth = odd(3, 2)),
      "`seed` must be the same" = fit(mpg ~ wt, d, seed = cluster$rank),
      "`validation` must be the same" = fit(mpg ~ wt, d, validation = odd(0.5, NULL)),
      "`formula` must be the same" = fit(mpg ~ poly(wt, 2), d),
      "rank 1 failed. cannot read" = fit(odd(stop("cannot read"), d[-1]), d$mpg),
      "rank 1 failed. `y` must be finite" = fit(d[-1], replace(d$mpg, 2, odd(Inf, 1))),
      "one value for each of the 10 rows" = fit(d[-1], odd(1:3, d$mpg)),
      "only one has hp" = fit(d[odd(c("wt", "hp"), "wt")], d$mpg),
      "Column wt of `x` must be of one type" = fit(list(wt = odd(letters[1:10], d$wt)), d$mpg),
      "`weights` must be of one type" = fit(d[-1], d$mpg, weights = odd(NULL, d$wt)),
      "one order in every process" = fit(d[-1], factor(d$am, odd(1:0, 0:1))),
      "The query \"0\" has rows in the ranks 0 and 1" = fit(d[2:3], d$gear, query = odd(0 * d$id, d$id)),
      "\"cox\" objective cannot be divided" = fit(d[-1], structure(cbind(d$mpg, 1), type = "right", class = "Surv")),
      "has no row" = fit(d[0, -1], numeric()),
      "`objective` must be the same" = fit(
        mpg ~ wt,
        d,
        objective = hb_objective(function(y, link) list(gradient = link - y, hessian = odd(2, 1)))
      ),
      "`metrics` must be the same" = fit(mpg ~ wt, d, metrics = function(y, prediction) odd(2, 1)),
      "`formula` must be the same" = fit(eval(bquote(mpg ~ scale(wt, .(odd(0.1 + 0.2, 0.3)), 1))), d),
      "no more" = fit(mpg ~ wt, d, metrics = failing),
      "too little memory" = starved(3),
      "too little memory" = starved(40),
      "`cluster` cannot change" = fit(hb_data(d[-1], d$mpg)),
      "out of step" = if (is_odd) histboost:::together(cluster, NULL) else fit(mpg ~ wt, d)
    )
    messages <- lapply(faults, function(code) tryCatch(eval(code), histboost_error = conditionMessage))
    timed <- fit(mpg ~ wt, d, trees = 1e9, time_limit = odd(0.1, Inf))
    list(messages = messages, rounds = timed$settings$trees, trees = hb_trees(fit(mpg ~ wt, d, seed = 1)))
  }
  results <- results_of(3, work)
  expect_identical(results, rep(results[1], 3))
  messages <- results[[1]]$messages
  for (k in seq_along(messages)) {
    expect_match(gsub("\\s+", " ", messages[[k]]), names(messages)[[k]], fixed = TRUE)
  }
  expect_identical(results[[1]]$trees, hb_trees(histboost(mpg ~ wt, mtcars[1:30, ], trees = 3, seed = 1)))
})
