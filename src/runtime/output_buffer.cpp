#include "runtime/output_buffer.h"

#include <algorithm>

#include "base/budget.h"
#include "tensor/access.h"
#include "tensor/extents.h"

namespace netlift::runtime {

const Tensor& OutputBuffer::take(DType dtype, const std::vector<std::int64_t>& sizes) {
  auto& [slot, spare] = slots_;
  if (!slot.tensor.is_sole_handle()) std::swap(slot, spare);
  const bool is_free = slot.tensor.is_sole_handle();
  if (is_free && slot.tensor.shape() == sizes) return slot.tensor;

  const std::int64_t elements = product(sizes);
  if (!is_free || elements > slot.capacity) {
    // An output that has grown is likely to grow again, as a decoder's cache does with each token.
    const std::int64_t most_elements =
        Budget::maximum(&Limits::tensor) / static_cast<std::int64_t>(size_of(dtype));
    const std::int64_t capacity = std::min(elements + elements / 4, most_elements);
    const auto allocate_slot = [&]() -> Slot {
      if (!is_free || capacity <= elements) return {Tensor::uninitialized(dtype, sizes), elements};
      Tensor tensor = Tensor::uninitialized(dtype, {capacity});
      TensorAccess::resize(tensor, sizes);
      return {tensor, capacity};
    };
    slot = allocate_slot();
    // The spare is allocated now, so that the next run need not allocate. Its pages cost nothing
    // until they are written.
    if (!spare.tensor || (is_free && spare.capacity < elements)) spare = allocate_slot();
    return slot.tensor;
  }
  TensorAccess::resize(slot.tensor, sizes);
  return slot.tensor;
}

const Tensor& OutputBuffer::copy_of(const Tensor& source) {
  const Tensor& copy = take(source.dtype(), source.shape());
  std::ranges::copy(source.bytes(), Tensor(copy).bytes().begin());
  return copy;
}

}  // namespace netlift::runtime
