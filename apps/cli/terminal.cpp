#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "base/fail.h"

namespace netlift::cli {
namespace {

// One name of a thousand letters would otherwise pad every row to its width.
constexpr std::size_t widest_column = 60;

// The number of terminal columns that the text takes. fmt knows which characters take two, but has
// no function for that, so it is worked out from how much fmt pads.
std::size_t width_of(const std::string& cell) {
  return 2 * cell.size() - fmt::formatted_size("{:<{}}", cell, cell.size());
}

constexpr const char* wipe_line = "\r\x1B[K";

}  // namespace

void print_line(std::string_view line) { fmt::print("{}\n", printable(line)); }

void print_data(std::string_view lines) {
  if (isatty(STDOUT_FILENO) == 0) return fmt::print("{}", lines);
  for (std::size_t end = 0; (end = lines.find('\n')) != lines.npos; lines.remove_prefix(end + 1)) {
    print_line(lines.substr(0, end));
  }
}

void print_report(const Json& json) { std::puts(json.str().c_str()); }

void print_note(std::string_view line) { fmt::print(stderr, "{}\n", printable(line)); }

void print_notes(const Model& model) {
  for (const std::string& note : model.notes()) print_note(text(model.name(), ": note: ", note));
}

void print_refusal(std::string_view message) {
  // A message's own further lines are indented. Any other line break came from a name in a file,
  // and is escaped.
  std::string lines = "netlift: ";
  for (std::size_t end = 0; (end = message.find("\n ")) != std::string_view::npos;) {
    lines += printable(message.substr(0, end)) + '\n';
    message.remove_prefix(end + 1);
  }
  std::fputs((lines + printable(message) + '\n').c_str(), stderr);
}

void finish_output() {
  require(std::fflush(stdout) == 0 && std::ferror(stdout) == 0, ErrorKind::io,
          "cannot write to standard output");
}

std::string latency_text(double milliseconds) {
  const int decimals = 3 - static_cast<int>(std::floor(std::log10(std::max(milliseconds, 1e-3))));
  return fmt::format("{:.{}f}", milliseconds, std::max(decimals, 0));
}

void TextTable::add(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

void TextTable::print(std::string_view indent) const {
  std::vector<std::string> headings;
  std::vector<std::size_t> widths;
  for (const Column& column : columns_) {
    std::size_t width = column.heading.size();
    for (const auto& row : rows_) width = std::max(width, width_of(row[widths.size()]));
    widths.push_back(std::min(width, widest_column));
    headings.push_back(column.heading);
  }
  const auto print_row = [&](const std::vector<std::string>& cells) {
    std::string line(indent);
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (widths[index] == 0) continue;
      line += columns_[index].align == left ? fmt::format("{:<{}}  ", cells[index], widths[index])
                                            : fmt::format("{:>{}}  ", cells[index], widths[index]);
    }
    print_line(std::string_view(line).substr(0, line.find_last_not_of(' ') + 1));
  };
  if (!std::ranges::all_of(headings, &std::string::empty)) {
    print_row(headings);
    std::vector<std::string> rules(widths.size());
    std::ranges::transform(widths, rules.begin(),
                           [](auto width) { return std::string(width, '-'); });
    print_row(rules);
  }
  for (const auto& row : rows_) print_row(row);
}

Progress::Progress(std::string title)
    : title_(std::move(title)), is_shown_(isatty(STDERR_FILENO) != 0) {
  (*this)(0);
}

Progress::~Progress() {
  if (is_shown_) std::fputs(wipe_line, stderr);
}

void Progress::operator()(double share, std::string_view detail) const {
  const auto now = std::chrono::steady_clock::now();
  if (!is_shown_ || now < next_drawing_) return;
  next_drawing_ = now + std::chrono::milliseconds(50);
  constexpr int width = 30;
  share = std::clamp(share, 0.0, 1.0);
  fmt::print(stderr, "{}{} [{:<{}}] {:3.0f}% {}", wipe_line, title_,
             std::string(static_cast<std::size_t>(share * width), '#'), width, 100 * share,
             printable(detail));
}

}  // namespace netlift::cli
