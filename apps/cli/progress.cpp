#include "cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/terminal.h"

namespace netlift::cli {
namespace {

constexpr const char* wipe_line = "\r\x1B[K";

}  // namespace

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
