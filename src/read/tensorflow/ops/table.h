#pragma once

#include <vector>

#include "read/common/operator_table.h"
#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

using OpBuilder = OperatorBuilder<NodeContext, EdgeValues>;
using Family = std::vector<OperatorEntry<OpBuilder>>;

/// The function that translates this node's op, which may be one of the file's functions. Null if
/// the op is not supported.
const OpBuilder* find_builder(const NodeContext& node);

// Each is defined in the file of its name in this folder.
Family arithmetic_ops();
Family convolution_ops();
Family ctc_ops();
Family diagonal_ops();
Family function_ops();
Family image_ops();
Family linear_algebra_ops();
Family list_ops();
Family gather_ops();
Family slicing_ops();
Family random_ops();
Family normalization_ops();
Family pooling_ops();
Family quantization_ops();
Family recurrent_ops();
Family reduction_ops();
Family scatter_ops();
Family segment_ops();
Family shape_ops();
Family signal_ops();
Family values_ops();
Family special_ops();

/// Translates a node whose op is the name of one of the file's functions.
EdgeValues call_by_name(NodeContext& node);

}  // namespace netlift::tensorflow
