#pragma once

#include <set>
#include <span>
#include <vector>

#include "graph/network.h"
#include "model/input_index.h"
#include "netlift/results.h"

namespace netlift {

/// A caller's tensors for one run: checked, converted if need be, and in the graph's order.
/// Tensors that have the graph's dtypes and ranks pass through without any allocation.
class Feed {
 public:
  explicit Feed(const Network& network);

  /// Each returns a list that is valid until the next call.
  std::span<const Tensor> fill(std::span<const Tensor> given);
  std::span<const Tensor> fill(std::span<const NamedTensor> given);

  /// Lets go of the caller's tensors.
  void clear();

 private:
  struct Axis {
    std::size_t input;
    int axis;
    std::string symbol;
  };

  std::span<const Tensor> checked();
  void require_same_size(const Axis& a, const Axis& b) const;

  const Network& network_;
  InputIndex input_index_;
  std::set<std::string> unneeded_inputs_;
  std::vector<Tensor> tensors_;
  std::vector<std::pair<Axis, Axis>> shared_sizes_;
};

}  // namespace netlift
