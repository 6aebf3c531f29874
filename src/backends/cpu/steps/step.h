#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cpu/kernels/denormals.h"
#include "backends/cpu/kernels/packing.h"
#include "backends/cpu/kernels/thread_pool.h"
#include "backends/cpu/kernels/windows.h"
#include "graph/graph.h"

namespace netlift::runtime {

class WeightStore;

/// Where a step finds its tensors during one run.
struct Frame {
  /// A value of which only a band exists, and where its first element would lie.
  struct Band {
    Value storage;
    std::uintptr_t origin;
    /// Unless this is 0, element i lies at i modulo this.
    std::int64_t ring = 0;
  };

  /// A value's elements; null for no value.
  void* address(Value value) const {
    if (!value) return nullptr;
    const Value stored = storage[value.index];
    for (const Band& band : bands) {
      if (band.storage == stored) return reinterpret_cast<void*>(band.origin);  // NOLINT(*-to-ptr)
    }
    return addresses[stored.index];
  }
  float* operator()(Value value) const { return static_cast<float*>(address(value)); }
  /// The size of the ring that holds a value, or 0. Only a reach that takes one is given one.
  std::int64_t ring(Value value) const {
    const auto band = std::ranges::find(bands, storage[value.index], &Band::storage);
    return band == bands.end() ? 0 : band->ring;
  }

  std::span<const Value> storage;
  std::span<void* const> addresses;
  /// The step's working memory, as much as it reserved.
  float* scratch;
  kernels::ThreadPool& pool;
  std::span<const Band> bands;
};

using Action = std::function<void(const Frame&)>;

/// How a step's output divides into equal slices, any range of which one thread can compute alone.
struct Slicing {
  /// Slice i reads the lines, of `line` floats each, under position i of a window that geometries
  /// over one image after another. By default that is line i.
  struct Reach {
    kernels::Range floats(kernels::Range slices) const;

    Value input;
    std::int64_t line;
    WindowGeometry geometry = kernels::Windows::absent;
    /// The kernel finds each line by itself, so they may lie in a ring: see `Frame::ring`.
    bool takes_ring = false;
  };

  std::int64_t count;
  /// The fewest slices that are worth a call.
  std::int64_t least = 1;
  /// The inputs that are not needed whole.
  std::vector<Reach> reaches;
};

struct SliceActions {
  /// What comes before any slice, with all threads. It reads only inputs that are needed whole.
  Action prepare;
  std::function<void(const Frame&, kernels::Range slices)> run;
};

/// One call of a kernel, which stands for one node or several. It is only a description: nothing is
/// packed or allocated until it is bound.
struct Step {
  struct Size {
    std::string_view name;
    std::int64_t value;
  };

  /// Notes that the step reads a value, if there is one, from the frame.
  Value read(Value value) {
    if (value) inputs.push_back(value);
    return value;
  }

  /// Reserves working memory, and returns where in `Frame::scratch` it starts.
  std::int64_t reserve(std::int64_t floats);

  /// Takes a struct with `run(const Frame&) const` and, if it has weights, `bind(WeightStore&)`.
  /// For a step with a slicing it has `run_slices(const Frame&, Range) const` too, and may have
  /// `prepare(const Frame&) const`.
  template <class Work>
  void implement(Work description) {
    const auto bound = [shared = std::make_shared<const Work>(std::move(description))](
                           [[maybe_unused]] WeightStore& store) {
      Work work = *shared;
      if constexpr (requires { work.bind(store); }) work.bind(store);
      return work;
    };
    const bool flushes = flushes_denormals;
    bind = [bound, flushes](WeightStore& store) -> Action {
      return [work = bound(store), flushes](const Frame& frame) {
        const kernels::FlushDenormals flush(flushes);
        work.run(frame);
      };
    };
    if constexpr (requires { &Work::run_slices; }) {
      bind_slices = [bound, flushes](WeightStore& store) {
        const auto work = std::make_shared<const Work>(bound(store));
        SliceActions actions{.run = [work, flushes](const Frame& frame, kernels::Range slices) {
          const kernels::FlushDenormals flush(flushes);
          work->run_slices(frame, slices);
        }};
        if constexpr (requires { &Work::prepare; }) {
          actions.prepare = std::bind_front(&Work::prepare, work);
        }
        return actions;
      };
    }
  }

  /// What the step computes: the outputs of its last node.
  const std::vector<Value>& outputs() const { return nodes.back()->outputs; }

  /// The kernel and what is fused into it, such as "conv 3x3 + bias + relu".
  std::string kernel;
  /// The sizes that the kernel's time depends on.
  std::vector<Size> sizes;
  /// In the graph's order. The first is the main one.
  std::vector<const Node*> nodes;
  std::vector<Value> inputs;
  std::int64_t scratch_floats = 0;
  /// Steps that multiply by weights take denormals for zero where `Lowering` allows it, which is
  /// much faster and moves a sum by next to nothing. The others keep them.
  bool flushes_denormals = false;
  /// The constant that it packs, if there is one, and how.
  Constant weights;
  kernels::MatrixLayout weights_layout{};
  /// Empty if the one node's reference code is to run.
  std::function<Action(WeightStore&)> bind;
  std::optional<Slicing> slicing;
  std::function<SliceActions(WeightStore&)> bind_slices;
  /// The steps that this one takes band by band, if it does.
  std::vector<Step> members;
};

}  // namespace netlift::runtime
