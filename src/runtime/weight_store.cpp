#include "runtime/weight_store.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/cpu/kernels/half_floats.h"
#include "backends/cpu/kernels/winograd.h"
#include "base/allocate.h"
#include "runtime/recipes.h"

namespace netlift::runtime {
namespace {

template <class Element>
std::shared_ptr<Element> room_to_pack(const kernels::MatrixLayout& layout, SlabAllocator* slabs) {
  const std::int64_t bytes = layout.count * layout.packed_size() * std::int64_t{sizeof(Element)};
  return std::reinterpret_pointer_cast<Element>(slabs != nullptr ? slabs->allocate(bytes)
                                                                 : allocate(bytes));
}

// No data if a value is too large.
PackedMatrices pack_halves(const Constant& constant, const kernels::MatrixLayout& layout,
                           SlabAllocator* slabs) {
  const Tensor values = compute_quickly(constant);
  Tensor halves = Tensor::uninitialized(DType::float16, values.shape());
  if (!kernels::narrow(values.values<float>(), halves.values<Float16>().data())) return {};
  const auto packed = room_to_pack<Float16>(layout, slabs);
  kernels::pack(layout, halves.values<Float16>().data(), packed.get(), {0, layout.count});
  return {packed, true};
}

// Without slabs, the memory is freed by itself.
PackedMatrices pack(const Constant& constant, const kernels::MatrixLayout& layout,
                    Precision precision, SlabAllocator* slabs = nullptr) {
  if (packs_as_float16(constant, layout, precision)) {
    if (PackedMatrices halves = pack_halves(constant, layout, slabs); halves.data) return halves;
  }
  const Scaled source(constant);
  const float* values = source.values.values<float>().data();
  const auto packed = room_to_pack<float>(layout, slabs);
  if (layout.is_winograd) {
    kernels::pack_winograd(layout, values, source.scales_or_null(), packed.get());
  } else {
    kernels::pack(layout, values, packed.get(), {0, layout.count}, source.scales_or_null());
  }
  return {packed};
}

}  // namespace

bool packs_as_float16(const Constant& constant, const kernels::MatrixLayout& layout,
                      Precision precision) {
  // Winograd's transform back would magnify the rounding.
  if (layout.is_winograd) return false;
  return precision == Precision::as_saved ? constant.fits_float16() : precision == Precision::fp16;
}

WeightStore::WeightStore(const Graph& graph, Precision precision) : precision_(precision) {
  const std::vector<int> uses = count_uses(graph);
  for (std::int32_t index = 0; std::cmp_less(index, graph.value_count()); ++index) {
    const Constant& constant = graph.fact({index}).constant;
    if (!constant) continue;
    forms_.try_emplace(constant);
    for (const Constant& held : constant.held_sources()) uses_[held] += uses[index];
  }
}

Tensor WeightStore::plain(const Constant& constant) {
  const auto forms = forms_.find(constant);
  if (forms == forms_.end()) return compute_quickly(constant);
  const std::lock_guard lock(mutex_);
  Tensor& plain = forms->second.plain;
  if (!plain) plain = compute_quickly(constant);
  return plain;
}

PackedMatrices WeightStore::packed(const Constant& constant, const kernels::MatrixLayout& layout) {
  const auto forms = forms_.find(constant);
  if (forms == forms_.end()) return pack(constant, layout, precision_);
  const std::lock_guard lock(mutex_);
  PackedMatrices& packed = forms->second.packed[layout];
  if (packed.data) return packed;
  packed = pack(constant, layout, precision_, &slabs_);
  for (const Constant& held : constant.held_sources()) {
    if (uses_[held] == 1) held.release();
  }
  return packed;
}

}  // namespace netlift::runtime
