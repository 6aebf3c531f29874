#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/predict/inputs.h"
#include "pipeline/predict/sources.h"

namespace netlift::pipeline {

/// Writes a model's one output as a PNG file, or as a folder of them.
class PictureWriter {
 public:
  /// True if `target` ends in .png or in a slash.
  static bool writes_to(const std::filesystem::path& target);

  /// The inputs, the options and `paths_read` must outlive the writer.
  PictureWriter(std::filesystem::path target, const Model& model, const ModelInputs& inputs,
                const PredictOptions& options, const PathsRead& paths_read);

  /// Writes the output for the next batch. In a folder, each picture is named after the picture
  /// that it was made from, or else numbered. Several from one source become "cat.0.png" and so on.
  void write(const Tensor& output);

 private:
  std::string next_source_name();
  PixelRange range_for(const Tensor& output, const std::string& source);
  std::filesystem::path path_for(const std::string& source, std::int64_t index,
                                 std::int64_t count) const;

  std::filesystem::path target_;
  const std::vector<std::string>& source_names_;
  const PredictOptions& options_;
  const PathsRead& paths_read_;
  bool is_bgr_ = false;
  // Each batch is one picture of a set.
  bool is_from_set_;
  // The name of each PNG, by the name of its source.
  std::map<std::string, std::string> png_names_;
  // Inferred from the first output and kept for the rest, so that their brightness is comparable.
  std::optional<PixelRange> inferred_range_;
  std::size_t batches_written_ = 0;
  std::int64_t pictures_written_ = 0;
};

}  // namespace netlift::pipeline
