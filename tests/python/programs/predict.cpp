// Prints each element of a model's first output, which is float32.
// usage: predict_in_cpp MODEL DATA [OPTION VALUE]...
#include <netlift/predict.h>

#include <cstdio>

int main(int argc, char** argv) try {
  netlift::PredictOptions options;
  for (int word = 3; word + 1 < argc; word += 2) options.set(argv[word], argv[word + 1]);
  const auto prediction = netlift::predict(netlift::Model::load(argv[1]), argv[2], options);
  for (const float value : prediction.outputs[0].values<float>()) std::printf("%.9g\n", value);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
