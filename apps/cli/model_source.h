#pragma once

#include <optional>
#include <string>

#include "cli/commands.h"
#include "tools/store/catalog/package.h"

namespace netlift::cli {

/// True if MODEL is a name in a database's store.
bool is_in_store(const Request& request);

/// What MODEL stands for: a path, a name in the store, or a row of one of MADlib's tables.
/// A database is read once, so every load gives the same version.
class ModelSource {
 public:
  ModelSource(std::string model, const Request& request);

  Model load(const LoadOptions& options) const;

  /// Loads the model, and collects its files for adding to a store.
  store::LoadedPackage pack(const LoadOptions& options) const;

 private:
  std::string path_;
  std::optional<store::Package> package_;
};

}  // namespace netlift::cli
