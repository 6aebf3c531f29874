#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace netlift {

/// The content of one file, in memory. Copies share it.
struct FileContent {
  std::span<const std::byte> bytes;
  /// What keeps `bytes` alive, unless the caller does.
  std::shared_ptr<const void> owner;
};

/// A model's files, held in memory: Model::read_files gives them and Model::from_files takes
/// them. Written into one folder under their names, they are again a model that netlift opens.
struct ModelFiles {
  /// By relative name, with slashes: "classifier/variables/variables.index".
  std::map<std::string, FileContent> contents;
  /// The file or folder to open. It may be left empty where the files leave no doubt.
  std::string model;
  /// The file or folder of weights that are kept apart from the architecture, if any.
  std::string weights;
};

}  // namespace netlift
