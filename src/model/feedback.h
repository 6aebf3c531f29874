#pragma once

#include <map>
#include <string>

#include "graph/network.h"

namespace netlift {

/// The network in which each of these inputs is a state, whose next value is the output that it is
/// mapped to. See Model::with_feedback.
Network with_feedback(const Network& network, const std::map<std::string, std::string>& feedback);

}  // namespace netlift
