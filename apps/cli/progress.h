#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace netlift::cli {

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
