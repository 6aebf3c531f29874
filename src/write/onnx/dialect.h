#pragma once

#include "read/onnx/element_types.h"
#include "write/common/decompositions/decompositions.h"
#include "write/common/node_writer.h"

namespace netlift::write::onnx {

using netlift::onnx::element_type_of;

/// The opset that is being written.
int opset(const NodeWriter& node);

/// Fails unless the opset is at least `since`, and says that `feature` needs that one.
void require_opset(const NodeWriter& node, int since, std::string_view feature);

/// True if ONNX Runtime computes the operator on this dtype. The standard allows many more.
bool has_kernel(std::string_view type, DType dtype);

/// Adds an ONNX op whose one output has the dtype and shape of the node's.
Wire write_op(NodeWriter& node, std::string type, const Wires& inputs, Attributes attributes = {});

/// Adds an ONNX op with these outputs. Fails if ONNX Runtime has no kernel for its dtype.
Wires write_op(NodeWriter& node, std::string type, const Wires& inputs, Attributes attributes,
               const std::vector<Fact>& outputs);

/// Adds an op that takes `axes` as an attribute before the opset `since`, and as an input from then
/// on.
Wire write_with_axes(NodeWriter& node, std::string type, const Axes& axes, int since,
                     Attributes attributes = {});

/// Fuses a Binary node into the op before it, as that op's bias, scale or offset. No value if it
/// cannot.
Wire fused_with_previous(NodeWriter& node, BinaryFunction function);

/// Writes a Concat of a recurrent layer's two directions as one bidirectional op. No value if the
/// node is not such a Concat.
Wire bidirectional(NodeWriter& node, std::int64_t axis);

void add_elementwise_ops(TranslationTable& table);
void add_movement_ops(TranslationTable& table);
void add_network_ops(TranslationTable& table);
void add_reduction_ops(TranslationTable& table);
void add_recurrent_ops(TranslationTable& table);
void add_sequence_ops(TranslationTable& table);

}  // namespace netlift::write::onnx
