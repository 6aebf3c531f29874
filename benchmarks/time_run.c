/* Prints the mean seconds of a run through the C API, on one thread.
 * usage: time_run MODEL SECONDS    The model has one float32 input. A free size is taken to be 1.
 */
#include <netlift/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { most_axes = 8 };

static void check(netlift_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", netlift_error_message(error));
  exit(EXIT_FAILURE);
}

static double now(void) {
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double seconds_for(netlift_session* session, const netlift_tensor* input, long runs) {
  const netlift_tensor* outputs = NULL;
  const double start = now();
  for (long run = 0; run < runs; ++run) check(netlift_session_run(session, input, 1, &outputs));
  return now() - start;
}

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  netlift_model* model = NULL;
  netlift_session* session = NULL;
  check(netlift_model_load(argv[1], NULL, &model));
  check(netlift_session_new(model, 1, &session));

  size_t input_count = 0;
  netlift_tensor input = *netlift_model_inputs(model, &input_count);
  if (input.dtype != NETLIFT_FLOAT32 || input.rank > most_axes) return EXIT_FAILURE;
  int64_t shape[most_axes];
  size_t size = 1;
  for (int axis = 0; axis < input.rank; ++axis) {
    shape[axis] = input.shape[axis] < 0 ? 1 : input.shape[axis];
    size *= (size_t)shape[axis];
  }
  float* values = malloc(size * sizeof(float));
  if (values == NULL) return EXIT_FAILURE;
  for (size_t index = 0; index < size; ++index) values[index] = 0.5F;
  input.shape = shape;
  input.data = values;

  /* The first run packs the weights. The shorter batches after it warm the caches. */
  seconds_for(session, &input, 1);
  long runs = 1;
  double seconds = 0;
  while ((seconds = seconds_for(session, &input, runs)) < strtod(argv[2], NULL)) runs *= 2;
  printf("%g\n", seconds / (double)runs);

  free(values);
  netlift_session_free(session);
  netlift_model_free(model);
  return EXIT_SUCCESS;
}
