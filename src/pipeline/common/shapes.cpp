#include "pipeline/common/shapes.h"

#include <algorithm>

#include "base/text/format.h"
#include "model/loaded_model.h"
#include "tensor/extents.h"

namespace netlift::pipeline {

const TensorInfo* find_tensor(const Model& model, const std::string& name) {
  const auto& tensors = ModelAccess::loaded(model).tensors_by_name;
  const auto found = tensors.find(name);
  return found == tensors.end() ? nullptr : found->second;
}

bool is_input(const Model& model, const std::string& name) {
  return ModelAccess::loaded(model).input_index.contains(name);
}

std::optional<std::vector<std::int64_t>> sizes_holding(std::span<const std::int64_t> sizes,
                                                       std::int64_t count) {
  if (std::ranges::count(sizes, free_size) > 1) return std::nullopt;
  std::vector<std::int64_t> fixed(sizes.begin(), sizes.end());
  if (const auto free = std::ranges::find(fixed, free_size); free != fixed.end()) {
    *free = 1;
    *free = count / std::max<std::int64_t>(product(fixed), 1);
  }
  return product(fixed) == count ? std::optional(fixed) : std::nullopt;
}

std::vector<std::int64_t> with_batch_axis(std::vector<std::int64_t> sizes) {
  sizes.insert(sizes.begin(), 1);
  return sizes;
}

std::string shape_text(const TensorInfo& tensor) {
  if (!tensor.shape) return "[...]";
  std::string sizes;
  for (const std::int64_t size : *tensor.shape) {
    sizes += text(sizes.empty() ? "" : ", ", size == free_size ? "?" : text(size));
  }
  return text('[', sizes, ']');
}

}  // namespace netlift::pipeline
