// Reads a handwritten digit.
//
//     classify examples/demo/digits.keras examples/demo/seven.png
#include <netlift/predict.h>

#include <cstdio>

int main(int argc, char** argv) try {
  if (argc != 3) throw netlift::Error("usage: classify MODEL PICTURE");
  const auto model = netlift::Model::load(argv[1]);
  const auto best = netlift::predict(model, argv[2]).top(1).at(0);
  std::printf("digit %s, with probability %.4f\n", best.label.c_str(), best.score);
} catch (const netlift::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
