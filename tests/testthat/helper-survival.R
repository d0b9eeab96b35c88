# Tied times with late entry, two columns of strata, and two causes.
survival_frame <- function(rows = 500) {
  d <- additive_frame(rows) # nolint: object_usage_linter.
  d$site <- sample(c("north", "south, far", "west"), rows, replace = TRUE)
  d$arm <- sample(2, rows, replace = TRUE)
  relapse <- rexp(rows, exp(d$a - 0.5 * d$b + (d$site == "west")))
  death <- rexp(rows, 0.7 * exp(0.8 * d$b))
  end <- rexp(rows, 0.5)
  d$time <- ceiling(40 * pmin(relapse, death, end))
  d$status <- factor(max.col(-cbind(end, relapse, death)), 1:3, c("none", "relapse", "death"))
  d$event <- d$status != "none"
  d$start <- floor(d$time * runif(rows) * rbinom(rows, 1, 0.3 + 0.4 * d$a))
  d
}

# coxph() finds its special terms only by their bare names.
with_survival <- function(formula) {
  `environment<-`(
    formula,
    list2env(mget(c("Surv", "strata", "cluster"), asNamespace("survival")), parent = environment(formula))
  )
}
