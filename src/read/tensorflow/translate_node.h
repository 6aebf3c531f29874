#pragma once

#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

/// Translates one node, and returns its outputs up to the last that is wanted. An output that
/// cannot be computed comes from an ops::Unsupported.
EdgeValues translate_node(NodeContext& node);

/// Whether `inspect` lists the node. It leaves out those that only hold a value or pass one on.
bool is_layer(const NodeContext& node, const EdgeValues& outputs);

SourceLayer describe_layer(const NodeContext& node, std::shared_ptr<const Origin> origin,
                           const EdgeValues& outputs);

}  // namespace netlift::tensorflow
