#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/printable.h"
#include "io/json/writer.h"
#include "netlift/predict_options.h"
#include "pipeline/common/shapes.h"
#include "pipeline/common/wording.h"

// Everything that the command prints passes through here, so that no name from a file can move the
// cursor, change a colour or forge a line on a terminal.
namespace netlift::cli {

using io::Json;
using pipeline::counted;
using pipeline::shape_text;

/// One line on standard output.
void print_line(std::string_view line = {});
/// Whole lines of data on standard output. A file or a pipe gets the bytes as they are.
void print_data(std::string_view lines);
/// One JSON value on standard output. It is ASCII, so it needs no filtering.
void print_report(const Json& json);
/// One line on standard error.
void print_note(std::string_view line);
/// A note from the pipeline, on standard error.
inline void print_data_note(const Note& note) { print_note(note.text); }
/// What the reader had to assume about a model, on standard error.
void print_notes(const Model& model);
/// An error's message, which may have several lines, on standard error.
void print_refusal(std::string_view message);
/// Flushes standard output. Fails if anything could not be written, such as to a full disk.
void finish_output();

/// A time in milliseconds, with about four significant digits.
std::string latency_text(double milliseconds);

/// Text in columns that are as wide as their content.
class TextTable {
 public:
  enum Align : std::uint8_t { left, right };
  struct Column {
    std::string heading;
    Align align = left;
  };

  /// A table whose headings are all empty has no heading line.
  TextTable(std::initializer_list<Column> columns) : columns_(columns) {}
  void add(std::vector<std::string> cells);
  void print(std::string_view indent = {}) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

/// A progress bar on standard error, shown only if that is a terminal. The destructor erases it.
class Progress {
 public:
  explicit Progress(std::string title);
  Progress(const Progress&) = delete;
  ~Progress();

  /// `share` runs from 0 to 1. `detail` follows the bar.
  void operator()(double share, std::string_view detail = {}) const;

 private:
  std::string title_;
  bool is_shown_;
  mutable std::chrono::steady_clock::time_point next_drawing_;
};

}  // namespace netlift::cli
