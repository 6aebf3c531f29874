/* netlift for C, and for any language that can call C.
 *
 * A function that can fail returns NULL on success and else an error, which the caller frees. A
 * failed function sets the handle that it would have made to NULL. Every `free` accepts NULL.
 *
 * Any number of threads may use one model. A session belongs to one thread at a time.
 */
#pragma once

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stddef.h>
#include <stdint.h>

#include "netlift/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct netlift_error netlift_error;
typedef struct netlift_options netlift_options;
typedef struct netlift_model netlift_model;
typedef struct netlift_session netlift_session;

/* Element types. A bool takes one byte, which is 0 or 1. */
enum {
  NETLIFT_FLOAT32 = 1,
  NETLIFT_FLOAT16 = 2,
  NETLIFT_BFLOAT16 = 3,
  NETLIFT_FLOAT64 = 4,
  NETLIFT_COMPLEX64 = 5,
  NETLIFT_INT8 = 6,
  NETLIFT_INT16 = 7,
  NETLIFT_INT32 = 8,
  NETLIFT_INT64 = 9,
  NETLIFT_UINT8 = 10,
  NETLIFT_UINT16 = 11,
  NETLIFT_UINT32 = 12,
  NETLIFT_UINT64 = 13,
  NETLIFT_BOOL = 14
};

/* What went wrong, as netlift_error_kind gives it. */
enum {
  NETLIFT_OK = 0,
  /* The file is damaged, contradicts itself, lacks a part, or is no model. */
  NETLIFT_ERROR_BAD_MODEL = 1,
  /* The model is sound, but netlift cannot give its framework's answer for it. */
  NETLIFT_ERROR_UNSUPPORTED = 2,
  /* The caller's data, option or argument does not suit the model or the call. */
  NETLIFT_ERROR_BAD_INPUT = 3,
  /* The work is past one of the limits, or memory ran out. */
  NETLIFT_ERROR_LIMIT = 4,
  /* A file could not be found, read or written. */
  NETLIFT_ERROR_IO = 5,
  /* A fault in netlift itself. */
  NETLIFT_ERROR_INTERNAL = 6
};

/* A dense array in row-major order. It owns neither its shape nor its data. */
typedef struct netlift_tensor {
  /* Tensors are matched by position, so the caller may leave this NULL. If not, it is checked. */
  const char* name;
  int32_t dtype;
  int32_t rank;
  const int64_t* shape;
  void* data;
} netlift_tensor;

/* A file in memory. Its name is relative, such as "variables/variables.index". */
typedef struct netlift_file {
  const char* name;
  const void* data;
  size_t size;
} netlift_file;

/* "major.minor.patch" */
NETLIFT_API const char* netlift_version(void);

/* The cause, in the file's own terms. It lives as long as the error. */
NETLIFT_API const char* netlift_error_message(const netlift_error* error);
/* One of the NETLIFT_ERROR_ constants, or NETLIFT_OK for NULL. */
NETLIFT_API int32_t netlift_error_kind(const netlift_error* error);
NETLIFT_API void netlift_error_free(netlift_error* error);

/* Options for loading; docs/commands.md describes each. A setter copies its arguments. */
NETLIFT_API netlift_error* netlift_options_new(netlift_options** options);
NETLIFT_API netlift_error* netlift_options_set_weights(netlift_options* options, const char* path);
NETLIFT_API netlift_error* netlift_options_set_signature(netlift_options* options, const char* key);
/* Such as "3.15" and "theano", for a Keras file that does not record them. */
NETLIFT_API netlift_error* netlift_options_set_keras_version(netlift_options* options,
                                                             const char* version);
NETLIFT_API netlift_error* netlift_options_set_keras_backend(netlift_options* options,
                                                             const char* backend);
/* "fp32" or "fp16" */
NETLIFT_API netlift_error* netlift_options_set_precision(netlift_options* options,
                                                         const char* precision);
/* The names are those of netlift::Limits, such as "memory". */
NETLIFT_API netlift_error* netlift_options_set_limit(netlift_options* options, const char* name,
                                                     int64_t value);
/* A NULL name stands for the only input, and a size of -1 stays free. */
NETLIFT_API netlift_error* netlift_options_set_shape(netlift_options* options, const char* name,
                                                     const int64_t* shape, int32_t rank);
NETLIFT_API netlift_error* netlift_options_add_output(netlift_options* options, const char* name);
NETLIFT_API netlift_error* netlift_options_replace(netlift_options* options, const char* layer,
                                                   const char* expression);
NETLIFT_API void netlift_options_free(netlift_options* options);

/* Reads a file or a folder. `options` may be NULL. */
NETLIFT_API netlift_error* netlift_model_load(const char* path, const netlift_options* options,
                                              netlift_model** model);
/* Reads files in memory, which are not needed afterwards. `name` is the file or folder to open,
 * and may be NULL where the files leave no doubt. The options' weights are a name among them. */
NETLIFT_API netlift_error* netlift_model_from_files(const netlift_file* files, size_t count,
                                                    const char* name,
                                                    const netlift_options* options,
                                                    netlift_model** model);
/* Makes a stateful model whose sessions give each of `inputs` the value that the matching one of
 * `outputs` had in the last run. A `*` in both names stands for the same text. The new model has
 * neither those inputs nor those outputs, and is freed on its own. */
NETLIFT_API netlift_error* netlift_model_with_feedback(const netlift_model* model,
                                                       const char* const* inputs,
                                                       const char* const* outputs, size_t count,
                                                       netlift_model** stateful);
/* The model's sessions stay valid. */
NETLIFT_API void netlift_model_free(netlift_model* model);

/* The model's inputs and outputs, in order and without data. A free size is -1, as is an unknown
 * rank. These lists live as long as the model. */
NETLIFT_API const netlift_tensor* netlift_model_inputs(const netlift_model* model, size_t* count);
NETLIFT_API const netlift_tensor* netlift_model_outputs(const netlift_model* model, size_t* count);
/* What `netlift inspect --json` prints. It lives as long as the model. */
NETLIFT_API netlift_error* netlift_model_json(const netlift_model* model, const char** json);

/* 0 threads stands for the cores that the process may use. */
NETLIFT_API netlift_error* netlift_session_new(const netlift_model* model, int32_t threads,
                                               netlift_session** session);
/* Reads the inputs, and points `outputs` at one tensor for each of the model's outputs. Those are
 * the session's, and are valid until its next run ends, so they may be that run's inputs.
 * Named tensors after the model's inputs replace the default values of an ONNX model's inputs. */
NETLIFT_API netlift_error* netlift_session_run(netlift_session* session,
                                               const netlift_tensor* inputs, size_t input_count,
                                               const netlift_tensor** outputs);
/* Writes into the caller's outputs, which have exactly the results' dtypes and shapes. */
NETLIFT_API netlift_error* netlift_session_run_into(netlift_session* session,
                                                    const netlift_tensor* inputs,
                                                    size_t input_count,
                                                    const netlift_tensor* outputs,
                                                    size_t output_count);
/* A stateful model starts each run where the last one ended. This returns it to the beginning. */
NETLIFT_API netlift_error* netlift_session_reset(netlift_session* session);
/* Seeds the model's random operators, so that the runs from here on can be repeated. */
NETLIFT_API netlift_error* netlift_session_reseed(netlift_session* session, uint64_t seed);
NETLIFT_API void netlift_session_free(netlift_session* session);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */
