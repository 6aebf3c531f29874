/* Reads a handwritten digit, in C.
 *
 *     cc classify.c $(pkg-config --cflags --libs netlift-io)
 *     ./a.out demo/digits.keras demo/seven.png
 */
#include <netlift/c_io.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: classify_in_c MODEL PICTURE\n", stderr);
    return 2;
  }
  netlift_model* model = NULL;
  netlift_session* session = NULL;
  netlift_prediction* prediction = NULL;
  netlift_class_score best;

  netlift_error* error = netlift_model_load(argv[1], NULL, &model);
  if (!error) error = netlift_session_new(model, 1, &session);
  if (!error) error = netlift_predict_file(session, argv[2], NULL, &prediction);
  if (!error) error = netlift_prediction_top(prediction, 0, &best, 1, NULL);

  const int status = error ? 2 : 0;
  if (error) {
    fprintf(stderr, "%s\n", netlift_error_message(error));
  } else {
    printf("digit %s, with probability %.4f\n", best.label, best.score);
  }
  netlift_error_free(error);
  netlift_prediction_free(prediction);
  netlift_session_free(session);
  netlift_model_free(model);
  return status;
}
