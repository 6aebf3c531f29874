#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "cli/commands.h"
#include "data/picture_output.h"
#include "netlift/model.h"

namespace netlift::cli {

/// Writes a model's one output as a PNG file, or as a folder of them.
class PictureWriter {
 public:
  /// True if `target` ends in .png or in a slash.
  static bool is_asked_by(const std::string& target);

  PictureWriter(const Model& model, const Request& request, const RunOptions& options);

  /// In a folder, the picture takes the name of the `source` that it was made from, or a number.
  void write(const Tensor& output, const std::filesystem::path& source = {});

 private:
  const Request& request_;
  std::filesystem::path target_;
  // The first output settles it for all, so that they can be compared.
  std::optional<data::PixelRange> range_;
  std::set<std::filesystem::path> written_;
};

}  // namespace netlift::cli
