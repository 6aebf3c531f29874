#include "backends/cpu/steps/weights.h"

#include <algorithm>

#include "backends/cpu/kernels/half_floats.h"
#include "backends/cpu/kernels/winograd.h"
#include "backends/cpu/steps/folding.h"
#include "base/allocate.h"
#include "tensor/strided.h"

namespace netlift::cpu {
namespace {

using kernels::MatrixLayout;

bool packs_as_float16(const Constant& constant, const MatrixLayout& layout, Precision precision) {
  // Winograd's transform back would magnify the rounding.
  if (layout.is_winograd) return false;
  return precision == Precision::as_saved ? constant.fits_float16() : precision == Precision::fp16;
}

Tensor room_to_pack(DType dtype, const MatrixLayout& layout, SlabAllocator* slabs) {
  const std::int64_t size = layout.count * layout.packed_size();
  const auto bytes = size * static_cast<std::int64_t>(size_of(dtype));
  const std::shared_ptr<std::byte> memory =
      slabs != nullptr ? slabs->allocate(bytes) : allocate(bytes);
  return Tensor::view(dtype, {size}, memory.get(), memory);
}

// No tensor if a value is too large.
Tensor pack_halves(const Constant& constant, const MatrixLayout& layout, SlabAllocator* slabs) {
  const Tensor values = fold_on_kernels(constant);
  Tensor halves = Tensor::uninitialized(DType::float16, values.shape());
  if (!kernels::narrow(values.values<float>(), halves.values<Float16>().data())) return {};
  Tensor packed = room_to_pack(DType::float16, layout, slabs);
  kernels::pack(layout, halves.values<Float16>().data(), packed.values<Float16>().data(),
                {0, layout.count});
  return packed;
}

Tensor pack(const Constant& constant, const MatrixLayout& layout, Precision precision,
            SlabAllocator* slabs) {
  if (packs_as_float16(constant, layout, precision)) {
    if (Tensor halves = pack_halves(constant, layout, slabs)) return halves;
  }
  const Scaled source(constant);
  const float* values = source.values.values<float>().data();
  Tensor packed = room_to_pack(DType::float32, layout, slabs);
  float* const panels = packed.values<float>().data();
  if (layout.is_winograd) {
    kernels::pack_winograd(layout, values, source.scales_or_null(), panels);
  } else {
    kernels::pack(layout, values, panels, {0, layout.count}, source.scales_or_null());
  }
  return packed;
}

}  // namespace

Tensor plain_values(runtime::WeightStore& store, const Constant& constant) {
  return store.get(constant, {"plain"},
                   [&](SlabAllocator* /*slabs*/) { return fold_on_kernels(constant); });
}

PackedMatrices::PackedMatrices(Tensor panels)
    : panels_(std::move(panels)),
      operand_{panels_.bytes().data(), panels_.dtype() == DType::float16} {}

PackedMatrices packed_matrices(runtime::WeightStore& store, const Constant& constant,
                               const MatrixLayout& layout, Precision precision) {
  const runtime::WeightFormat format{layout.is_winograd ? "winograd panels" : "panels",
                                     {layout.count, layout.depth, layout.columns, layout.row_stride,
                                      layout.matrix_stride, layout.offset}};
  return PackedMatrices(store.get(constant, format, [&](SlabAllocator* slabs) {
    return pack(constant, layout, precision, slabs);
  }));
}

std::int64_t packed_bytes(const Constant& constant, const MatrixLayout& layout,
                          Precision precision) {
  return layout.count * layout.packed_size() *
         (packs_as_float16(constant, layout, precision) ? 2 : 4);
}

ChannelValues::ChannelValues(const Tensor& values, const runtime::Sizes& channel_sizes)
    : padded_(DType::float32, {product(channel_sizes) + kernels::panel_width}),
      data_(padded_.values<float>().data()) {
  const std::span<const std::int64_t> sizes = values.shape();
  const Extents strides =
      broadcast_strides(sizes.last(std::min(sizes.size(), channel_sizes.size())),
                        static_cast<int>(channel_sizes.size()));
  copy_region(channel_sizes, values, {0, strides}, padded_, {0, strides_of(channel_sizes)});
}

}  // namespace netlift::cpu
