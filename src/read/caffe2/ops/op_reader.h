#pragma once

#include <vector>

#include "base/fail.h"
#include "read/caffe2/workspace.h"

namespace netlift::caffe2 {

using Integers = std::vector<std::int64_t>;

/// Gives the function that translates an op its inputs and arguments, and collects its outputs.
class OpReader : public OpAttributes {
 public:
  OpReader(const Operation& op, Workspace& workspace)
      : OpAttributes(op.attributes), op_(op), workspace_(workspace), results_(op.outputs.size()) {}

  const Operation& operation() const { return op_; }
  const std::string& type() const { return op_.type; }
  Workspace& workspace() const { return workspace_; }
  std::size_t input_count() const { return op_.inputs.size(); }
  std::size_t output_count() const { return op_.outputs.size(); }

  Wire input(std::size_t index = 0);
  std::vector<Wire> inputs();
  /// An input that is usually a weight. If there is no init net, a stand-in of this shape is made.
  /// For `fan_in`, see OpRecorder::missing_weight.
  Wire weight(std::size_t index, const Shape& shape, const Dim& fan_in = 0,
              DType dtype = DType::float32);
  /// True if `weight` will make a stand-in.
  bool is_missing_weight(std::size_t index) const;
  /// The number of filters for a stand-in: unknown, or for timing one that suits the next ops.
  Dim assumed_width() const;

  /// Whether `order` is NHWC.
  bool is_channels_last();

  /// Sets an output, if the op lists that many.
  void set_output(std::size_t index, Wire value);

  /// One value or none for each output. Fails if an input or an argument that matters was not read.
  std::vector<Wire> finish() &&;

 private:
  const Operation& op_;
  Workspace& workspace_;
  std::size_t inputs_read_ = 0;
  std::vector<Wire> results_;
};

}  // namespace netlift::caffe2
