#pragma once

#include <filesystem>
#include <iosfwd>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "netlift/results.h"
#include "netlift/table.h"

namespace netlift::io {

/// The path's extension in lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Fails if `save` would refuse this path for this many arrays. Call it before a long run.
void check_can_save(const std::filesystem::path& path, std::size_t array_count);

/// Replaces a file with `content` once that is written in full. An error starts with the path.
void save_bytes(const std::filesystem::path& path, std::string_view content);

/// Writes .npz, .npy, .csv or .json, as the path's extension says. An existing file is replaced
/// only once the new one is complete. An error starts with the path.
void save(const std::filesystem::path& path, std::span<const NamedTensor> arrays);

/// Text as one CSV cell, quoted if need be. Text that a spreadsheet would run as a formula is
/// guarded against that with a leading '.
std::string csv_cell(const std::string& cell);

struct CsvWriterOptions {
  /// Text that a spreadsheet would take for a formula is written without the guarding '.
  bool exact_text = false;
  /// Headings for the values, in place of NAME_0, NAME_1 and so on. They are used only if there is
  /// one for each value in a row.
  std::vector<std::string> value_names;
};

/// Writes a header, then a row for each position on the first axis, with every array's values side
/// by side. A complex number takes two columns.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out, CsvWriterOptions options = {})
      : out_(out), options_(std::move(options)) {}

  /// Adds rows, each of which starts with `texts`. Fails if their columns are not the first call's.
  void write(std::span<const NamedTensor> arrays, const TextColumns& texts = {});

  /// How many cells were guarded with a ', and the text of the first.
  std::int64_t guarded_count() const { return guarded_count_; }
  const std::string& first_guarded() const { return first_guarded_; }

 private:
  std::string cell_of(const std::string& content);
  std::vector<std::string> value_names(std::span<const NamedTensor> arrays,
                                       const TextColumns& texts) const;

  std::ostream& out_;
  CsvWriterOptions options_;
  std::int64_t guarded_count_ = 0;
  std::string first_guarded_;
  // How many columns each array takes. Empty until the header is written.
  std::vector<std::int64_t> widths_;
};

}  // namespace netlift::io
