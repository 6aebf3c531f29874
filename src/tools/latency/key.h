#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cpu/kernels/target.h"
#include "graph/graph.h"
#include "netlift/options.h"

namespace netlift::latency {

/// One kernel of a step, with what is fused into it, and the sizes that its time depends on.
struct Kernel {
  /// 0 if the kernel has no such size.
  double operator[](std::string_view size) const;

  std::string name;
  std::vector<std::pair<std::string, std::int64_t>> sizes;
};

/// All that is known about a step before it runs. As text it is the key of a table's entry:
///
///     dense + bias: batch=1 rows=8 depth=64 columns=10 weights=4096; memory: reads=512 writes=80
///     model_kb=4 model_mmacs=1
struct Key {
  static Key parse(std::string_view line);

  /// One, or those that a step takes band by band.
  std::vector<Kernel> kernels;
  /// The floats that the step reads and writes, and the whole model's bytes and
  /// multiply-adds, which say what the caches will still hold from the last run.
  Kernel memory;
};

std::string to_string(const Key& key);

struct PlannedStep {
  std::string layer;
  Key key;
};

/// The steps that a session on the target would run for inputs of these shapes, in their order.
std::vector<PlannedStep> plan_steps(const Graph& simplified, std::span<const Shape> inputs,
                                    const kernels::Target& target, Precision precision);

}  // namespace netlift::latency
