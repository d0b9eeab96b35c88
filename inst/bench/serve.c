/* Times the C interfaces of histboost, XGBoost and LightGBM on one thread. serve.R builds and runs it.
 *
 *     serve ROWS_FILE ROWS COLUMNS HISTBOOST_MODEL XGBOOST_MODEL LIGHTGBM_MODEL */
#include <LightGBM/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <xgboost/c_api.h>

#include "histboost.h"

static int32_t columns;
static histboost_scorer* scorer;
static BoosterHandle xgboost, lightgbm;
static FastConfigHandle lightgbm_row;

static void require(int status) {
  if (status != 0) abort();
}

static void score_histboost(const double* values, int32_t rows, double* out) {
  require(histboost_score_dense(scorer, values, rows, columns, out));
}

static void score_xgboost(const double* values, int32_t rows, double* out) {
  char array[200];
  snprintf(array, sizeof(array), "{\"data\":[%zu,true],\"shape\":[%d,%d],\"typestr\":\"<f8\",\"version\":3}",
           (size_t)values, rows, columns);
  const char* options =
      "{\"type\":0,\"iteration_begin\":0,\"iteration_end\":0,\"strict_shape\":false,\"missing\":NaN,\"training\":"
      "false}";
  const bst_ulong* shape;
  bst_ulong dimensions;
  const float* scores;
  require(XGBoosterPredictFromDense(xgboost, array, options, NULL, &shape, &dimensions, &scores));
  out[0] = scores[0];
}

static void score_lightgbm(const double* values, int32_t rows, double* out) {
  int64_t length;
  require(rows == 1 ? LGBM_BoosterPredictForMatSingleRowFast(lightgbm_row, values, &length, out)
                    : LGBM_BoosterPredictForMat(lightgbm, values, C_API_DTYPE_FLOAT64, rows, columns, 1,
                                                C_API_PREDICT_NORMAL, 0, -1, "num_threads=1", &length, out));
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char** argv) {
  require(argc != 7);
  const int32_t rows = atoi(argv[2]);
  columns = atoi(argv[3]);
  double* values = malloc(sizeof(double) * rows * columns);
  double* out = malloc(sizeof(double) * rows);
  require(fread(values, sizeof(double) * columns, rows, fopen(argv[1], "rb")) != (size_t)rows);

  int rounds;
  scorer = histboost_scorer_new(histboost_load(argv[4]), HISTBOOST_RESPONSE);
  require(XGBoosterCreate(NULL, 0, &xgboost) || XGBoosterLoadModel(xgboost, argv[5]) ||
          XGBoosterSetParam(xgboost, "nthread", "1"));
  require(LGBM_BoosterCreateFromModelfile(argv[6], &rounds, &lightgbm) ||
          LGBM_BoosterPredictForMatSingleRowFastInit(lightgbm, C_API_PREDICT_NORMAL, 0, -1, C_API_DTYPE_FLOAT64,
                                                     columns, "num_threads=1", &lightgbm_row));

  void (*const libraries[])(const double*, int32_t, double*) = {score_histboost, score_xgboost, score_lightgbm};
  for (int k = 0; k < 3; ++k) {
    const double start = seconds();
    for (int32_t row = 0; row < rows / 5; ++row) libraries[k](values + (size_t)row * columns, 1, out);
    const double between = seconds();
    libraries[k](values, rows, out);
    printf("%g %g\n", 1e6 * (between - start) / (rows / 5), 1e6 * (seconds() - between) / rows);
  }
  return 0;
}
