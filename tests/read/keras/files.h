#pragma once

#include <string>
#include <utility>
#include <vector>

#include "read/hdf5/writer.h"
#include "read/keras/reader.h"
#include "support/scratch.h"
#include "support/tensors.h"

// Builders for small Keras files.

namespace netlift::test {

/// A layer's entry in a config. `settings` and `extra` are JSON members for the config and for the
/// entry around it.
std::string layer(const std::string& type, const std::string& name,
                  const std::string& settings = "", const std::string& extra = "");
std::string input(const std::string& name, const std::string& batch_shape);
/// A Dense layer without a bias.
std::string dense(const std::string& name, int units, const std::string& extra = "");
/// The "inbound_nodes" of a layer that Keras 2 calls once on each of these layers' outputs.
std::string reading(const std::vector<std::string>& sources, const std::string& keywords = "");
std::string sequential(const std::string& name, const std::vector<std::string>& layers,
                       const std::string& extra = "");
std::string functional(const std::vector<std::string>& layers, const std::string& input,
                       const std::string& output);

Network read_json(const std::string& config, const LoadOptions& options = {});
std::string fixture(const std::string& path);

/// The first output for one input, by the reference code.
Tensor answer(const Network& network, const Tensor& input);
std::vector<std::string> layer_names(const Network& network);
std::int64_t count_parameters(const Network& network);

using Arrays = std::vector<std::pair<std::string, Tensor>>;

/// Weights as `save_weights` wrote them before Keras 3.
void write_legacy_h5(const std::string& path,
                     const std::vector<std::pair<std::string, Arrays>>& layers);
/// Weights as `.weights.h5` has them.
void write_weights_h5(const std::string& path, const Arrays& arrays);

}  // namespace netlift::test
