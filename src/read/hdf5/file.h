#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/files/path.h"
#include "netlift/tensor.h"

namespace netlift::keras {

/// What a Keras HDF5 file holds, less the optimizer's state. Paths have no leading slash.
struct Hdf5Content {
  using Attributes = std::map<std::string, std::vector<std::string>>;

  /// Each group's string attributes, by the group's path. The root's path is empty.
  std::map<std::string, Attributes> groups;
  /// Each dataset by its path; no tensor for one that does not hold numbers.
  std::map<std::string, Tensor> arrays;

  /// An attribute that holds one string; empty if there is none.
  std::string attribute(const std::string& group, const std::string& name) const;
};

bool is_hdf5(const files::Path& path);

/// Reads a file, or an image of one. Refuses whatever would reach outside it.
Hdf5Content read_hdf5(const files::Path& path);
Hdf5Content read_hdf5(std::span<const std::byte> image);

/// The two parts with a slash between them, unless one is empty.
std::string joined(const std::string& folder, const std::string& name);

}  // namespace netlift::keras
