#pragma once

#include "graph/network.h"

namespace netlift {

/// The network after the portable rewrites, with each of the graph's nodes listed as a layer.
Network simplified(const Network& network);

}  // namespace netlift
