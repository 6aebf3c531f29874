// Prints docs/supported.md from the readers' tables.

#include <iostream>
#include <utility>

#include "read/caffe2/reader.h"
#include "read/keras/reader.h"
#include "read/onnx/reader.h"
#include "read/paddle/reader.h"
#include "read/tensorflow/reader.h"

namespace {

void print_section(const char* title, const char* note, const std::vector<std::string>& names) {
  constexpr std::size_t line_width = 120;
  std::cout << "\n## " << title << " (" << names.size() << ")\n\n" << note << "\n\n";
  std::string line;
  for (const std::string& name : names) {
    const std::string word = '`' + name + '`';
    if (line.size() + word.size() >= line_width) std::cout << std::exchange(line, "") << '\n';
    line += (line.empty() ? "" : " ") + word;
  }
  std::cout << line << '\n';
}

}  // namespace

int main() {
  using namespace netlift;
  std::cout
      << "# Supported layers and operators\n\n"
         "`make docs` writes this page from the readers' tables. Each format's page says which "
         "settings are refused, and\n`netlift inspect MODEL` lists what blocks one model.\n";
  print_section("Keras layers",
                "See [keras.md](keras.md). `#` is a number of dimensions from 1 to 3.",
                keras::supported_layers());
  print_section("Keras functions on tensors",
                "The classes of `keras.ops`, TensorFlow's Python functions (`tf.`, without `math`, "
                "`nn` or `linalg`) and its graph\nnodes (`op.`).",
                keras::supported_functions());
  print_section(
      "TensorFlow",
      "See [tensorflow.md](tensorflow.md). A stateless random op runs only in a dropout "
      "that is switched off. The ops of\nTensorFlow 1's loops, such as `Enter`, are read too.",
      tensorflow::supported_ops());
  print_section("PaddlePaddle",
                "See [paddle.md](paddle.md). These are the names in either program format.",
                paddle::supported_ops());
  print_section("Caffe2", "See [caffe2.md](caffe2.md).", caffe2::supported_ops());
  print_section("ONNX", "See [onnx.md](onnx.md).", onnx::supported_ops());
}
