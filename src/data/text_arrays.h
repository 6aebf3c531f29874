#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "netlift/results.h"

namespace netlift::data {

/// One element in the shortest digits that read back as it. A bool is 0 or 1.
std::string element_text(const Tensor& tensor, std::int64_t index);

/// Text as one cell, quoted where it must be. It cannot become a spreadsheet's formula.
std::string csv_cell(std::string cell);

/// Text that goes beside the rows of arrays.
struct TextColumns {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows;
};

/// Writes a header, then a row for each position on the first axis, with every array's values side
/// by side. A complex number takes two columns. No text can become a spreadsheet's formula.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out) : out_(out) {}

  /// Adds rows, each of which starts with `texts`. Fails if their columns are not the first call's.
  void write(std::span<const NamedTensor> arrays, const TextColumns& texts = {});

 private:
  std::ostream& out_;
  // Of each array, once the header is written.
  std::vector<std::int64_t> widths_;
};

/// One object of nested lists. A complex number is a pair; NaN and infinity are null.
void write_json(std::ostream& out, std::span<const NamedTensor> arrays);

}  // namespace netlift::data
