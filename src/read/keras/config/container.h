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
  /// That of weights which were kept apart.
  std::string weights_version;
  std::string backend;
  std::optional<Hdf5Content> weights;
};

/// The group with `layer_names`; none in the layout of `.weights.h5`.
std::optional<std::string> listing_group(const Hdf5Content& content);

/// True for the JSON of an architecture, damaged or not.
bool is_keras_json(const files::Path& path);

/// True if `open_container` would take this for something of Keras's, damaged or not.
bool is_container(const files::Path& path);

/// Reads an HDF5 file, a `.keras` archive or folder, or JSON, whichever the content is.
Container open_container(const files::Path& path);

}  // namespace netlift::keras
