#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cpu/steps/step.h"
#include "runtime/program.h"

namespace netlift::cpu {

/// What a run of a segment does, in order, whatever its free sizes are. It points into the graph.
struct Schedule {
  /// A tensor that a step computes and that lies in the arena, from the step that writes it to the
  /// last one that reads it.
  struct Temporary {
    Value value;
    std::int64_t first_step;
    std::int64_t last_step;
  };

  Value storage_of(Value value) const { return storage[value.index]; }
  /// The number of the temporary that holds a value, if one does.
  std::optional<std::size_t> temporary_of(Value value) const;

  std::vector<Step> steps;
  /// For each value, the value whose memory holds it: itself, unless it is a reshaped one.
  std::vector<Value> storage;
  /// By storage, how often steps and outputs read it.
  std::vector<int> reads;
  /// In the order of their values.
  std::vector<Temporary> temporaries;
  /// For each of the graph's outputs, whether a step writes it straight into the caller's tensor.
  /// One that is an input, a constant or an earlier output is copied there at the end.
  std::vector<bool> is_written_in_place;
};

/// Chooses and fuses the kernels for a segment. It reads no weight and times nothing, so it works
/// for a model without weights and for another machine.
Schedule make_schedule(const Graph& segment, const runtime::ShapeSolver& solver,
                       const runtime::ModelTraits& traits, const kernels::Target& target);

}  // namespace netlift::cpu
