#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

#include "backends/cpu/kernels/packing.h"
#include "base/slab_allocator.h"
#include "graph/graph.h"
#include "netlift/options.h"

namespace netlift::runtime {

/// Matrices as the product kernel reads them. Copies share them.
struct PackedMatrices {
  std::shared_ptr<const void> data;
  bool is_float16 = false;
};

/// Whether the constant is packed as float16, unless a value proves too large.
bool packs_as_float16(const Constant& constant, const kernels::MatrixLayout& layout,
                      Precision precision);

/// A graph's constants in the forms that steps read, each made once. Any thread may ask.
/// Values that served only to be packed are released.
///
/// A constant that the graph does not have, such as a mask that was folded for one input shape, is
/// made anew on each request, so that it goes when its plan does.
class WeightStore {
 public:
  WeightStore(const Graph& graph, Precision precision);

  /// The values as they are.
  Tensor plain(const Constant& constant);
  /// A float32 constant, packed. It stays float32 whatever the precision if float16 would overflow.
  PackedMatrices packed(const Constant& constant, const kernels::MatrixLayout& layout);

 private:
  struct Forms {
    Tensor plain;
    std::map<kernels::MatrixLayout, PackedMatrices> packed;
  };

  Precision precision_;
  std::mutex mutex_;
  SlabAllocator slabs_{32 << 20};
  std::map<Constant, Forms> forms_;
  // How often the graph reads each held constant, as it is or through a recipe.
  std::map<Constant, int> uses_;
};

}  // namespace netlift::runtime
