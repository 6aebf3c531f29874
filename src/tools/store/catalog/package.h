#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "netlift/model.h"

namespace netlift::store {

/// The limit on the total size of a model's files. It is the most that SQLite and PostgreSQL can
/// both hold in one value.
inline constexpr std::int64_t max_model_bytes = 1'000'000'000;

/// A model as a database keeps it: its files, and how to read them.
struct Package {
  ModelFiles files;
  /// Only `signature`, `outputs`, `shapes`, `replacements`, `keras_version` and `keras_backend` are
  /// stored.
  LoadOptions options;

  void add_file(const std::string& name, std::string content);

  /// Loads the model. What `overrides` sets wins over the stored `options`.
  Model load(LoadOptions overrides = {}) const;

  std::int64_t bytes() const;
  /// The SHA-256 of the only file, or else of what `sha256sum` prints for the files in order.
  std::string checksum() const;
};

/// A package, and the model that it loads as.
struct LoadedPackage {
  Package package;
  Model model;
};

/// Reads a model from disk. A model that is too large is refused before its files are copied.
LoadedPackage read_package(const std::filesystem::path& path, const LoadOptions& options);

/// Adds the files in a model's folder that netlift does not read but its framework needs, such as a
/// SavedModel's assets. Without them the model would not come back out of the store whole.
void add_unread_files(Package& package, const Model& model);

/// Fails if a database cannot take a model of this size.
void require_storable(std::uint64_t bytes);

}  // namespace netlift::store
