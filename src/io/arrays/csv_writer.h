#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "netlift/results.h"

namespace netlift::io {

/// Text as one cell, quoted where it must be. It cannot become a spreadsheet's formula.
std::string csv_cell(const std::string& cell);

/// Text that goes beside the rows of arrays.
struct TextColumns {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows;
};

struct CsvOptions {
  /// Text that a spreadsheet would take for a formula is left without the ' that guards it.
  bool has_exact_text = false;
  /// They take the place of NAME_0, NAME_1 and so on, if there is one for each value in a row.
  std::vector<std::string> value_names;
};

/// Writes a header, then a row for each position on the first axis, with every array's values side
/// by side. A complex number takes two columns.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out, CsvOptions options = {})
      : out_(out), options_(std::move(options)) {}

  /// Adds rows, each of which starts with `texts`. Fails if their columns are not the first call's.
  void write(std::span<const NamedTensor> arrays, const TextColumns& texts = {});

  /// How many cells have gained a ', and the text of the first.
  std::int64_t guarded_count() const { return guarded_count_; }
  const std::string& first_guarded() const { return first_guarded_; }

 private:
  std::string cell_of(const std::string& content);
  std::vector<std::string> value_names(std::span<const NamedTensor> arrays,
                                       const TextColumns& texts) const;

  std::ostream& out_;
  CsvOptions options_;
  std::int64_t guarded_count_ = 0;
  std::string first_guarded_;
  // Of each array, once the header is written.
  std::vector<std::int64_t> widths_;
};

}  // namespace netlift::io
