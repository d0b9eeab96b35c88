# The learners that accuracy.R and suite.R compare. Each is a function of x, y and new rows, and uses one thread.

automatic_mode <- function(effort, device = "cpu") {
  function(x, y, new) {
    fit <- histboost::histboost(x, y, effort = effort, device = device, threads = 1, verbose = FALSE)
    predict(fit, new, unseen = "missing", device = device, threads = 1)
  }
}

by_task <- function(y, regression, binary, multiclass) {
  c(regression, NA, binary, multiclass)[[min(nlevels(y), 3) + 1]]
}

as_label <- function(y) if (is.factor(y)) as.integer(y) - 1 else y

# fit(x, y, settings, watched) gives the `rounds` kept, and a function to `predict` with. It stops early on any
# `watched` rows.
fit_catboost <- function(x, y, settings = list(), watched = NULL) {
  # It refuses a missing level.
  pool <- function(rows, ...) {
    rows[] <- lapply(rows, function(column) {
      if (is.factor(column)) factor(paste(column), c(levels(column), "NA")) else as.double(column)
    })
    catboost::catboost.load_pool(rows, ...)
  }
  fixed <- list(
    loss_function = by_task(y, "RMSE", "Logloss", "MultiClass"),
    logging_level = "Silent",
    allow_writing_files = FALSE,
    thread_count = 1
  )
  model <- catboost::catboost.train(
    pool(x, label = as_label(y)),
    if (!is.null(watched)) pool(watched$x, label = as_label(watched$y)),
    c(utils::modifyList(fixed, settings), if (!is.null(watched)) list(early_stopping_rounds = 50))
  )
  type <- if (is.factor(y)) "Probability" else "RawFormulaVal"
  list(rounds = model$tree_count, predict = function(new) {
    catboost::catboost.predict(model, pool(new), prediction_type = type)
  })
}

fit_lightgbm <- function(x, y, settings = list(), watched = NULL) {
  factors <- unname(which(vapply(x, is.factor, NA)))
  data <- lightgbm::lgb.Dataset(data.matrix(x), label = as_label(y), categorical_feature = factors)
  valids <- lapply(if (!is.null(watched)) list(watched = watched), function(rows) {
    lightgbm::lgb.Dataset.create.valid(data, data.matrix(rows$x), label = as_label(rows$y))
  })
  fixed <- list(
    objective = by_task(y, "regression", "binary", "multiclass"),
    num_class = by_task(y, 1, 1, nlevels(y)),
    num_threads = 1
  )
  patience <- if (!is.null(watched)) 50
  model <- lightgbm::lgb.train(
    c(settings, fixed),
    data,
    valids = valids,
    early_stopping_rounds = patience,
    verbose = -1
  )
  list(rounds = model$best_iter, predict = function(new) predict(model, data.matrix(new)))
}

default_peers <- list(
  catboost = function(x, y, new) fit_catboost(x, y)$predict(new),
  xgboost = function(x, y, new) predict(xgboost::xgboost(x, y, nthreads = 1), new),
  lightgbm = function(x, y, new) fit_lightgbm(x, y)$predict(new)
)

held_out_loss <- function(y, prediction) {
  if (!is.factor(y)) {
    return(sqrt(mean((prediction - y)^2)))
  }
  probabilities <- if (NCOL(prediction) == 1) cbind(1 - prediction, prediction) else prediction
  -mean(log(pmax(probabilities[cbind(seq_along(y), as.integer(y))], 1e-15)))
}

cpu_seconds <- function() sum(proc.time()[1:2])

# Tries the settings that draw() gives on a fifth of the rows until the `seconds` are over, and then refits the best on
# all the rows. The last trial and the refit run beyond that time.
random_search <- function(fit, draw, seconds) {
  function(x, y, new) {
    deadline <- cpu_seconds() + seconds
    is_watched <- sample(length(y)) %% 5 == 0
    watched <- list(x = x[is_watched, ], y = y[is_watched])
    best <- list(loss = Inf)
    while (cpu_seconds() < deadline) {
      settings <- draw(rounds = 3000)
      model <- fit(x[!is_watched, ], y[!is_watched], settings, watched)
      loss <- held_out_loss(watched$y, model$predict(watched$x))
      if (loss < best$loss) best <- list(loss = loss, settings = replace(settings, 1, round(1.2 * model$rounds)))
    }
    fit(x, y, best$settings)$predict(new)
  }
}

log_uniform <- function(from, to) exp(stats::runif(1, log(from), log(to)))

draw_catboost <- function(rounds) {
  list(
    iterations = rounds,
    learning_rate = log_uniform(0.03, 0.15),
    depth = sample(4:8, 1),
    l2_leaf_reg = log_uniform(0.3, 10),
    random_strength = log_uniform(0.1, 5)
  )
}

draw_lightgbm <- function(rounds) {
  list(
    num_iterations = rounds,
    learning_rate = log_uniform(0.02, 0.1),
    num_leaves = round(log_uniform(4, 200)),
    min_data_in_leaf = round(log_uniform(2, 100)),
    feature_fraction = stats::runif(1, 0.4, 1),
    bagging_fraction = stats::runif(1, 0.6, 1),
    bagging_freq = 1,
    lambda_l2 = log_uniform(0.01, 10),
    extra_trees = stats::runif(1) < 0.3
  )
}
