random_side <- function(depth) {
  if (depth == 0 || runif(1) < 0.2) {
    return(sample(c("wt", "hp", "qsec", "log(disp)", "I(wt * hp)", "scale(drat)", "factor(cyl)", "."), 1))
  }
  # An interaction is removed or kept whole, since trees cannot have `a:b` without `a`.
  form <- sample(c("%s + %s", "%s + (%s)", "%s - (%s)", "(%s + %s)", "%s - 1 + %s", "%s - (wt:hp) + %s"), 1)
  sprintf(form, random_side(depth - 1), random_side(depth - 1))
}

test_that("generated formulas give the predictors, response and offset of model.frame()", {
  set.seed(1)
  cars <- mtcars[c("mpg", "wt", "hp", "qsec", "disp", "drat", "cyl")]
  new <- cars[c(5, 18, 30, 2), ]
  fitted <- 0
  for (i in 1:40) {
    side <- sprintf(sample(c("%s", "(%s)^2", "(%s) * hp", "(%s):qsec"), 1), random_side(3))
    # `.` leaves out an offset's columns, unlike in model.frame(), so this one uses the response's.
    text <- paste(sample(c("mpg", "log(mpg)", "scale(mpg)"), 1), "~", side, sample(c("", "+ offset(mpg / 9)"), 1))
    formula <- stats::as.formula(text)
    frame <- stats::model.frame(formula, cars)
    terms <- stats::terms(frame)
    used <- if (length(attr(terms, "factors")) > 0) names(frame)[rowSums(attr(terms, "factors")) > 0]
    # terms() empties an interaction with nothing, where histboost() reads it as a sum.
    if (length(used) == 0) {
      next
    }
    fit <- histboost(formula, cars, trees = 3, seed = 1)
    expect_setequal(fit$features$name, used)
    reference <- histboost(
      frame[fit$features$name],
      stats::model.response(frame),
      offset = stats::model.offset(frame),
      trees = 3,
      seed = 1
    )
    again <- stats::model.frame(terms, new)
    offset <- stats::model.offset(again)
    expect_identical(predict(fit, new), predict(reference, again, offset = offset), label = text)
    expected <- hb_evaluate(reference, again, stats::model.response(again), offset = offset)
    expect_identical(hb_evaluate(fit, new), expected, label = text)
    fitted <- fitted + 1
  }
  expect_gt(fitted, 30)
})

test_that("a removal is refused where model.frame() refuses it", {
  sides <- c(". - date", ". - pi", "(. - wtt)", "(. - wtt)^2", "hp + (wt - t)", "hp * (wt - wtt)", "-wtt + hp")
  for (side in c(sides, ". - (hp + wtt)", ". - hp:wtt", ". - log(wtt)", ". - log(date)")) {
    formula <- stats::reformulate(side, "mpg")
    expect_error(suppressWarnings(stats::model.frame(formula, mtcars)))
    expect_refusal(histboost(formula, mtcars, trees = 1), "The formula removes")
  }
  outside <- 1:32
  expect_identical(histboost(mpg ~ wt + outside - outside - log(hp), mtcars, trees = 1)$features$name, "wt")
})

test_that("the specials of coxph() never become predictors", {
  skip_if_not_installed("survival")
  strata <- survival::strata
  terms <- c("strata(sex)", "survival::strata(sex)", "age:strata(sex)", "cluster(inst)", "tt(age)", "frailty(inst)")
  for (term in c(terms, "survival::pspline(age)", "ridge(age)")) {
    is_row_argument <- term %in% terms[c(1, 2, 4)]
    for (response in c(if (!is_row_argument) "survival::Surv(time, status)", "time")) {
      formula <- stats::as.formula(paste(response, "~ age +", term))
      is_interaction <- term == "age:strata(sex)" && response != "time"
      why <- if (is_interaction) "add their column as a predictor" else "special meaning in `coxph()`"
      expect_refusal(histboost(formula, survival::lung, trees = 1), why)
    }
  }
  cluster <- function(x) x > 60
  expect_identical(histboost(time ~ cluster(age), survival::lung, trees = 1)$features$name, "cluster(age)")
})
