#pragma once

#include <string>
#include <vector>

#include "netlift/netlift.h"

namespace netlift::test {

/// The inputs of one run, and the outputs that the model's framework gave for them.
struct RecordedRun {
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
  bool follows_reset = false;
};

/// A model with its recorded runs: a folder with a case.json. See tests/fixtures/README.md.
struct Case {
  std::filesystem::path model;
  LoadOptions options;
  double tolerance;
  std::vector<RecordedRun> calls;
};

/// The names of all cases, such as "keras/k2-dense".
std::vector<std::string> case_names();

Case read_case(const std::string& name);

}  // namespace netlift::test
