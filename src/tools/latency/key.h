#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/description.h"

namespace netlift::latency {

/// All that is known about a step before it runs. As text it is the key of a table's entry:
///
///     dense + bias: batch=1 rows=8 depth=64 columns=10 weights=4096; memory: reads=512 writes=80
///     model_kb=4 model_mmacs=1
struct Key {
  static Key parse(std::string_view line);

  /// True if the time depends on data, so that it cannot be estimated from sizes.
  bool is_opaque() const;

  /// One kernel, or several if they run together band by band.
  std::vector<runtime::Description> kernels;
  /// The floats that the step reads and writes, and the whole model's bytes and
  /// multiply-adds, which say what the caches will still hold from the last run.
  std::vector<runtime::Size> memory;
};

std::string to_string(const Key& key);

}  // namespace netlift::latency
