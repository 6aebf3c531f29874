#pragma once

#include <filesystem>
#include <vector>

#include "netlift/convert.h"

namespace netlift {

/// Where a conversion goes. It is written and checked in a hidden folder, which goes when this
/// does.
class ConversionDestination {
 public:
  /// Fails if `path` cannot take a model of this format. None of `sources` is ever replaced.
  ConversionDestination(const std::filesystem::path& path, TargetFormat format,
                        std::vector<std::filesystem::path> sources);
  ConversionDestination(const ConversionDestination&) = delete;
  ConversionDestination& operator=(const ConversionDestination&) = delete;
  ~ConversionDestination();

  /// The file to write, or the folder to write into.
  std::filesystem::path draft() const;

  /// Moves the draft's files into place in their order, and returns where they are.
  std::vector<std::filesystem::path> publish(const std::vector<std::filesystem::path>& files) const;

 private:
  void require_no_source(const std::filesystem::path& file) const;

  bool is_folder_;
  std::vector<std::filesystem::path> sources_;
  std::filesystem::path target_;
  std::filesystem::path hidden_;
};

}  // namespace netlift
