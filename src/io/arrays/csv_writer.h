#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "netlift/results.h"
#include "netlift/table.h"

namespace netlift::io {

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
