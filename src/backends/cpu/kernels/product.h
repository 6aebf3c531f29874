#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/cpu/kernels/packing.h"
#include "backends/cpu/kernels/range.h"
#include "backends/cpu/kernels/target.h"
#include "backends/cpu/kernels/thread_pool.h"
#include "tensor/elementwise.h"

namespace netlift::kernels {

/// The shape of output = activation(input * weights + bias + residual).
///
/// The left-hand matrix is never built. Its rows start at the points of a grid over the input, and
/// each is gathered from the same few runs of floats. That describes a dense layer (one run), a
/// convolution (a run for each line of the window) and one phase of a transposed convolution.
struct Product {
  /// The most rows in a tile of sums that stays in registers.
  static constexpr int tile_rows = 6;
  /// With fewer rows in a block, fetching the weights costs more than multiplying by them.
  static constexpr std::int64_t least_block_rows = 8 * tile_rows;
  /// The most rows that share one pass over the weights.
  static constexpr std::int64_t most_block_rows = 42 * tile_rows;
  /// The most rows of weights in one pass: 128 KB of a four-panel strip, which stay in L2.
  static constexpr std::int64_t pass_depth = 512;

  /// `length` floats, from `input` past a row's start, meet the weights' rows from `weight_row`.
  struct Run {
    std::int64_t input;
    std::int64_t weight_row;
    std::int64_t length;
  };

  /// One of several products of the same shape: a group, or an item of a batch.
  struct Instance {
    std::int64_t input = 0;
    std::int64_t matrix = 0;
    std::int64_t bias = 0;
    std::int64_t output = 0;
  };

  /// Appends a run, joined to the last where it continues it, and cut to `pass_depth`.
  void add_run(Run run);
  /// Decides how the work is cut for the caches and the threads. Call it last.
  void cut_into_blocks(const Target& target);

  std::int64_t rows() const { return grid[0] * grid[1] * grid[2] * grid[3]; }

  std::array<std::int64_t, 4> grid{1, 1, 1, 1};
  std::array<std::int64_t, 4> input_strides{};
  std::array<std::int64_t, 4> output_strides{};
  std::vector<Run> runs;
  std::vector<Instance> instances;
  /// The size of one matrix of weights.
  std::int64_t depth = 0;
  std::int64_t columns = 0;

  std::int64_t row_blocks = 1;
  std::int64_t column_blocks = 1;
  std::int64_t block_cycles = 0;
};

/// Weights as `pack` leaves them.
struct PackedWeights {
  const void* data;
  /// float32, float16 or bfloat16.
  DType dtype = DType::float32;
};

struct ProductOperands {
  const float* input;
  PackedWeights weights;
  float* output;
  /// Null for none. Whole panels are read, so `panel_width` floats must follow the last.
  const float* bias = nullptr;
  /// Null for none. It is laid out like the output.
  const float* residual = nullptr;
  Activation activation;
};

/// The product of a dense [rows, depth] matrix, with one instance, not yet cut into blocks.
Product dense_product(std::int64_t rows, std::int64_t depth, std::int64_t columns);

/// Computes at most `most_block_rows` rows, for some panels of the weights.
void multiply_block(const Product& product, const Product::Instance& instance,
                    const ProductOperands& operands, Range rows, Range panels);

/// Computes a range of rows, which are numbered through the instances, on the calling thread.
void multiply_rows(const Product& product, const ProductOperands& operands, Range rows);

/// Computes the whole product.
void multiply(const Product& product, const ProductOperands& operands, ThreadPool& pool);

}  // namespace netlift::kernels
