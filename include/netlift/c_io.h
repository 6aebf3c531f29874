/* Runs a model on pictures, tables and arrays in files, as `netlift run` does.
 *
 *     netlift_error* error = netlift_predict_file(session, "seven.png", NULL, &prediction);
 *
 * This header belongs to the library netlift::io, and follows the conventions of netlift/c.h.
 */
#pragma once

/* NOLINTBEGIN(modernize-*): this is C. */
#include "netlift/c.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct netlift_predict_options netlift_predict_options;
/* A model's answer. It outlives its session, and belongs to one thread at a time. */
typedef struct netlift_prediction netlift_prediction;

/* A .npy, .npz, JSON, CSV, TSV, PNG or JPEG file, told apart by content, or a folder of pictures.
 */
typedef struct netlift_source {
  /* The input that it feeds. Sources that leave this NULL feed the remaining inputs in order. */
  const char* input;
  /* The file or folder to read. With `data`, it only names the file in messages, and may be NULL.
   */
  const char* path;
  /* The file's content, or NULL to read `path`. */
  const void* data;
  size_t size;
} netlift_source;

typedef struct netlift_class_score {
  int64_t index;
  /* The index in digits if the classes have no names. It lives as long as the prediction. */
  const char* label;
  double score;
} netlift_class_score;

NETLIFT_API netlift_error* netlift_predict_options_new(netlift_predict_options** options);
/* The names are the members of netlift::PredictOptions, and the values are as the command takes
 * them: ("preprocess", "resnet50"), ("scale", "1/255"), ("bgr", "yes"), ("labels", "classes.txt").
 * "columns" and "id_columns" gain an entry at each call. */
NETLIFT_API netlift_error* netlift_predict_options_set(netlift_predict_options* options,
                                                       const char* name, const char* value);
NETLIFT_API void netlift_predict_options_free(netlift_predict_options* options);

/* Reads the sources, prepares them as the model needs, and runs it. `options` may be NULL. Several
 * pictures for a model of one input are scored one after another, as a folder's are. */
NETLIFT_API netlift_error* netlift_predict(netlift_session* session, const netlift_source* sources,
                                           size_t count, const netlift_predict_options* options,
                                           netlift_prediction** prediction);
/* The same for one file or folder. */
NETLIFT_API netlift_error* netlift_predict_file(netlift_session* session, const char* path,
                                                const netlift_predict_options* options,
                                                netlift_prediction** prediction);

/* Whatever the functions below point to lives as long as the prediction. */

/* One tensor for each of the model's outputs. A table's rows, or a folder's pictures, lie along
 * the first axis. */
NETLIFT_API const netlift_tensor* netlift_prediction_outputs(const netlift_prediction* prediction,
                                                             size_t* count);
/* Writes one row's best classes, best first, for the first output that holds classes. At most
 * `capacity` are written, and `count`, which may be NULL, is set to how many. */
NETLIFT_API netlift_error* netlift_prediction_top(netlift_prediction* prediction, int64_t row,
                                                  netlift_class_score* classes, size_t capacity,
                                                  size_t* count);
/* A cell of a table's id columns, or in column 0 a picture's file name. NULL if there is none. */
NETLIFT_API const char* netlift_prediction_id(const netlift_prediction* prediction, size_t row,
                                              size_t column);
/* What was assumed about the data or done to it, to show to your user. NULL after the last note. */
NETLIFT_API const char* netlift_prediction_note(const netlift_prediction* prediction, size_t index);
NETLIFT_API void netlift_prediction_free(netlift_prediction* prediction);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */
