/* Prints each element of a model's first output, which is float32.
 * usage: predict_in_c MODEL DATA [OPTION VALUE]...
 */
#include <netlift/c_io.h>
#include <stdio.h>
#include <stdlib.h>

static void check(netlift_error* error) {
  if (error == NULL) return;
  fputs(netlift_error_message(error), stderr);
  exit(2);
}

int main(int argc, char** argv) {
  netlift_model* model = NULL;
  netlift_session* session = NULL;
  netlift_predict_options* options = NULL;
  netlift_prediction* prediction = NULL;
  check(netlift_model_load(argv[1], NULL, &model));
  check(netlift_session_new(model, 0, &session));
  check(netlift_predict_options_new(&options));
  for (int word = 3; word + 1 < argc; word += 2) {
    check(netlift_predict_options_set(options, argv[word], argv[word + 1]));
  }
  check(netlift_predict_file(session, argv[2], options, &prediction));

  const netlift_tensor* output = netlift_prediction_outputs(prediction, NULL);
  int64_t size = 1;
  for (int32_t axis = 0; axis < output->rank; ++axis) size *= output->shape[axis];
  for (int64_t index = 0; index < size; ++index) printf("%.9g\n", ((float*)output->data)[index]);

  netlift_prediction_free(prediction);
  netlift_predict_options_free(options);
  netlift_session_free(session);
  netlift_model_free(model);
  return 0;
}
