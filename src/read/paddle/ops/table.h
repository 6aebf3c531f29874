#pragma once

#include <string_view>
#include <vector>

#include "read/common/operator_table.h"
#include "read/paddle/ops/common.h"
#include "read/paddle/ops/op_reader.h"

namespace netlift::paddle {

/// One row of the table of ops.
struct OpEntry {
  /// The op's names in either format.
  std::string_view names;
  /// Returns the op's first result, or no value if it has set all the results itself.
  Wire (*build)(OpReader&);
  /// The names of the operand and result slots, in the order in which a JSON program lists them.
  std::string_view operands = "X";
  std::string_view results = "Out";
};

using OpFamily = std::vector<OpEntry>;

// Each family is defined in the file of its name.
OpFamily activation_ops();
OpFamily arithmetic_ops();
OpFamily array_ops();
OpFamily comparison_ops();
OpFamily control_ops();
OpFamily convolution_ops();
OpFamily creation_ops();
OpFamily detection_ops();
OpFamily diagonal_ops();
OpFamily image_ops();
OpFamily indexing_ops();
OpFamily linear_algebra_ops();
OpFamily loss_ops();
OpFamily normalization_ops();
OpFamily ordering_ops();
OpFamily pooling_ops();
OpFamily product_ops();
OpFamily random_ops();
OpFamily recurrent_ops();
OpFamily reduction_ops();
OpFamily region_ops();
OpFamily sampling_ops();
OpFamily scatter_ops();
OpFamily segment_ops();
OpFamily sequence_ops();
OpFamily shape_ops();
OpFamily spectrum_ops();

const OperatorTable<OpEntry>& table();

/// Adds an op's nodes, and returns what it writes. Fails if it cannot be computed.
OpReader::Results translate_op(const Operation& op, const Scope& scope);

}  // namespace netlift::paddle
