#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/files/path.h"
#include "graph/constant.h"

// Reads an HDF5 file through libhdf5, treating the file as untrusted.

namespace netlift::hdf5 {

/// A group's attributes by name, each as a list of strings. One of another type is an empty list.
using Attributes = std::map<std::string, std::vector<std::string>>;

/// The groups and datasets of a file. Paths have no leading slash, and the root's path is empty.
struct Content {
  /// Each group's attributes, by the group's path.
  std::map<std::string, Attributes> groups;
  /// Each dataset by its path. The constant is absent if the dataset does not hold numbers.
  std::map<std::string, Constant> arrays;

  /// The first string of an attribute, or "" if there is none.
  std::string attribute(const std::string& group, const std::string& name) const;
};

/// Returns true for a group or dataset that should not be read, given its path and the attributes
/// of the group that it is in.
using Skip = std::function<bool(const std::string& path, const Attributes& of_parent)>;

/// True if the file has HDF5's signature.
bool recognizes(const files::Path& path);

/// Reads a file. A large array that is stored uncompressed and in one piece stays in the file.
/// Anything that would make libhdf5 open another file is refused as unsupported: soft and external
/// links, external storage and filter plugins. A damaged file is a bad_model.
Content read(const files::FileRange& file, const Skip& skip = {});

/// The two parts with a slash between them, unless one is empty.
std::string join_path(const std::string& folder, const std::string& name);

}  // namespace netlift::hdf5
