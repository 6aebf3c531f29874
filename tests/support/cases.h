#pragma once

#include <string>
#include <vector>

#include "netlift/netlift.h"

namespace netlift::test {

/// One run, and what the framework gave for it.
struct Call {
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
  bool follows_reset = false;
};

/// A folder under tests/fixtures, whose README describes it.
struct Case {
  std::filesystem::path model;
  LoadOptions options;
  double tolerance;
  std::vector<Call> calls;
};

/// Every case of every format, as "keras/k2-dense".
std::vector<std::string> case_names();

Case read_case(const std::string& name);

}  // namespace netlift::test
