#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "netlift/custom_layer.h"
#include "netlift/limits.h"

namespace netlift {

/// Stands for a free size in a shape.
inline constexpr std::int64_t free_size = -1;

/// How the fast kernels store weights. Arithmetic is float32 either way.
enum class Precision : std::uint8_t { as_saved, fp32, fp16 };

/// What to take from a model's file, and how to prepare it.
struct LoadOptions {
  /// Weights kept apart from the architecture.
  std::filesystem::path weights;

  /// The key of a SavedModel's signature; by default "serving_default", or the only one.
  std::string signature;

  /// Stop at these tensors. Whatever they do not need cannot block a run.
  std::vector<std::string> outputs;

  /// Fixes inputs' shapes, by name; the empty name stands for the only input.
  /// An inner tensor named here becomes an input.
  std::map<std::string, std::vector<std::int64_t>> shapes;

  /// Expressions that stand in for Lambda and custom layers, by layer name.
  std::map<std::string, std::string> replacements;

  /// The caller's own code for layers and ops, by the framework's word for their type, as in
  /// Layer::type. It wins over netlift's own. A type that the model lacks is no error.
  std::map<std::string, CustomLayerFactory> custom_layers;

  /// The release of Keras that saved the model, such as "3.15", and the backend that it ran on:
  /// "tensorflow", "theano", "cntk", "jax" or "torch". They win over what the file records, and a
  /// refusal asks for one where the file does not tell and the answer depends on it.
  std::string keras_version;
  std::string keras_backend;

  /// Gives a model that has no weights random ones from this seed, so that it can be timed.
  std::optional<std::uint64_t> random_weights_seed;

  Precision precision = Precision::as_saved;

  /// They hold for the load, and for each run of the model.
  Limits limits;

  /// The shapes of the data that will be fed, if they are known before the load. By name; the empty
  /// name stands for the first input. Unlike `shapes`, they apply only where the model needs them:
  /// to an input of unknown rank, and to an inner tensor, which becomes an input. The data for an
  /// inner tensor may lack the batch axis. A name that the model does not have is ignored. The
  /// shape `{free_size}` stands for data that takes the tensor's own shape.
  std::map<std::string, std::vector<std::int64_t>> data_shapes;
};

/// How a session runs its model.
struct SessionOptions {
  /// 0 stands for the cores that the process may use.
  int threads = 0;

  /// Run the plain code of each operator, with no rewrites.
  bool reference = false;
};

}  // namespace netlift
