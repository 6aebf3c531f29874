#pragma once

#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

/// A node's outputs, up to the last one that is wanted. Those that cannot be computed are blocked.
Items translate_node(Call& call);

/// False for a node that only holds a value or hands one on, which inspection leaves out.
bool is_layer(const Call& call, const Items& outputs);

SourceLayer describe_layer(const Call& call, std::shared_ptr<const Origin> origin,
                           const Items& outputs);

}  // namespace netlift::tensorflow
