# Categorical features of an imported model that has no labels for them, only codes. An extra last level stands for all
# codes that no split uses. Those go the way of any other category that is not in a split's set.

code_labels <- function(highest) c(whole_number(seq_len(highest + 1) - 1), "other")

as_codes <- function(values, labels) {
  other <- length(labels) - 1
  trunc(replace(as.double(values), which(values < 0 | values > other), other))
}
