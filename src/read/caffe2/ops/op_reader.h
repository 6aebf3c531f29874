#pragma once

#include <vector>

#include "base/fail.h"
#include "read/caffe2/workspace.h"
#include "compose/layers.h"

namespace netlift::caffe2 {

using oplist::Integers;

/// One op as its function sees it.
class Call : public oplist::Attributes {
 public:
  Call(const Operation& op, Workspace& workspace)
      : Attributes(op.attributes), op_(op), workspace_(workspace), results_(op.outputs.size()) {}

  const Operation& operation() const { return op_; }
  const std::string& type() const { return op_.type; }
  Workspace& workspace() const { return workspace_; }
  std::size_t input_count() const { return op_.inputs.size(); }
  std::size_t output_count() const { return op_.outputs.size(); }

  Wire input(std::size_t index = 0);
  std::vector<Wire> inputs();
  /// An input that is usually a weight. If there is no init net, a stand-in of this shape is made:
  /// random for timing, with sums over `fan_in` inputs that keep their size.
  Wire weight(std::size_t index, const Shape& shape, const Dim& fan_in = 0,
              DType dtype = DType::float32);
  /// True if `weight` will make a stand-in.
  bool lacks(std::size_t index) const;
  /// The number of filters for a stand-in: unknown, or for timing one that suits the next ops.
  Dim assumed_width() const;

  /// Whether `order` is NHWC.
  bool is_channels_last();

  /// Sets an output after the first, if the op has it.
  void give(std::size_t index, Wire value);

  /// One value or none for each output. Fails if an input or an argument that matters was not read.
  std::vector<Wire> finish() &&;

 private:
  const Operation& op_;
  Workspace& workspace_;
  std::size_t inputs_read_ = 0;
  std::vector<Wire> results_;
};

}  // namespace netlift::caffe2
