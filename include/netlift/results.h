#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

/// A tensor under its name in a model.
struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// The outputs of one run, by name and in the model's order.
///
///     results[0]    results["scores"]    for (const auto& [name, tensor] : results) ...
///
/// The caller owns them: no later run changes them, and they outlive their session. Copies share
/// the tensors.
class NETLIFT_API Results {
 public:
  /// No outputs.
  Results() = default;
  explicit Results(std::vector<NamedTensor> outputs)
      : outputs_(std::make_shared<const std::vector<NamedTensor>>(std::move(outputs))) {}

  std::size_t size() const { return outputs_ ? outputs_->size() : 0; }
  const NamedTensor* begin() const { return outputs_ ? outputs_->data() : nullptr; }
  const NamedTensor* end() const { return begin() + size(); }

  /// Both throw if there is no such output.
  const Tensor& operator[](std::size_t index) const;
  const Tensor& operator[](std::string_view name) const;

 private:
  friend class Session;
  explicit Results(std::shared_ptr<const std::vector<NamedTensor>> outputs)
      : outputs_(std::move(outputs)) {}

  std::shared_ptr<const std::vector<NamedTensor>> outputs_;
};

}  // namespace netlift
