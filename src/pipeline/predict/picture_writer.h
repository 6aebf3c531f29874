#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cli/job.h"
#include "io/pictures/output.h"

namespace netlift::cli {

/// Writes a model's one output as a PNG file, or as a folder of them.
class PictureWriter {
 public:
  /// True if `target` ends in .png or in a slash.
  static bool is_asked_by(const std::string& target);

  PictureWriter(const Job& job, const Request& request, const RunOptions& options);

  /// In a folder, the picture takes the name of the `source` that it was made from, or a number.
  /// Several from one source are numbered too, as "cat.0.png".
  void write(const Tensor& output, const std::string& source = {});

 private:
  io::PixelRange range_for(const Tensor& output);
  std::filesystem::path path_for(const std::string& source, std::int64_t index,
                                 std::int64_t count) const;

  const Request& request_;
  std::filesystem::path target_;
  bool is_bgr_;
  // By the name of its source.
  std::map<std::string, std::string> names_;
  bool is_from_folder_;
  bool is_range_given_;
  // The first output settles it for all, so that they can be compared.
  std::optional<io::PixelRange> range_;
  std::int64_t written_ = 0;
};

}  // namespace netlift::cli
