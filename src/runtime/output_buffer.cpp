#include "runtime/output_buffer.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "runtime/backend.h"
#include "tensor/access.h"
#include "tensor/extents.h"

namespace netlift::runtime {
namespace {

bool start_together(const Tensor& a, const Tensor& b) {
  return a && b && a.bytes().data() == b.bytes().data();
}

}  // namespace

OutputBuffer::Slot OutputBuffer::view_of(const Tensor& memory,
                                         std::span<const std::int64_t> sizes) {
  Tensor view = memory.reshaped(memory.shape());
  TensorAccess::resize(view, sizes);
  return {view, memory};
}

// With room for `extra` more elements, as far as the limit on one tensor allows.
OutputBuffer::Slot OutputBuffer::allocate_slot(DType dtype, std::span<const std::int64_t> sizes,
                                               std::int64_t extra) {
  const std::int64_t elements = product(sizes);
  const std::int64_t most_elements =
      Budget::maximum(&Limits::tensor) / static_cast<std::int64_t>(size_of(dtype));
  const std::int64_t capacity = std::min(elements + extra, most_elements);
  // A refusal should name the shape that was asked for.
  return view_of(capacity > elements ? Tensor::uninitialized(dtype, {capacity})
                                     : Tensor::uninitialized(dtype, {sizes.begin(), sizes.end()}),
                 sizes);
}

bool OutputBuffer::slots_share_memory() const {
  return start_together(slots_[0].memory, slots_[1].memory);
}

const Tensor& OutputBuffer::take(DType dtype, std::span<const std::int64_t> sizes) {
  auto& [slot, spare] = slots_;
  if (!slot.tensor.is_sole_handle()) std::swap(slot, spare);
  // After `take_longer`, a free tensor's memory may still be in use through the other one.
  if (!spare.tensor.is_sole_handle() && slots_share_memory()) slots_ = {};

  const bool is_free = slot.tensor.is_sole_handle();
  const std::int64_t elements = product(sizes);
  most_elements_asked_ = std::max(most_elements_asked_, elements);
  if (is_free && elements <= slot.memory.size()) {
    if (!std::ranges::equal(slot.tensor.shape(), sizes)) TensorAccess::resize(slot.tensor, sizes);
    return slot.tensor;
  }
  // An output that has grown is likely to grow again, as a decoder's cache does with each token.
  const std::int64_t extra = is_free ? elements / 4 : 0;
  slot = allocate_slot(dtype, sizes, extra);
  // The spare is allocated now, so that the next run need not allocate. Its pages cost nothing
  // until they are written.
  if (!spare.tensor || (is_free && spare.memory.size() < elements)) {
    spare = allocate_slot(dtype, sizes, extra);
  }
  return slot.tensor;
}

const Tensor& OutputBuffer::copy_of(const Tensor& source) {
  const Tensor& copy = take(source.dtype(), source.shape());
  std::ranges::copy(source.bytes(), Tensor(copy).bytes().begin());
  return copy;
}

const Tensor& OutputBuffer::take_longer(const Tensor& prefix, std::span<const std::int64_t> sizes) {
  auto& [slot, spare] = slots_;
  if (!slot.tensor.is_sole_handle()) std::swap(slot, spare);
  // If anyone held the other tensor, it could be a longer view that the new one would overwrite.
  if (!slot.tensor.is_sole_handle() || !start_together(spare.tensor, prefix) ||
      spare.tensor.size() != prefix.size()) {
    return take(prefix.dtype(), sizes);
  }
  const std::int64_t elements = product(sizes);
  most_elements_asked_ = std::max(most_elements_asked_, elements);
  if (elements > spare.memory.size()) {
    slot = allocate_slot(prefix.dtype(), sizes, elements);
  } else if (slots_share_memory()) {
    TensorAccess::resize(slot.tensor, sizes);
  } else {
    slot = view_of(spare.memory, sizes);
  }
  return slot.tensor;
}

void OutputBuffer::trim() {
  const std::int64_t asked = std::exchange(most_elements_asked_, 0);
  const auto is_too_large = [&](const Slot& slot) {
    return slot.memory &&
           is_oversized(std::ssize(slot.memory.bytes()),
                        asked * static_cast<std::int64_t>(size_of(slot.memory.dtype())));
  };
  if (std::ranges::any_of(slots_, is_too_large)) slots_ = {};
}

}  // namespace netlift::runtime
