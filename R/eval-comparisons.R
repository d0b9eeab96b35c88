# Comparing several systems, pair by pair.

most_changed_queries <- 5

# test(a, b, level) compares two of them.
compare_systems <- function(systems, test, level) {
  if (length(systems) < 2 || !rlang::is_dictionaryish(systems)) {
    abort("A list to compare must have two systems or more, with distinct names.", "argument")
  }
  pairs <- utils::combn(names(systems), 2)
  tests <- Map(pairs[2, ], pairs[1, ], USE.NAMES = FALSE, f = function(a, b) {
    found <- test(systems[[a]], systems[[b]], 1 - (1 - level) / ncol(pairs))
    replace(found, "data.name", paste(a, "and", b))
  })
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
    data.frame(a, b, query = top$query, value_a = top$a, value_b = top$b, difference = top$difference)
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
  writeLines(c("", "The queries that changed most:"))
  print(
    utils::head(x$changed[order(-abs(x$changed$difference)), ], most_changed_queries),
    digits = 3,
    row.names = FALSE
  )
  invisible(x)
}
