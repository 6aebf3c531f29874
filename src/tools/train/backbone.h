#pragma once

#include <string>
#include <vector>

#include "graph/network.h"
#include "tools/train/dense_spec.h"

// The backbone is the frozen part of a model, whose output the trained layers read.
namespace netlift::train {

/// The Network::format of a model that a Trainer made.
inline constexpr const char* trained_format = "netlift";

/// The name of the tensor that a network's own head reads or, if it has no head, of its only
/// output.
std::string feature_tensor_name(const Network& network);

/// The part of a network that a tensor depends on, with that tensor as its only output.
/// Fails if there is no tensor of this name.
Network cut_at(const Network& network, const std::string& tensor);

/// The backbone of a model that is trained from scratch: one float32 input, which is its output.
Network identity_network(const Sizes& shape);

/// Names the layers that have no name. Fails if a name is taken in `frozen`, or is given twice.
void name_layers(std::vector<Dense>& layers, const Network& frozen);

}  // namespace netlift::train
