# The dump that the ranking plugins of Elasticsearch and OpenSearch read.

# The plugins refuse any other key, and need "yes" to be the first child.
dump_json <- function(fit, nodes) {
  features <- fit$features
  if (fit$response$outputs > 1) {
    abort(
      c(
        "A dump gives one score, and the model has {fit$response$outputs} outputs.",
        i = "Use {.code format = \"model\"}."
      ),
      "export"
    )
  }
  factors <- features$name[unique(nodes$feature[nodes$by_set]) + 1]
  if (length(factors) > 0) {
    abort(
      c(
        "A dump has no place for the model's splits on the {cli::qty(factors)}factor{?s} {.field {factors}}.",
        i = "Refit with indicator columns or an ordered factor, or use {.code format = \"model\"}."
      ),
      "export"
    )
  }
  used <- unique(nodes$feature[nodes$feature >= 0])
  names <- vapply(if (features$named) features$name[used + 1] else sprintf("f%d", used), to_json, "")
  text <- sprintf('{"nodeid":%d,"leaf":%s}', nodes$id, single_texts(nodes$value))
  for (splits in splits_upwards(nodes)) {
    yes <- nodes$left_id[splits]
    text[splits] <- sprintf(
      '{"nodeid":%d,"depth":%d,"split":%s,"split_condition":%s,"yes":%d,"no":%d,"missing":%d,"children":[%s,%s]}',
      nodes$id[splits],
      nodes$depth[splits],
      names[match(nodes$feature[splits], used)],
      single_texts(nodes$threshold[splits]),
      yes,
      yes + 1L,
      yes + !nodes$missing_left[splits],
      text[nodes$left[splits]],
      text[nodes$left[splits] + 1]
    )
  }
  paste0("[\n", paste(text[nodes$depth == 0], collapse = ",\n"), "\n]")
}

check_least_score <- function(value, format) {
  if (format != "dump") {
    abort(
      c("{.arg least_score} is only for a dump.", i = "Add {.code format = \"dump\"}, or leave it out."),
      "argument"
    )
  }
  check_number(value, "least_score", "a finite number", is.finite)
}

# Every tree's lowest leaf becomes 0, and the baseline takes the rest. Rounding then cannot take a sum below the
# baseline.
with_least_score <- function(forest, least_score) {
  tree <- findInterval(seq_along(forest$feature) - 1, forest$root)
  is_leaf <- forest$feature < 0
  lowest <- as.vector(tapply(forest$value[is_leaf], tree[is_leaf], min))
  least <- max(forest$baseline + sum(lowest), least_score)
  forest$value <- forest$value - lowest[tree]
  forest$baseline[] <- if (as_single(least) < least_score) next_single(as_single(least)) else least
  forest
}

warn_of_plugins <- function(fit) {
  forest <- fit$forest
  missing_left <- forest$missing_left != 0
  named <- function(differs) fit$features$name[sort(unique(forest$feature[differs & forest$feature >= 0])) + 1]
  not_right <- named(missing_left)
  not_zero <- named(missing_left != (0 < forest$threshold))
  if (length(not_right) + length(not_zero) > 0) {
    warn(
      c(
        "A search engine may not score a document that lacks a feature as the model does.",
        x = if (length(not_right) > 0) {
          "OpenSearch LTR 3.2 to 3.7 sends it right, which differs for {.field {not_right}}."
        },
        x = if (length(not_zero) > 0) "A plugin that reads it as 0 differs for {.field {not_zero}}.",
        i = "Make these features give every document a value."
      ),
      "plugin_missing"
    )
  }
}
