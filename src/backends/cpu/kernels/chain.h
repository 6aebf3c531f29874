#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "backends/cpu/kernels/plane_walk.h"
#include "backends/cpu/kernels/range.h"
#include "tensor/elementwise.h"

namespace netlift::kernels {

/// Elementwise functions of broadcast operands. They run block by block, so that what passes
/// between them never leaves the first-level cache.
class Chain {
 public:
  static constexpr int most_operands = 8;
  static constexpr int most_links = 12;
  /// The most elements in a block.
  static constexpr std::int64_t block_size = 512;

  /// `a` and `b` number an operand, or `most_operands` plus an earlier link.
  struct Link {
    std::variant<Activation, UnaryFunction, BinaryFunction> function;
    int a = 0;
    int b = 0;
  };

  /// The output has `shape`, to which every operand broadcasts, and is the last link's result.
  Chain(std::span<const std::int64_t> shape,
        std::span<const std::vector<std::int64_t>> operand_shapes, std::vector<Link> links);

  /// Computes a range of the output's elements.
  void run(const std::array<const float*, most_operands>& operands, float* output,
           Range elements) const;

 private:
  struct Block;
  struct Workspace;

  Block first_block_of(Range elements) const;
  const float* fetch(int operand, const float* data, const Block& block, Workspace& space) const;

  std::vector<Link> links_;
  PlaneWalk walk_;
  std::int64_t block_rows_;
};

}  // namespace netlift::kernels
