# Comparing several systems, pair by pair.

most_changed_queries <- 5

check_systems <- function(systems) {
  if (length(systems) < 2 || !rlang::is_dictionaryish(systems)) {
    abort("A list to compare must have two systems or more, with distinct names.", "argument")
  }
  systems
}

# test(a, b, level) compares two of them, by their names.
compare_systems <- function(names, test, level) {
  pairs <- utils::combn(names, 2)
  tests <- Map(test, pairs[2, ], pairs[1, ], 1 - (1 - level) / ncol(pairs), USE.NAMES = FALSE)
  field <- function(name, k = 1) unlist(lapply(tests, function(one) one[[name]][[k]]))
  comparisons <- data.frame(
    a = pairs[2, ],
    b = pairs[1, ],
    estimate = field("estimate"),
    lower = field("conf.int"),
    upper = field("conf.int", 2),
    p.value = field("p.value"),
    p.adjusted = stats::p.adjust(field("p.value"), "holm"),
    lapply(rlang::set_names(c("wins", "ties", "losses")), field)
  )
  changed <- Map(tests, pairs[2, ], pairs[1, ], f = function(one, a, b) {
    top <- utils::head(one$differences[order(-abs(one$differences$difference)), ], most_changed_queries)
    data.frame(a, b, top[1], value_a = top$a, value_b = top$b, difference = top$difference, row.names = NULL)
  })
  result <- list(
    comparisons = comparisons,
    changed = do.call(rbind, changed),
    tests = tests,
    metric = tests[[1]]$metric,
    conf.level = level
  )
  structure(result, class = "hb_comparisons")
}

#' @export
print.hb_comparisons <- function(x, ...) {
  writeLines(c(
    paste0("Paired randomisation tests of ", x$metric, ", a minus b, with joint ", 100 * x$conf.level, "% intervals"),
    ""
  ))
  print(x$comparisons, digits = 3, row.names = FALSE)
  writeLines(c("", paste("The", names(x$tests[[1]]$parameter), "that changed most:")))
  print(
    utils::head(x$changed[order(-abs(x$changed$difference)), ], most_changed_queries),
    digits = 3,
    row.names = FALSE
  )
  invisible(x)
}
