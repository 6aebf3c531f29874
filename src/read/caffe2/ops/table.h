#pragma once

#include <string_view>
#include <vector>

#include "read/caffe2/ops/op_reader.h"
#include "read/common/operator_table.h"

namespace netlift::caffe2 {

/// One row of the table of ops.
struct OpEntry {
  std::string_view names;
  /// Returns the first output.
  Wire (*build)(OpReader&);
  /// Whether the op's inputs after the first are weights, which tells them from the model's inputs.
  bool has_weights = false;
};

using OpFamily = std::vector<OpEntry>;

// Each family is defined in the file of its name.
OpFamily convolution_ops();
OpFamily elementwise_ops();
OpFamily fill_ops();
OpFamily normalization_ops();
OpFamily product_ops();
OpFamily shape_ops();

const OperatorTable<OpEntry>& table();

/// Adds an op's nodes, and returns one value or none for each output. Fails if it cannot.
std::vector<Wire> translate_op(const Operation& op, Workspace& workspace);

}  // namespace netlift::caffe2
