#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/printable.h"
#include "io/json/writer.h"
#include "netlift/layer.h"

// Everything that the command prints passes through here, so that no name from a file can move the
// cursor, change a colour or forge a line on a terminal.
namespace netlift::cli {

using io::Json;

/// One line on standard output.
void print_line(std::string_view line = {});
/// Whole lines of data on standard output. A file or a pipe gets the bytes as they are.
void print_data(std::string_view lines);
/// One JSON value on standard output. It is ASCII, so it needs no filtering.
void print_report(const Json& json);
/// One line on standard error.
void print_note(std::string_view line);
/// An error's message, which may have several lines, on standard error.
void print_refusal(std::string_view message);
/// Fails if standard output could not take everything.
void finish_output();

/// As "1 label" or "1,000 labels".
std::string counted(std::int64_t count, std::string_view noun);

/// As "[?, 224, 224, 3]", or "[...]" if the rank is unknown.
std::string shape_text(const TensorInfo& tensor);

/// Text in columns that are as wide as their content.
class Table {
 public:
  enum Align : std::uint8_t { left, right };
  struct Column {
    std::string heading;
    Align align = left;
  };

  /// A table whose headings are all empty has no heading line.
  Table(std::initializer_list<Column> columns) : columns_(columns) {}
  void add(std::vector<std::string> cells);
  void print(std::string_view indent = {}) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace netlift::cli
