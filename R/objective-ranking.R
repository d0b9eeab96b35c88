#' @include objective-regression.R
NULL

# Objectives that order the rows of each query.

like_ranking <- utils::modifyList(
  like_regression,
  list(
    title = function(response) "ranking",
    takes = "number",
    several_outputs = FALSE,
    predicts = "score",
    scale_names = c(link = "score", response = "score"),
    metrics = function(response) ranking_metrics(),
    calibrations = function(response) NULL,
    ranks = TRUE,
    position_as = "offset"
  )
)

top_option <- new_option(32, counts_or_inf())

gain_option <- new_option("exponential", checked_by(function(value, name) check_gain(value, allow_function = FALSE)))

write_pair_parameters <- function(options, parameters, response) {
  list(lambda_rank_param = list(num_pairsample = 1, fix_list_weight = 0))
}

define_family(
  "lambdarank",
  like = like_ranking,
  options = list(metric = new_option("ndcg", one_of(c("ndcg", "map"))), top = top_option, gain = gain_option),
  lightgbm = lightgbm_equivalent("lambdarank"),
  xgboost = xgboost_equivalent(
    c("rank:ndcg", "rank:map"),
    read = function(name, stored) if (name == "rank:map") list(metric = "map") else list(),
    write = write_pair_parameters
  )
)

define_family(
  "pairwise",
  like = like_ranking,
  options = list(top = top_option),
  xgboost = xgboost_equivalent("rank:pairwise", write = write_pair_parameters)
)

define_family(
  "xendcg",
  like = like_ranking,
  options = list(gain = gain_option),
  # An offset would not change the target distribution, so each click is weighted by the inverse of its position's bias.
  position_as = "gain",
  lightgbm = lightgbm_equivalent("rank_xendcg"),
  xgboost = xgboost_stand_in("lambdarank")
)

define_family(
  "yetirank",
  like = like_ranking,
  options = list(
    samples = new_option(10, checked_by(function(value, name) as.double(check_count(value, name, to = 1000L)))),
    decay = new_option(0.85, fractions())
  ),
  xgboost = xgboost_stand_in("lambdarank")
)
