#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "base/slab_allocator.h"
#include "graph/graph.h"

namespace netlift::runtime {

/// One way in which a back end stores a constant, such as "panels" of some sizes.
struct WeightFormat {
  std::string_view name;
  std::array<std::int64_t, 8> parameters{};

  auto operator<=>(const WeightFormat&) const = default;
};

/// A graph's constants in the formats that steps read, each made once and shared by all engines,
/// branches and shapes. Constants that are derived alike from one weight share their forms too. Any
/// thread may ask.
///
/// A constant that the graph does not have, such as a mask that was folded for one input shape, is
/// made anew on each request, so that it goes when its plan does.
class WeightStore {
 public:
  /// Makes the stored form, as a tensor of any dtype and shape. If there are `slabs`, it lives as
  /// long as the store, and may take its memory from them.
  using Maker = std::function<Tensor(SlabAllocator* slabs)>;

  explicit WeightStore(const Graph& graph);

  Tensor get(const Constant& constant, const WeightFormat& format, const Maker& make);

 private:
  using Forms = std::map<WeightFormat, Tensor>;

  std::mutex mutex_;
  SlabAllocator slabs_{32 << 20};
  std::map<Constant, std::shared_ptr<Forms>> forms_;
};

}  // namespace netlift::runtime
