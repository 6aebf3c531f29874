#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "backends/cpu/kernels/thread_pool.h"
#include "graph/graph.h"

namespace netlift::cpu {

/// Where a step finds its tensors, its working memory and its threads during one run.
struct Buffers {
  /// A value of which only a band exists at a time: see backends/cpu/bands.h.
  struct Band {
    Value storage;
    /// Where the value's first element would lie if all of it existed. A kernel can then index the
    /// band as though it were the whole.
    std::uintptr_t origin;
    /// Unless this is 0, the band is a ring buffer of this many floats, and element i lies at i
    /// modulo that.
    std::int64_t ring = 0;
  };

  /// A value's elements; null for no value.
  template <class Element = float>
  Element* of(Value value) const {
    if (!value) return nullptr;
    const Value stored = storage[value.index];
    for (const Band& band : bands) {
      if (band.storage == stored)
        return reinterpret_cast<Element*>(band.origin);  // NOLINT(*-to-ptr)
    }
    return static_cast<Element*>(addresses[stored.index]);
  }
  float* operator()(Value value) const { return of(value); }

  /// The size of the ring buffer that holds a value, or 0. An input is put in a ring only if the
  /// step has set `Slicing::Reach::takes_ring` for it.
  std::int64_t ring(Value value) const {
    const auto band = std::ranges::find(bands, storage[value.index], &Band::storage);
    return band == bands.end() ? 0 : band->ring;
  }

  /// For each value, the value whose memory holds it: itself, unless it is a reshaped one.
  std::span<const Value> storage;
  std::span<void* const> addresses;
  /// The step's working memory, as much as it reserved.
  float* scratch;
  kernels::ThreadPool& pool;
  std::span<const Band> bands;
};

}  // namespace netlift::cpu
