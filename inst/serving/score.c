/* Scores one row with a model file. A column that is not given is missing.
 *
 *     histboost-score model.hbm carat=0.7 cut=Ideal */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "histboost.h"

static void fail(const char* message, const char* detail) {
  fprintf(stderr, "%s%s\n", message, detail);
  exit(1);
}

/* Puts the value of a "name=value" argument in its place in the row. */
static void read_argument(const histboost_model* model, const char* argument, double* row) {
  for (int32_t j = 0; j < histboost_column_count(model); ++j) {
    const size_t length = strlen(histboost_column_name(model, j));
    if (strncmp(argument, histboost_column_name(model, j), length) != 0 || argument[length] != '=') continue;
    const char* text = argument + length + 1;
    if (strcmp(histboost_column_kind(model, j), "label") == 0) {
      row[j] = histboost_label_code(model, j, text);
    } else {
      char* end = NULL;
      row[j] = strtod(text, &end);
      if (end == text || *end != '\0') fail("This is not a number: ", argument);
    }
    return;
  }
  fail("The model has no such column: ", argument);
}

int main(int argc, char** argv) {
  if (argc < 2) fail("usage: histboost-score MODEL [COLUMN=VALUE...]", "");
  histboost_model* model = histboost_load(argv[1]);
  if (model == NULL) fail(histboost_error(), "");
  histboost_scorer* scorer = histboost_scorer_new(model, HISTBOOST_RESPONSE);
  if (scorer == NULL) fail(histboost_error(), "");

  const int32_t columns = histboost_column_count(model);
  const int32_t outputs = histboost_output_count(model, HISTBOOST_RESPONSE);
  double* row = malloc((columns + outputs) * sizeof(double));
  if (row == NULL) fail("There is no memory for a row.", "");
  double* scores = row + columns;
  for (int32_t j = 0; j < columns; ++j) row[j] = NAN;
  for (int k = 2; k < argc; ++k) read_argument(model, argv[k], row);

  if (histboost_score_dense(scorer, row, 1, columns, scores) != 0) fail(histboost_error(), "");
  for (int32_t k = 0; k < outputs; ++k)
    printf("%s\t%.17g\n", histboost_output_name(model, HISTBOOST_RESPONSE, k), scores[k]);

  free(row);
  histboost_scorer_free(scorer);
  histboost_free(model);
  return 0;
}
