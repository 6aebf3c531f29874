#pragma once

#include <string_view>
#include <vector>

#include "read/caffe2/ops/op_reader.h"
#include "read/common/table.h"

namespace netlift::caffe2 {

struct Entry {
  std::string_view names;
  /// Returns the first output.
  Wire (*build)(Call&);
  /// Its inputs after the first are weights.
  bool has_weights = false;
};

using Entries = std::vector<Entry>;

Entries convolution_ops();
Entries elementwise_ops();
Entries fill_ops();
Entries normalization_ops();
Entries product_ops();
Entries shape_ops();

const oplist::Table<Entry>& table();

/// Adds an op's nodes, and returns one value or none for each output. Fails if it cannot.
std::vector<Wire> call(const Operation& op, Workspace& workspace);

}  // namespace netlift::caffe2
