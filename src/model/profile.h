#pragma once

#include <span>
#include <vector>

#include "netlift/session.h"

namespace netlift {

/// Each layer's median time over `count` runs.
std::vector<LayerTime> median_profile(Session& session, std::span<const NamedTensor> inputs,
                                      std::size_t count);

/// `given`, followed by seeded random values for the model's other inputs. Their batch size is
/// `batch`, or else that of the given inputs.
std::vector<NamedTensor> with_random_inputs(const Model& model, std::vector<NamedTensor> given,
                                            std::uint64_t seed = 0,
                                            std::optional<std::int64_t> batch = {});

/// Each layer's median time in a new session, with random values for the inputs that are not given.
std::vector<LayerTime> measure_layers(const Model& model, const SessionOptions& options,
                                      std::vector<NamedTensor> given = {});

}  // namespace netlift
