#pragma once

#include <map>
#include <string>

#include "netlift/options.h"
#include "tools/latency/fit.h"

namespace netlift::latency {

/// What was measured on one machine. docs/latency.md describes its text.
struct Table {
  static bool recognizes(std::string_view content);
  static Table parse(std::string_view content);
  std::string spelled() const;

  /// Finds `costs` from `entries`.
  void fit();

  /// Of the netlift that measured it.
  std::string version;
  std::string cpu;
  kernels::Target target{};
  Precision precision = Precision::as_saved;
  /// What a run takes besides its steps.
  double call_milliseconds = 0;
  /// How far nine in ten networks were from a repeat, and from their estimate, as shares of the
  /// smaller time.
  double noise = 0;
  double spread = 0;
  Costs costs;
  /// Milliseconds by key.
  std::map<std::string, double, std::less<>> entries;
};

std::string_view name_of(Precision precision);

}  // namespace netlift::latency
