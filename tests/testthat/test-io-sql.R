# The statements that make a table of these columns, in the types that a user of the database would give them.
table_statements <- function(table, columns, dialect) {
  text <- function(values, mark = "'") paste0(mark, gsub(mark, strrep(mark, 2), values, fixed = TRUE), mark)
  typed <- function(type, cells, column) {
    list(type = type, cells = replace(cells, is.na(column) & !cells %in% "'NaN'", "NULL"))
  }
  parts <- lapply(c(list(id = seq_along(columns[[1]])), columns), function(column) {
    if (is.factor(column) || is.character(column)) {
      typed("TEXT", text(column), column)
    } else if (is.logical(column) || is.integer(column)) {
      typed(if (is.logical(column)) "BOOLEAN" else "INTEGER", as.character(column), column)
    } else if (inherits(column, "Date")) {
      typed("DATE", text(format(column)), column)
    } else if (inherits(column, "POSIXt")) {
      typed("TIMESTAMP", text(format(column, "%F %H:%M:%OS2", "UTC")), column)
    } else {
      cells <- sprintf("%.17g", column)
      typed("DOUBLE PRECISION", text(if (dialect == "sqlite") sub("Inf", "9e999", cells) else cells), column)
    }
  })
  rows <- do.call(paste, c(lapply(unname(parts), `[[`, "cells"), sep = ", "))
  c(
    sprintf("CREATE TABLE %s (%s);", table, toString(paste(text(names(parts), "\""), lapply(parts, `[[`, "type")))),
    sprintf("INSERT INTO %s VALUES %s;", table, paste0("(", rows, ")", collapse = ", "))
  )
}

# A server of its own, which listens only on a socket in its folder. PostgreSQL does not run as root.
run_in_postgres <- function(statements) {
  program <- function(name) serving_program(name, "HISTBOOST_POSTGRES") # nolint: object_usage_linter.
  folder <- tempfile("histboost", dirname(tempdir()))
  as_owner <- c(if (Sys.info()[["effective_user"]] == "root") c("setpriv", "--reuid=nobody"), "env", "--chdir=/")
  run <- function(name, ...) run_program(as_owner[[1]], as_owner[-1], program(name), ...) # nolint: object_usage_linter.
  run("initdb", "--no-sync", "--auth=trust", "--username=tester", "--encoding=UTF8", "--no-locale", folder)
  on.exit(unlink(folder, recursive = TRUE))
  options <- paste("-c listen_addresses= -c jit=off -k", folder)
  run("pg_ctl", "start", "--wait", "-D", folder, "-l", file.path(folder, "log"), "-o", options)
  on.exit(run("pg_ctl", "stop", "-D", folder, "--mode=immediate"), add = TRUE, after = FALSE)
  run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", folder, "-U", "tester", "postgres", input = statements)
}

# nolint start: object_usage_linter.
databases <- list(
  duckdb = function(statements) {
    run_program(serving_program("duckdb"), "-bail", "-list", "-noheader", input = statements)
  },
  postgres = run_in_postgres,
  sqlite = function(statements) run_program(serving_program("sqlite3"), "-bail", input = statements)
)

expect_same_in <- function(dialect, cases, rows) {
  statements <- Map(cases, paste0("t", seq_along(cases)), f = function(case, table) {
    shown <- sprintf(
      "SELECT id, %s FROM %s ORDER BY id;",
      do.call(hb_sql, c(list(case$fit, dialect), case$asked)),
      table
    )
    c(table_statements(table, c(rows, as.data.frame(case$offset)), dialect), shown)
  })
  printed <- suppressWarnings(as.double(sub(".*[|]", "", databases[[dialect]](unlist(statements)))))
  for (name in names(cases)) {
    expected <- expected_scores(cases[[name]], rows)
    expect_scores(matrix(printed[seq_along(expected)], nrow(rows)), expected, name)
    printed <- printed[-seq_along(expected)]
  }
}
# nolint end

set.seed(1)
rows <- serving_rows(60)
cases <- portable_cases(rows)

for (dialect in names(databases)) {
  test_that(paste(dialect, "gives predict()'s results"), {
    expect_same_in(dialect, cases, rows)
  })

  test_that(paste(dialect, "takes 1,000 trees, and any names and labels"), {
    set.seed(2)
    awkward <- c("a \"b\"", "it's", "`c`", "x; DROP TABLE t1; --", "back\\", "%s {x}", "caf\u00e9\n", "HB1", "select")
    x <- list2DF(lapply(rlang::set_names(awkward), function(name) sample(c(awkward, "", "NULL", NA), 300, TRUE)))
    x$`%s {y}` <- runif(300)
    y <- rnorm(300)
    chain <- histboost(x[10], 1.2^rank(x[[10]]), trees = 1, leaves = 200, min_leaf_weight = 0, l2 = 0)
    many <- histboost(x, y, trees = 1000, depth = 3, learning_rate = 0.02, node_sample = 0.3)
    expect_same_in(dialect, list(many = list(fit = many), chain = list(fit = chain)), x[1:40, ])
  })
}

test_that("several outputs give a named vector, and names that a database confuses are refused", {
  expect_named(hb_sql(cases$ensemble$fit), c("low", "mid", "high"))
  expect_named(hb_sql(cases$squared$fit), NULL)
  fit <- histboost(data.frame(a = 1:9, A = 9:1), 1:9 + 0.5, trees = 1)
  expect_refusal(hb_sql(fit, "sqlite"), "apart")
  expect_match(hb_sql(fit, "postgres"), "\"a\"")
  expect_refusal(hb_sql(fit, "oracle"), "`dialect`")
})
