# How hard automatic mode tries.

automatic <- list(
  most_rounds = 5000L,
  fallback_rounds = 100L,
  folds = 5L,
  patience = 50L,
  # More rows and a lower rate both delay overfitting, so the final fit gets this many times the equivalent rounds.
  extension = 1.2
)

# * `candidates` is the most settings that are tried. Only an effort that `extends` the model derives predictors, and
#   tries vector leaves and bags.
# * Folds are added until they hold out `held_out_rows`, or fewer with many classes, whose folds cost more.
# * A trial has at most `rounds`, and stops once `patience` rounds have not lowered the loss by `tolerance`.
# * The final learning rate is from `least` to `most` times below the search's, as far as `affordable` rounds allow.
efforts <- utils::read.table(
  header = TRUE,
  text = "
            candidates  extends  held_out_rows  rounds  patience  tolerance  least  most  affordable
    low     1           FALSE    1000           200     10        1e-3       1      3     600
    medium  6           FALSE    4000           500     20        1e-3       2      8     1200
    high    10          TRUE     20000          700     20        3e-4       2      8     2000
  "
)

searching <- list(
  rate = 0.2,
  # A race of fewer rounds than this favours whatever takes the smallest steps, so it is run at half the rate.
  telling_rounds = 50,
  # A ranking metric is noisy for many rounds before it peaks, and an early peak is more often luck than overfitting.
  ranking_patience = 150L,
  least_ranking_rounds = 300L,
  # Rounds that are timed to see how many a ranker can afford.
  timed_rounds = 5L,
  # When time is too short for the search's rate, it is raised so that rate times rounds is this, up to `highest_rate`.
  hurried_path = 10,
  highest_rate = 0.5
)

effort_of <- function(problem) as.list(efforts[problem$effort %||% "medium", ])
