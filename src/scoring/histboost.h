/* Scores rows with a model file from hb_save(), without R. The results are the same bits as predict()'s.
 *
 * A model never changes, so any number of threads can share it. Each thread needs a scorer of its own, which holds its
 * working memory: scoring one row allocates nothing. No function throws. All text is UTF-8, and a returned string lasts
 * as long as the model or scorer that it came from. */
#ifndef HISTBOOST_H
#define HISTBOOST_H

#include <stddef.h>
#include <stdint.h>

#if defined(HISTBOOST_EXPORTS) && defined(_WIN32)
#define HISTBOOST_API __declspec(dllexport)
#elif defined(HISTBOOST_EXPORTS)
#define HISTBOOST_API __attribute__((visibility("default")))
#else
#define HISTBOOST_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct histboost_model histboost_model;
typedef struct histboost_scorer histboost_scorer;

/* The scales, as the `type` of predict(). The median time is the quantile at 0.5. */
enum {
  HISTBOOST_RESPONSE = 0,
  HISTBOOST_LINK = 1,
  HISTBOOST_PARAMETERS = 2,
  HISTBOOST_QUANTILE = 3,
  HISTBOOST_SURVIVAL = 4,
  HISTBOOST_INCIDENCE = 5
};

/* Why the calling thread's last failed call failed. It lasts until that thread's next failure. */
HISTBOOST_API const char* histboost_error(void);

/* Both give NULL if they fail. The bytes are not kept. */
HISTBOOST_API histboost_model* histboost_load(const char* path);
HISTBOOST_API histboost_model* histboost_load_bytes(const void* bytes, size_t size);
HISTBOOST_API void histboost_free(histboost_model* model);

/* The columns that a row has: the data's own, before any formula term, and then any offsets and strata. Indices count
 * from 0, and one that is out of range gives NULL or 0. */
HISTBOOST_API int32_t histboost_column_count(const histboost_model* model);
HISTBOOST_API const char* histboost_column_name(const histboost_model* model, int32_t column);

/* "number" (0 or 1 for a logical), "label", "date" (days since 1970) or "time" (seconds since 1970, in UTC). */
HISTBOOST_API const char* histboost_column_kind(const histboost_model* model, int32_t column);

/* The unit that a number must be in, such as "mins" or "km / h", or "" if it had none. */
HISTBOOST_API const char* histboost_column_unit(const histboost_model* model, int32_t column);

/* The labels that the model knows in a column. A label's code is its index. */
HISTBOOST_API int32_t histboost_label_count(const histboost_model* model, int32_t column);
HISTBOOST_API const char* histboost_label(const histboost_model* model, int32_t column, int32_t code);

/* NaN for NULL, and -1 for a label that the model does not know. The trees treat both as missing. */
HISTBOOST_API double histboost_label_code(const histboost_model* model, int32_t column, const char* label);

/* The values that each row gets on one of the first three scales, such as one for each class. For two classes, the name
 * is the positive one. With competing risks, the link's names are the causes. */
HISTBOOST_API int32_t histboost_output_count(const histboost_model* model, int scale);
HISTBOOST_API const char* histboost_output_name(const histboost_model* model, int scale, int32_t output);

/* Gives NULL if it fails. The model must outlive the scorer. */
HISTBOOST_API histboost_scorer* histboost_scorer_new(const histboost_model* model, int scale);
HISTBOOST_API void histboost_scorer_free(histboost_scorer* scorer);

/* The same for the last three scales, at `count` probabilities or times. Incidence has all the times of the first
 * cause, and then those of the next. A row whose stratum the model does not know gets NaN. */
HISTBOOST_API histboost_scorer* histboost_scorer_new_at(const histboost_model* model, int scale, const double* at,
                                                        int32_t count);

/* The number of outputs that it writes for each row. */
HISTBOOST_API int64_t histboost_scorer_outputs(const histboost_scorer* scorer);

/* These write each row's outputs to `out`, row after row, and give 0, or -1 if they fail. NaN is a missing value.
 * `columns` must be the model's number of them.
 *
 * Dense: `values` is row after row, with codes for labels. */
HISTBOOST_API int histboost_score_dense(histboost_scorer* scorer, const double* values, int64_t rows, int32_t columns,
                                        double* out);

/* Labelled: both arrays are row after row, with a place for every column. A column of labels is read from `labels`,
 * where NULL is missing, and any other from `values`. */
HISTBOOST_API int histboost_score_labelled(histboost_scorer* scorer, const double* values, const char* const* labels,
                                           int64_t rows, int32_t columns, double* out);

/* Sparse: row r has the entries from starts[r] to before starts[r + 1], each with a column's index and a value. A
 * column without an entry is 0, or missing for a model that was read from XGBoost. */
HISTBOOST_API int histboost_score_sparse(histboost_scorer* scorer, const int64_t* starts, const int32_t* indices,
                                         const double* values, int64_t rows, double* out);

#ifdef __cplusplus
}
#endif

#endif
