#pragma once

#include "read/tensorflow/file/definitions.h"

// TensorFlow 1 spells control flow in dataflow nodes. These functions add the If or While node that
// such nodes stand for, and turn the nodes through which its results leave into identities.
namespace netlift::tensorflow {

/// Does that for every loop and branch that the region needs.
void structure(const Region& region);

/// Does it for the branches of a region whose loops are done. A Merge that does not join the two
/// sides of one condition stays as it is.
void structure_branches(const Region& region);

/// Makes a node give these edges as its outputs. It keeps its name and its control inputs.
void turn_into_identity(NodeDef& node, std::vector<Edge> sources);

}  // namespace netlift::tensorflow
