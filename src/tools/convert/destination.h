#pragma once

#include <filesystem>
#include <vector>

#include "base/files/staging.h"
#include "netlift/convert.h"

namespace netlift::converter {

/// The path that a conversion is saved to. The files are first written and checked in a hidden
/// folder beside it, which the destructor removes, so that a failure leaves the path as it was.
class Destination {
 public:
  using Paths = std::vector<std::filesystem::path>;

  /// Fails if `path` cannot take a model of this format. None of `sources` is ever replaced.
  Destination(const std::filesystem::path& path, TargetFormat format, Paths sources);

  /// The hidden file to write, or the hidden folder to write into.
  std::filesystem::path staged() const;

  /// Moves the staged files, of which the graph is the last, into place, and records their paths
  /// and size in `report`. Even if this is interrupted, or another process converts to the same
  /// path, a graph never ends up beside another model's weights.
  void publish(const Paths& files, Conversion& report) const;

 private:
  bool is_source(const std::filesystem::path& file) const;
  void require_not_source(const std::filesystem::path& file) const;
  void require_replaceable(const std::filesystem::path& file) const;
  std::filesystem::path checked_target(const std::filesystem::path& path) const;
  Paths publish_onnx(const Paths& files) const;
  Paths publish_paddle(const Paths& files) const;

  bool is_folder_;
  Paths sources_;
  std::filesystem::path target_;
  files::StagingFolder staging_;
};

}  // namespace netlift::converter
