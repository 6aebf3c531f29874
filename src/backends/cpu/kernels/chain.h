#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "backends/cpu/kernels/array_functions.h"
#include "backends/cpu/kernels/elementwise.h"
#include "backends/cpu/kernels/plane_walk.h"
#include "backends/cpu/kernels/range.h"

namespace netlift::kernels {

/// Several elementwise functions of broadcast operands, fused into one pass over memory. All the
/// functions are applied to one small block before the next block is started, so the intermediate
/// results never leave the first-level cache.
class Chain {
 public:
  static constexpr int most_operands = 8;
  static constexpr int most_links = 12;
  /// The most elements in a block.
  static constexpr std::int64_t block_size = 512;

  struct Operand {
    std::span<const std::int64_t> shape;
    int element_bytes = sizeof(float);
  };

  /// One function in the chain. All but an ArrayFunction take and give floats.
  struct Link {
    using Function =
        std::variant<Activation, UnaryFunction, BinaryFunction, ConstantPower, ArrayFunction>;

    Function function;
    /// Each is the number of an operand, or `most_operands` plus the number of an earlier link.
    std::array<int, 3> arguments{};
    /// The size of one element of the result.
    int element_bytes = sizeof(float);
  };

  /// The output has `shape`, to which every operand broadcasts, and is the last link's result.
  Chain(std::span<const std::int64_t> shape, std::span<const Operand> operands,
        std::vector<Link> links);

  /// Computes a range of the output's elements. Returns false if an integer was divided by zero.
  bool run(const std::array<const void*, most_operands>& operands, void* output,
           Range elements) const;

 private:
  struct Workspace;

  const std::byte* fetch(int operand, const void* data, const PlaneWalk::Block& block,
                         Workspace& space) const;

  std::vector<Link> links_;
  PlaneWalk walk_;
  std::array<int, most_operands> operand_bytes_{};
  // Where the block of each operand and each link lies in the workspace. The blocks are packed
  // without gaps, so that they spread evenly over the sets of the cache.
  std::array<int, most_operands + most_links> offsets_{};
};

}  // namespace netlift::kernels
