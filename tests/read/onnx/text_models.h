#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "eval/evaluate.h"
#include "ops/unsupported.h"
#include "read/onnx/reader.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {

// Parts of a model in protobuf's text encoding.

inline std::string input(std::string_view name, int type, std::string_view dims) {
  return text("input { name: '", name, "' type { tensor_type { elem_type: ", type, " shape { ",
              dims, " } } } } ");
}

inline std::string node(std::string_view type, const std::vector<std::string>& inputs,
                        std::string_view output, std::string_view rest = "") {
  std::string fields = text("node { op_type: '", type, "' output: '", output, "' ");
  for (const std::string& name : inputs) fields += text("input: '", name, "' ");
  return text(fields, rest, " } ");
}

inline std::string weight(std::string_view fields) {
  return text("initializer { name: 'y' ", fields, " } ");
}

class Onnx : public ::testing::Test {
 protected:
  // The graph's output is "y".
  Network read(const std::string& graph, int opset = 18, std::string_view rest = "") const {
    std::filesystem::create_directory(scratch_ / "model");
    const std::string file = scratch_.write(
        "model/model.txt", text("ir_version: 8 opset_import { version: ", opset, " } graph { ",
                                graph, " output { name: 'y' } } ", rest));
    EXPECT_TRUE(onnx::recognizes(file));
    return onnx::read(file, options_);
  }
  Tensor run(const std::string& graph, const std::vector<Tensor>& inputs = {},
             int opset = 18) const {
    return evaluate(read(graph, opset).graph, inputs)[0];
  }
  std::vector<std::string> blockers(const std::string& graph, int opset = 18) const {
    return ops::blockers(read(graph, opset).graph);
  }

  Scratch scratch_;
  LoadOptions options_;
};

}  // namespace netlift::test
