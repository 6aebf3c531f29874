#pragma once

#include "graph/network.h"
#include "tools/train/mlp.h"

namespace netlift::train {

/// A copy of `frozen` with the trained layers, as they are now, added to its only output as
/// ordinary nodes. The standardising of features and targets becomes nodes too.
Network attach_head(const Network& frozen, const Mlp& mlp);

}  // namespace netlift::train
