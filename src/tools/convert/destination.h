#pragma once

#include <filesystem>
#include <vector>

#include "base/files/staging.h"
#include "netlift/convert.h"

namespace netlift {

/// Where a conversion goes. It is written and checked in a hidden folder, which goes when this
/// does.
class ConversionDestination {
 public:
  using Paths = std::vector<std::filesystem::path>;

  /// Fails if `path` cannot take a model of this format. None of `sources` is ever replaced.
  ConversionDestination(const std::filesystem::path& path, TargetFormat format, Paths sources);

  /// The file to write, or the folder to write into.
  std::filesystem::path draft() const;

  /// Moves the draft's files, of which the graph is the last, into place, and gives `report` their
  /// paths and size. However it is interrupted, and whoever else converts to the same path, no
  /// graph is ever beside another model's weights.
  void publish(const Paths& files, Conversion& report) const;

 private:
  bool is_source(const std::filesystem::path& file) const;
  void require_replaceable(const std::filesystem::path& file) const;
  std::filesystem::path checked_target(const std::filesystem::path& path) const;
  Paths publish_onnx(const Paths& files) const;
  Paths publish_paddle(const Paths& files) const;

  bool is_folder_;
  Paths sources_;
  std::filesystem::path target_;
  files::StagingFolder hidden_;
};

}  // namespace netlift
