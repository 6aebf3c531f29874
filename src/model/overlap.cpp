#include "model/overlap.h"

#include <algorithm>

namespace netlift {

std::optional<std::size_t> OverlapFinder::find(std::span<const Tensor> inputs,
                                               std::span<const Tensor> buffers) {
  ranges_.clear();
  const auto add = [&](const Tensor& tensor, std::optional<std::size_t> buffer) {
    const auto begin = reinterpret_cast<std::uintptr_t>(tensor.bytes().data());
    if (tensor.size() > 0) ranges_.push_back({begin, begin + tensor.bytes().size(), buffer});
  };
  for (const Tensor& input : inputs) add(input, std::nullopt);
  for (std::size_t index = 0; index < buffers.size(); ++index) add(buffers[index], index);
  std::ranges::sort(ranges_, {}, &AddressRange::begin);

  // It is enough to compare each range with the earlier one that reaches furthest. If that is an
  // input, an earlier buffer that reached this range would have overlapped that input already.
  AddressRange furthest;
  for (const AddressRange& range : ranges_) {
    if (range.begin < furthest.end && (range.buffer || furthest.buffer)) {
      return std::max(range.buffer, furthest.buffer);
    }
    if (range.end > furthest.end) furthest = range;
  }
  return std::nullopt;
}

}  // namespace netlift
