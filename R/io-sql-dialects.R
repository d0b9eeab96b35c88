# What differs between databases.
#
# * `name(names)` and `text(texts)` quote. `number` is the form of a finite double, and `infinity` and `null` are such.
# * `read`: for each kind of column, the form that gives it as text or as a double.
# * `without_nan` turns NaN into NULL. Databases that have it take it for the largest number.
# * `is_among` tests whether a value is in a list.
# * `barrier` ends a query, and stops its expressions from being copied into each place that uses them.
# * `most_columns` is the most that one query may have, and `ignores_case` is of names.

quoted <- function(texts, mark) paste0(mark, gsub(mark, strrep(mark, 2), texts, fixed = TRUE), mark, recycle0 = TRUE)

sql_dialects <- list(
  duckdb = list(
    name = function(names) quoted(names, "\""),
    text = function(texts) quoted(texts, "'"),
    number = "%s",
    infinity = "CAST('inf' AS DOUBLE)",
    null = "CAST(NULL AS DOUBLE)",
    read = c(label = "CAST(%s AS TEXT)", number = "CAST(%s AS DOUBLE)", date = "epoch(%s) / 86400", time = "epoch(%s)"),
    without_nan = "NULLIF(%s, CAST('nan' AS DOUBLE))",
    # DuckDB would plan a join for each IN.
    is_among = "list_contains([%2$s], %1$s)",
    barrier = "",
    most_columns = Inf,
    ignores_case = TRUE
  ),
  postgres = list(
    name = function(names) quoted(names, "\""),
    # Only in an E'' string does a backslash mean the same under every setting of the server.
    text = function(texts) paste0("E", quoted(gsub("\\", "\\\\", texts, fixed = TRUE), "'"), recycle0 = TRUE),
    number = "%s::float8",
    infinity = "'Infinity'::float8",
    null = "NULL::float8",
    read = c(
      label = "%s::text",
      # A boolean cannot be cast to a double, and the model does not know which columns are booleans.
      number = "(CASE %1$s::text WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE %1$s::text END)::float8",
      date = "EXTRACT(EPOCH FROM %s)::float8 / 86400",
      time = "EXTRACT(EPOCH FROM %s)::float8"
    ),
    without_nan = "NULLIF(%s, 'NaN'::float8)",
    is_among = "%s IN (%s)",
    barrier = " OFFSET 0",
    most_columns = 1664,
    ignores_case = FALSE
  ),
  sqlite = list(
    # In double quotes, the name of a column that is absent would be taken for a string.
    name = function(names) quoted(names, "`"),
    text = function(texts) quoted(texts, "'"),
    number = "%s",
    infinity = "9e999",
    null = "NULL",
    # Any cell may hold text, which CAST would make 0. A date may be ISO text or R's number.
    read = c(
      label = "CAST(%s AS TEXT)",
      number = "CASE WHEN CAST(%1$s AS NUMERIC) = %1$s THEN CAST(%1$s AS REAL) END",
      date = "CASE WHEN CAST(%1$s AS NUMERIC) = %1$s THEN CAST(%1$s AS REAL) ELSE julianday(%1$s) - 2440587.5 END",
      time = paste(
        "CASE WHEN CAST(%1$s AS NUMERIC) = %1$s THEN CAST(%1$s AS REAL)",
        "ELSE round((julianday(%1$s) - 2440587.5) * 86400, 3) END"
      )
    ),
    without_nan = "%s",
    is_among = "%s IN (%s)",
    barrier = " LIMIT -1 OFFSET 0",
    most_columns = 2000,
    ignores_case = TRUE
  )
)

# In each form, x, y and z stand for the inputs, and the capitals for doubles. The guards give R's results where a
# database would stop with an error. PostgreSQL also stops if a result is too small for a double, so exp() ends early.
sql_logarithm <- function(form, of = "{x}") {
  sprintf("CASE WHEN %1$s > 0 THEN %2$s WHEN %1$s = 0 THEN -{INF} END", of, form)
}

sql_exp <- "CASE WHEN {x} > 709.78 THEN {INF} WHEN {x} < -700 THEN 0e0 ELSE exp({x}) END"

sql_forms <- c(
  add = "{x} + {y}",
  subtract = "{x} - {y}",
  multiply = "{x} * {y}",
  divide = "CASE WHEN {y} <> 0 THEN {x} / {y} WHEN {y} = 0 AND {x} <> 0 THEN {x} * {INF} END",
  power = paste(
    "CASE WHEN {x} = 1 OR {y} = 0 THEN 1e0 WHEN {x} = 0 AND {y} < 0 THEN {INF}",
    "WHEN {x} >= 0 OR {y} = floor({y}) THEN power({x}, {y}) END"
  ),
  less = "CASE WHEN {x} < {y} THEN {ONE} WHEN {x} >= {y} THEN 0e0 END",
  equal = "CASE WHEN {x} = {y} THEN {ONE} WHEN {x} <> {y} THEN 0e0 END",
  is_missing = "CASE WHEN {x} IS NULL THEN {ONE} ELSE 0e0 END",
  choose = "CASE WHEN {x} <> 0 THEN {y} WHEN {x} = 0 THEN {z} END",
  abs = "abs({x})",
  floor = "floor({x})",
  sqrt = "CASE WHEN {x} >= 0 THEN sqrt({x}) END",
  exp = sql_exp,
  expm1 = paste(sql_exp, "- 1"),
  log = sql_logarithm("ln({x})"),
  log1p = sql_logarithm("ln(1 + {x})", "1 + {x}"),
  log2 = sql_logarithm("ln({x}) / ln({TWO})"),
  log10 = sql_logarithm("log10({x})"),
  sin = "CASE WHEN abs({x}) < {INF} THEN sin({x}) END",
  cos = "CASE WHEN abs({x}) < {INF} THEN cos({x}) END"
)

# These can make NaN from infinite values.
sql_makes_nan <- c("add", "subtract", "multiply", "divide")

sql_numbers <- function(values, dialect) {
  texts <- sprintf(dialect$number, sub("^([^e]*)$", "\\1e0", sprintf("%.17g", abs(values))))
  texts[is.infinite(values)] <- dialect$infinity
  texts[which(values < 0)] <- paste0("(-", texts[which(values < 0)], ")")
  replace(texts, is.na(values), dialect$null)
}
