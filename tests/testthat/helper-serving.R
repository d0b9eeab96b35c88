# The models that every way of serving is tested on, and the programs that run them. Expected values are predict()'s.

serving_frame <- function(rows) {
  d <- mixed_frame(rows) # nolint: object_usage_linter.
  d <- cbind(d$x, y = d$y)
  d$town <- factor(sample(c(paste0("town", 1:40), NA), rows, replace = TRUE))
  d$word[d$word %in% ""] <- "it's \"a\\b\"; --"
  d$start <- d$day - sample(30, rows, replace = TRUE)
  d$exposure <- runif(rows, 0.1, 2)
  d$y <- d$y + as.integer(d$town %in% paste0("town", 1:20))
  d
}

# Other rows, with what training never saw.
serving_rows <- function(rows = 150) {
  d <- serving_frame(rows)
  d$real[1:5] <- c(Inf, -Inf, NaN, 0, 1)
  d$word[6] <- "unseen"
  d$town <- replace(as.character(d$town), 7, "nowhere")
  d$exposure[8:9] <- c(0, NA)
  d
}

# Each case has a `fit`, any `offset` that its rows need as a matrix with named columns, and any `type`, `times` and
# `probs` that it is `asked` for.
serving_cases <- function(rows) {
  d <- serving_frame(500)
  x <- d[1:9]
  fit <- function(..., trees = 6) histboost(..., trees = trees, depth = 4, seed = 1)
  case <- function(fit, offset = NULL) list(fit = fit, offset = offset)
  objectives <- c(
    varied_objectives(), # nolint: object_usage_linter.
    list("squared", "logistic", "softmax", hb_objective("quantile", probs = c(0.9, 0.1, 0.5, 0.45)))
  )
  by_objective <- lapply(objectives, function(objective) {
    case(fit(x, response_for(objective, d$y), objective = objective)) # nolint: object_usage_linter.
  })
  names(by_objective) <- make.unique(vapply(objectives, histboost:::objective_name, ""))
  class <- cut(d$y, 3, c("low", "mid", "high"))
  offsets <- function(...) matrix(rnorm(nrow(rows) * ...length()), nrow(rows), dimnames = list(NULL, c(...)))
  d$claims <- rpois(500, d$exposure * exp(d$y / 3))
  c(
    by_objective,
    list(
      ranker = case(fit(x, as.integer(class), query = rep(1:25, 20))),
      responses = case(fit(x, cbind(p = d$y, q = d$exposure), vector_leaves = TRUE)),
      ensemble = case(fit(x, class, vector_leaves = TRUE, bags = 3, factor_splits = "held_out")),
      calibrated = case(hb_calibrate(fit(x, d$y > 0, positive = FALSE), x, d$y > 1)),
      long = case(fit(x, d$y, trees = 70)),
      deep = case(histboost(x, d$y, trees = 2, leaves = 300, min_leaf_weight = 0, l2 = 0)),
      constant = case(without_splits(fit(x, d$y, min_gain = 1e9))), # nolint: object_usage_linter.
      exposure = case(fit(claims ~ real + town + offset(log(exposure)), d, objective = "poisson")),
      offset = case(fit(x, d$y, offset = d$exposure), offsets("offset")),
      class_offsets = case(
        fit(x, class, offset = cbind(d$exposure, 0, 1)),
        offsets("offset_low", "offset_mid", "offset_high")
      ),
      derived = case(with_every_derivation(d)),
      linear = case(fit(
        claims ~ real + day + log(exposure) + offset(log(exposure)),
        d,
        objective = "poisson",
        linear = c("real", "day")
      )),
      linear_classes = case(fit(x, class, linear = "count"))
    ),
    forecast_cases(d, fit),
    lapply(serving_terms(), function(term) {
      formula <- stats::reformulate(term, "y", env = list2env(list(k = 2, limits = list(low = -1))))
      case(suppressWarnings(histboost(formula, d, trees = 2, depth = 8, min_leaf_weight = 0, l2 = 0)))
    })
  )
}

# `only_library` marks those that ONNX and SQL refuse.
forecast_cases <- function(d, fit) {
  asking <- function(fit, type, ..., only_library = FALSE) {
    list(fit = fit, asked = list(type = type, ...), only_library = only_library)
  }
  probs <- c(0.9, 0.3)
  normal <- fit(y ~ real + town + offset(exposure), d, objective = "normal", linear = "real")
  negbin <- fit(claims ~ real + town + offset(log(exposure)), d, objective = "negbin")
  poisson <- fit(claims ~ real + town, d, objective = "poisson", validation = 0.3)
  cases <- list(
    normal = list(fit = normal),
    negbin = list(fit = negbin),
    normal_parameters = asking(normal, "parameters"),
    normal_quantiles = asking(normal, "quantile", probs = probs),
    negbin_parameters = asking(negbin, "parameters"),
    negbin_quantiles = asking(negbin, "quantile", probs = probs, only_library = TRUE),
    poisson_parameters = asking(poisson, "parameters"),
    poisson_quantiles = asking(poisson, "quantile", probs = probs, only_library = TRUE),
    gamma_quantiles = asking(
      fit(exposure ~ real + town, d, objective = "gamma", validation = 0.3),
      "quantile",
      probs = probs
    )
  )
  if (!requireNamespace("survival", quietly = TRUE)) {
    return(cases)
  }
  times <- c(1.5, 0, 0.4, 99)
  d$cause <- factor(d$claims %% 3)
  d <- d[!is.na(d$flag) & !is.na(d$size), ]
  cox <- fit(survival::Surv(exposure, claims > 0) ~ real + town + strata(flag, size), d)
  causes <- fit(survival::Surv(exposure / 2, exposure, cause) ~ real + town + strata(size), d)
  aft <- function(name) {
    fit(survival::Surv(exposure, claims > 0) ~ real + town, d, objective = hb_objective("aft", distribution = name))
  }
  c(
    cases,
    list(
      cox_survival = asking(cox, "survival", times = times),
      cox_quantiles = asking(cox, "quantile", probs = probs),
      causes = list(fit = causes),
      causes_survival = asking(causes, "survival", times = times),
      causes_incidence = asking(causes, "incidence", times = times, only_library = TRUE),
      weibull_survival = asking(aft("weibull"), "survival", times = times),
      loglogistic_survival = asking(aft("loglogistic"), "survival", times = times),
      lognormal_survival = asking(aft("lognormal"), "survival", times = times, only_library = TRUE),
      lognormal_quantiles = asking(aft("lognormal"), "quantile", probs = probs)
    )
  )
}

portable_cases <- function(rows) Filter(function(case) !isTRUE(case$only_library), serving_cases(rows))

serving_terms <- function() {
  list(
    arithmetic = c(
      "I(real * k - count / exposure)",
      "I(-real^3)",
      "I(exposure^0.5)",
      "I(count %% 7)",
      "I(count %/% -3)"
    ),
    logarithms = c("log(exposure)", "log1p(abs(real))", "base::log(exposure, 10)", "log(exposure, k + 1)", "exp(real)"),
    undefined = c("log(real)", "sqrt(real)", "I(1 / floor(real))", "sin(real)", "cos(real * pi)", "expm1(real)"),
    rounding = c("round(count / 2)", "ceiling(real)", "trunc(real)", "sign(real)", "log2(exposure)"),
    choices = c("pmax(real, limits$low, -exposure)", "ifelse(flag, real, NA)", "is.na(word)", "I(real > 0 & flag)"),
    logic = c("I(word == 'a' | !flag)", "I(town %in% c('town1', 'town2', NA))", "I(count %in% 1:3)", "I(word != 'b')"),
    scaled = c("scale(real)", "poly(exposure, 3)", "poly(real, 2, raw = TRUE)"),
    cuts = c("cut(real, c(-Inf, 0, 1, 2))", "cut(count, seq(-3, 3), right = FALSE)", "findInterval(real, 0:1)"),
    factors = c("factor(count / 10)", "factor(flag)", "as.character(size)", "ifelse(real > 0, 'up', 'down')"),
    relabelled = c("factor(word, c('a', 'b', 'c'), c('x', 'x', 'y'))", "ordered(real > 1)"),
    dates = c("I(day - start)", "as.numeric(at)", "I(day > '2024-06-01')", "difftime(at, day, units = 'weeks')")
  )
}

# Pilot fits would keep only some, so they are told to keep all.
with_every_derivation <- function(d) {
  keep_all <- function(problem, kinds, split, deadline) {
    groups <- histboost:::candidate_groups(problem, kinds, seq_along(problem$binned$features$name))
    list(predictors = do.call(c, unname(groups)), timed_out = FALSE)
  }
  local_internals(choose_derived = keep_all) # nolint: object_usage_linter.
  kinds <- c("levels", "arithmetic", "projections", "calendar")
  histboost(
    y ~ real + exposure + count + day + at + word + town,
    d,
    trees = 12,
    derive = kinds,
    node_sample = 0.1,
    seed = 1
  )
}

expected_scores <- function(case, rows, asked = case$asked) {
  matrix(suppressWarnings(do.call(predict, c(list(case$fit, rows, offset = case$offset), asked))), nrow(rows))
}

# Plain numbers and text, with the case's offsets.
served_columns <- function(case, rows) {
  plain <- function(column) if (is.factor(column) || is.character(column)) as.character(column) else as.double(column)
  lapply(c(rows, as.data.frame(case$offset)), plain)
}

# Each value must be right, where expect_equal() would average the errors.
expect_scores <- function(found, expected, label) {
  is_close <- found == expected | abs(found - expected) <= 1e-9 * abs(expected) + 1e-12
  expect_identical(dim(found), dim(expected), label = label)
  expect_identical(which(!(is_close %in% TRUE | is.na(found) & is.na(expected))), integer(), label = label)
}

# tools/test puts these programs in one folder.
serving_program <- function(name, variable = "HISTBOOST_SERVING") {
  path <- file.path(Sys.getenv(variable), name)
  skip_if_not(nzchar(Sys.getenv(variable)) && file.exists(path), paste("no", name))
  path
}

run_program <- function(program, ..., input = NULL) {
  errors <- tempfile()
  script <- if (is.null(input)) "" else text_file(input) # nolint: object_usage_linter.
  output <- suppressWarnings(system2(program, shQuote(c(...)), stdout = TRUE, stderr = errors, stdin = script))
  if (!is.null(attr(output, "status"))) {
    stop(basename(program), " failed: ", substr(paste(readLines(errors), collapse = "\n"), 1, 1500))
  }
  output
}
