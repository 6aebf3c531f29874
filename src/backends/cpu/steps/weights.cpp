#include "backends/cpu/steps/weights.h"

#include <algorithm>

#include "backends/cpu/kernels/half_floats.h"
#include "backends/cpu/kernels/line_winograd.h"
#include "backends/cpu/kernels/winograd.h"
#include "backends/cpu/steps/folding.h"
#include "base/allocate.h"
#include "tensor/strided.h"

namespace netlift::cpu {
namespace {

using kernels::MatrixLayout;

constexpr std::int64_t least_narrowed_weights = 16'384;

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

// No tensor if a value is too large for float16.
Tensor pack_narrow(const Tensor& values, DType dtype, const MatrixLayout& layout,
                   SlabAllocator* slabs) {
  Tensor narrow = Tensor::uninitialized(dtype, values.shape());
  if (dtype == DType::bfloat16) {
    kernels::truncate(values.values<float>(), narrow.values<BFloat16>().data());
  } else if (!kernels::narrow(values.values<float>(), narrow.values<Float16>().data())) {
    return {};
  }
  Tensor packed = room_to_pack(dtype, layout, slabs);
  const auto bits_of = [](Tensor& tensor) {
    return reinterpret_cast<std::uint16_t*>(tensor.bytes().data());
  };
  kernels::pack(layout, bits_of(narrow), bits_of(packed), {0, layout.count});
  return packed;
}

Tensor pack_line_winograd(const Tensor& kernel, const MatrixLayout& layout, SlabAllocator* slabs) {
  Tensor points =
      Tensor::uninitialized(DType::float32, {layout.count, layout.depth, layout.columns});
  kernels::transform_line_kernel(kernels::LineKernel(layout.winograd_taps),
                                 kernel.size() / layout.winograd_taps,
                                 kernel.values<float>().data(), points.values<float>().data());
  Tensor packed = room_to_pack(DType::float32, layout, slabs);
  kernels::pack(layout, points.values<float>().data(), packed.values<float>().data(),
                {0, layout.count});
  return packed;
}

Tensor pack(const Constant& constant, const MatrixLayout& layout, Precision precision,
            SlabAllocator* slabs) {
  if (layout.winograd_taps != 0)
    return pack_line_winograd(fold_on_kernels(constant), layout, slabs);
  if (packs_as_float16(constant, layout, precision)) {
    if (Tensor halves = pack_narrow(fold_on_kernels(constant), DType::float16, layout, slabs))
      return halves;
  }
  const Scaled source(constant);
  // A model that was trained in 16 bits is often saved in 32. Packing it in 16 again changes no
  // answer, and halves the memory traffic that bounds a decoder. A small matrix stays in cache.
  if (precision == Precision::as_saved && !layout.is_winograd && !source.scales &&
      source.values.size() >= least_narrowed_weights) {
    const DType dtype = kernels::narrowest_exact_dtype(source.values.values<float>());
    if (dtype != DType::float32) return pack_narrow(source.values, dtype, layout, slabs);
  }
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
    : panels_(std::move(panels)), operand_{panels_.bytes().data(), panels_.dtype()} {}

PackedMatrices packed_matrices(runtime::WeightStore& store, const Constant& constant,
                               const MatrixLayout& layout, Precision precision) {
  const runtime::WeightFormat format{layout.is_winograd ? "winograd panels" : "panels",
                                     {layout.count, layout.depth, layout.columns, layout.row_stride,
                                      layout.matrix_stride, layout.offset, layout.winograd_taps}};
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
