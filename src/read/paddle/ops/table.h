#pragma once

#include <string_view>
#include <vector>

#include "read/common/table.h"
#include "read/paddle/ops/op_reader.h"
#include "read/paddle/ops/common.h"

namespace netlift::paddle {

struct Entry {
  /// The op's names in either format.
  std::string_view names;
  /// Returns the first result, or no value after giving the results itself.
  Wire (*build)(Call&);
  /// The slots' names, in the order of a JSON program.
  std::string_view operands = "X";
  std::string_view results = "Out";
};

using Entries = std::vector<Entry>;

Entries activation_ops();
Entries arithmetic_ops();
Entries array_ops();
Entries comparison_ops();
Entries control_ops();
Entries convolution_ops();
Entries creation_ops();
Entries detection_ops();
Entries diagonal_ops();
Entries image_ops();
Entries indexing_ops();
Entries linear_algebra_ops();
Entries loss_ops();
Entries normalization_ops();
Entries ordering_ops();
Entries pooling_ops();
Entries product_ops();
Entries recurrent_ops();
Entries reduction_ops();
Entries region_ops();
Entries sampling_ops();
Entries scatter_ops();
Entries segment_ops();
Entries sequence_ops();
Entries shape_ops();
Entries spectrum_ops();

const oplist::Table<Entry>& table();

/// Adds an op's nodes, and returns what it writes. Fails if it cannot be computed.
Call::Results call(const Operation& op, const Scope& scope);

}  // namespace netlift::paddle
