#pragma once

#include <functional>

#include "compose/wire.h"
#include "ops/custom.h"

namespace netlift {

/// The code that the user registered for this type of layer, if any. `settings` gives the layer's
/// settings as JSON, and is called only if there is such code.
std::optional<CustomLayer> find_custom_layer(const LoadOptions& options, const std::string& name,
                                             const std::string& type,
                                             const std::function<std::string()>& settings);

/// Adds a node that runs `code`, and returns at least the `count` outputs that the file names.
/// An absent operand becomes a tensor of no elements.
std::vector<Wire> emit_custom(Graph& graph, const CustomLayer& code,
                              const std::vector<Wire>& operands, std::size_t count);

}  // namespace netlift
