# The calls whose results are recorded in models/release.rds. tools/record-release.R made that file with a released
# version of the package, so these calls may use only what users can.

release_objectives <- function() {
  log_cosh <- function(y, link) list(gradient = (link - y) / (1 + abs(link - y)), hessian = rep(1, length(y)))
  environment(log_cosh) <- globalenv()
  case <- function(objective, y, ranks = FALSE) list(objective = objective, y = y, ranks = ranks)
  list(
    squared = case("squared", "number"),
    squared_pair = case("squared", "pair"),
    absolute = case("absolute", "number"),
    huber = case("huber", "number"),
    huber_pair = case(hb_objective("huber", delta = 0.5), "pair"),
    quantile = case("quantile", "number"),
    quantiles = case(hb_objective("quantile", probs = c(0.9, 0.1, 0.5)), "number"),
    poisson = case("poisson", "count"),
    gamma = case("gamma", "amount"),
    tweedie = case(hb_objective("tweedie", power = 1.3), "count"),
    logistic = case("logistic", "flag"),
    logistic_proportion = case("logistic", "proportion"),
    softmax = case("softmax", "class"),
    ordinal = case("ordinal", "ordered"),
    cox = case("cox", "right"),
    cox_breslow = case(hb_objective("cox", ties = "breslow"), "right"),
    aft = case("aft", "interval"),
    aft_weibull = case(hb_objective("aft", distribution = "weibull"), "right"),
    aft_loglogistic = case(hb_objective("aft", distribution = "loglogistic", scale = 0.7), "interval"),
    lambdarank = case("lambdarank", "grade", TRUE),
    lambdarank_map = case(hb_objective("lambdarank", metric = "map", top = 4, gain = "linear"), "grade", TRUE),
    pairwise = case("pairwise", "grade", TRUE),
    xendcg = case("xendcg", "grade", TRUE),
    yetirank = case(hb_objective("yetirank", samples = 3), "grade", TRUE),
    custom = case(hb_objective(log_cosh), "number"),
    custom_classes = case(hb_objective(log_cosh), "class")
  )
}

# Everything that is recorded of a model. Long forests are represented by their checksum alone.
model_results <- function(fit, x, ...) {
  types <- c("response", "link", if (!is.null(fit$response$classes)) c("class", "prob"))
  results <- list(
    trees = if (fit$settings$trees <= 8) hb_trees(fit),
    checksum = fit$checksum,
    settings = fit$settings[names(fit$settings) != "objective"],
    history = fit$history,
    arguments = fit$arguments,
    position_bias = fit$position_bias$log_bias,
    predictions = sapply(types, function(type) predict(fit, x, type, ...), simplify = FALSE)
  )
  if (fit$response$objective %in% c("cox", "aft")) {
    results$curves <- predict(fit, x, "survival", times = c(0, 0.5, 2, 50, Inf), ...)
  }
  results
}

imported_results <- function(file, data) {
  imported <- hb_read_xgboost(file)
  list(trees = hb_trees(imported), link = predict(imported, data$frame, "link"))
}

# Each case is a function of the recorded data and a device. It may name a package that it needs.
release_cases <- function() {
  objectives <- release_objectives()
  ways <- release_ways()
  pairs <- expand.grid(way = names(ways), objective = names(objectives), stringsAsFactors = FALSE)
  cases <- Map(
    function(way, objective) {
      one <- objectives[[objective]]
      run <- function(data, device) {
        shared <- list(objective = one$objective, seed = 1, device = device, verbose = FALSE)
        ways[[way]](data, data$y[[one$y]], if (one$ranks) data$query, shared)
      }
      list(run = run, needs = if (one$y %in% c("right", "interval")) "survival")
    },
    pairs$way,
    pairs$objective
  )
  c(stats::setNames(cases, paste(pairs$objective, pairs$way)), release_features())
}

# The ways in which every objective is fitted.
release_ways <- function() {
  fit <- function(shared, ...) do.call(histboost, c(list(...), shared))
  on_form <- function(form) {
    function(data, y, query, shared) {
      model_results(fit(shared, data[[form]], y, query = query, trees = 3, depth = 3), data[[form]])
    }
  }
  list(
    frame = on_form("frame"),
    matrix = on_form("matrix"),
    sparse = on_form("sparse"),
    weighted = function(data, y, query, shared) {
      offset <- if (identical(shared$objective, "softmax")) outer(data$offset, 1:3) else data$offset
      model <- fit(
        shared,
        data$frame,
        y,
        query = query,
        weights = data$weights,
        offset = offset,
        trees = 6,
        depth = 2,
        row_sample = 0.7,
        validation = 0.3,
        patience = 2
      )
      model_results(model, data$frame, offset = offset)
    },
    continued = function(data, y, query, shared) {
      first <- fit(shared, data$frame, y, query = query, trees = 2, depth = 2)
      held_out <- list(x = data$frame[rev(seq_along(data$query)), ], y = y, query = query)
      model_results(
        fit(shared, data$frame, y, query = query, trees = 2, init = first, validation = held_out),
        data$frame
      )
    },
    folds = function(data, y, query, shared) {
      result <- do.call(hb_cv, c(list(data$frame, y, query = query, trees = 4, depth = 2, folds = 3), shared))
      list(history = result$history, fold = result$fold, predictions = list(response = result$predictions))
    },
    exported = function(data, y, query, shared) {
      file <- tempfile(fileext = ".json")
      on.exit(unlink(file))
      suppressWarnings(hb_write_xgboost(fit(shared, data$frame, y, query = query, trees = 2, depth = 2), file))
      c(list(file = readLines(file)), imported_results(file, data))
    }
  )
}

# Kinds of data and arguments that do not depend on the objective.
release_features <- function() {
  case <- function(call, newdata = quote(data$frame), needs = NULL) {
    call <- substitute(call)
    # With the settings that automatic mode had `chosen`, nothing is held out to choose them.
    run <- function(data, device, chosen = NULL) {
      fit <- function(...) histboost(..., seed = 1, device = device, verbose = FALSE)
      folds <- function(...) hb_cv(..., seed = 1, device = device, verbose = FALSE)
      if (!is.null(chosen)) {
        chosen$trees <- chosen$trees - if (is.null(call$init)) 0 else call$init$trees
        call[c("settings", "validation", "patience")] <- list(chosen, NULL, NULL)
      }
      table <- cbind(data$frame, y = data$y$number, grade = data$y$grade, query = data$query, w = data$weights)
      scope <- list(data = data, device = device, fit = fit, folds = folds, table = table, x = data$frame, y = data$y)
      result <- eval(call, scope, topenv())
      if (inherits(result, "hb_cv")) {
        return(result[c("history", "settings", "fold", "predictions")])
      }
      model_results(result, eval(newdata, scope))
    }
    list(run = run, needs = needs)
  }
  # nolint start: object_usage_linter. The calls are evaluated in `scope`.
  list(
    formula = case(fit(y ~ . + I(x1 * x2) + offset(w) - grade - query, table, trees = 3), quote(table)),
    formula_ranker = case(fit(grade ~ . - y, table, query = query, weights = w, trees = 3, validation = table)),
    named_list = case(fit(as.list(x), y$number, trees = 3)),
    binned = case(fit(
      hb_data(x, y$number, bins = 16, device = device),
      group = data$query,
      trees = 3,
      validation = 0.3
    )),
    arrow_table = case(fit(arrow::as_arrow_table(x), y$number, trees = 3), needs = "arrow"),
    arrow_dataset = case(
      fit(
        arrow::InMemoryDataset$create(table[names(table) != "y"]),
        "grade",
        query = "query",
        weights = "w",
        trees = 3
      ),
      needs = "arrow"
    ),
    svmlight = case(
      fit(hb_read_svmlight(hb_write_svmlight(data$sparse, y$grade, file = tempfile(), query = data$query)), trees = 3),
      quote(unname(data$matrix))
    ),
    dropped_rows = case(fit(x, y$class, weights = replace(data$weights, 1:9, 0), trees = 3, validation = 0.3)),
    default_classes = case(fit(x, as.character(y$class), trees = 3, class_weights = "balanced", validation = 0.3)),
    first_positive = case(fit(x, y$flag, positive = FALSE, class_weights = c(`TRUE` = 3), trees = 3, metrics = "auc")),
    default_survival = case(fit(x, y$interval, trees = 3), needs = "survival"),
    constraints = case(fit(x, y$number, trees = 3, monotone = c(x1 = -1), interactions = list(c("x1", "x2"), "town"))),
    best_first = case(fit(x, y$number, trees = 3, leaves = 5, smoothing = 4, split_points = 3, l1 = 0.5, max_step = 1)),
    sampled = case(fit(
      x,
      y$number,
      trees = 3,
      row_sample = 0.5,
      sampling = "gradient",
      column_sample = 0.7,
      node_sample = 0.6
    )),
    by_time = case(fit(
      x,
      y$number,
      trees = 3,
      time = data$offset,
      validation = 0.3,
      min_gain = 0.1,
      min_leaf_weight = 3
    )),
    own_metric = case(fit(x, y$class, trees = 3, metrics = list(top = function(y, p) max(p), "error"))),
    clicks = case(fit(x, y$flag, query = data$query, position = data$position, trees = 3, validation = 0.3)),
    clicks_xendcg = case(
      fit(
        x,
        y$flag,
        query = data$query,
        position = data$position,
        trees = 3,
        objective = "xendcg",
        sampling = "gradient"
      )
    ),
    clicks_folds = case(folds(x, y$flag, query = data$query, position = data$position, trees = 3, folds = 3)),
    time_folds = case(folds(x, y$flag, time = data$offset, trees = 3, folds = 3, class_weights = "balanced")),
    automatic = case(fit(x, y$number)),
    automatic_counts = case(fit(x, y$count, objective = "poisson", weights = data$weights, patience = 5)),
    automatic_rate = case(fit(x, y$flag, learning_rate = 0.3, leaves = 4)),
    automatic_fraction = case(fit(x, y$class, validation = 0.3)),
    automatic_validation = case(fit(
      x[1:80, ],
      y$number[1:80],
      validation = list(x = x[81:120, ], y = y$number[81:120])
    )),
    automatic_ranker = case(fit(x, y$grade, query = data$query)),
    automatic_continued = case(fit(x, y$number, init = fit(x, y$number, trees = 2, depth = 1))),
    automatic_folds = case(folds(x, y$number, folds = 3)),
    updated = case(update(fit(y ~ x1 + town, table, trees = 3, l2 = 4), . ~ . + x2, table, depth = 2, device = device))
  )
  # nolint end
}

# Fits that were cut off by a failure, and whose checkpoints are recorded.
release_checkpointed_fits <- function(data) {
  x <- data$frame
  y <- data$y
  fitting <- function(...) function(path) histboost(..., seed = 1, checkpoint = path, device = "cpu", verbose = FALSE)
  list(
    plain = fitting(x, y$number, trees = 9, depth = 2, monotone = c(x1 = 1)),
    held_out = fitting(x, y$flag, trees = 9, depth = 2, validation = 0.3, patience = 9, metrics = c("auc", "error")),
    validation = fitting(
      x,
      y$ordered,
      objective = "ordinal",
      trees = 9,
      depth = 2,
      validation = list(x = x, y = y$ordered)
    ),
    continued = fitting(x, y$number, trees = 9, init = histboost(x, y$number, trees = 1, depth = 2, seed = 1)),
    clicks = fitting(x, y$flag, query = data$query, position = data$position, trees = 9, depth = 2),
    survival = fitting(x, y$right, trees = 9, depth = 2),
    custom = fitting(x, y$number, objective = release_objectives()$custom$objective, trees = 9, validation = 0.3),
    automatic = fitting(x, y$number, depth = 2, learning_rate = 0.5, patience = 3)
  )
}

# Runs fit(path) with a save after every round, and fails it at save number `last`. Gives the model and the saves made.
count_saves <- function(fit, path, last = Inf) {
  state <- histboost:::checkpointing
  old <- list(seconds = state$least_seconds, write = histboost:::write_checkpoint)
  on.exit({
    state$least_seconds <- old$seconds
    utils::assignInNamespace("write_checkpoint", old$write, "histboost")
  })
  saves <- 0
  counting <- function(...) {
    old$write(...)
    saves <<- saves + 1
    if (saves == last) stop("power cut")
  }
  state$least_seconds <- 0
  utils::assignInNamespace("write_checkpoint", counting, "histboost")
  model <- tryCatch(fit(path), simpleError = function(e) if (saves != last) stop(e))
  list(model = model, saves = saves)
}
