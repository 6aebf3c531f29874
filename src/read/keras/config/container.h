#pragma once

#include <optional>
#include <string>

#include "base/files/path.h"
#include "read/hdf5/file.h"

namespace netlift::keras {

/// The parts of a model that one file or folder holds. Any of them may be empty.
struct Container {
  /// The architecture, as JSON.
  std::string config;
  std::string keras_version;
  /// The version of Keras that wrote the weights, if they come from a separate file.
  std::string weights_version;
  std::string backend;
  std::optional<hdf5::Content> weights;
};

/// For weights in the legacy HDF5 layout, the group that has the attribute `layer_names`. Nothing
/// for the layout of `.weights.h5`.
std::optional<std::string> legacy_weights_group(const hdf5::Content& content);

/// True for the JSON of an architecture, damaged or not.
bool is_keras_json(const files::Path& path);

/// True for an HDF5 file, a `.keras` archive or folder, or an architecture in JSON, damaged or not.
bool is_container(const files::Path& path);

/// Reads any of those. The content decides which it is, not the file's name.
Container open_container(const files::Path& path);

}  // namespace netlift::keras
