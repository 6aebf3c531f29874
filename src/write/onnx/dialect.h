#pragma once

#include "write/common/decompositions/decompositions.h"
#include "write/common/node_writer.h"

namespace netlift::onnx_writer {

using writing::Attributes;
using writing::Call;
using writing::is_constant;
using writing::match;
using writing::Table;
using writing::Wires;

/// The opset that is being written.
int opset(const Call& call);

/// True if ONNX Runtime computes the operator on this dtype. The standard allows many more.
bool has_kernel(std::string_view type, DType dtype);

/// Adds a node whose one output is like that of the node being translated.
Wire write(Call& call, std::string type, const Wires& inputs, Attributes attributes = {});

/// Adds a node with these outputs.
Wires write(Call& call, std::string type, const Wires& inputs, Attributes attributes,
            const std::vector<Fact>& outputs);

/// Adds a node that takes `axes` as an attribute before the opset `since`, and then as an input.
Wire write_with_axes(Call& call, std::string type, const Axes& axes, int since,
                     Attributes attributes = {});

/// The node, a Binary, as part of the node before it: as a bias, a scale or an offset. No value if
/// it is none of those.
Wire fused_with_previous(Call& call, BinaryFunction function);

/// The node, a Concat of a layer's two directions, from one bidirectional node. No value otherwise.
Wire bidirectional(Call& call, std::int64_t axis);

void add_elementwise_ops(Table& table);
void add_movement_ops(Table& table);
void add_network_ops(Table& table);
void add_reduction_ops(Table& table);
void add_recurrent_ops(Table& table);
void add_sequence_ops(Table& table);

}  // namespace netlift::onnx_writer
