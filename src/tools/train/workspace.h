#pragma once

#include <cstdint>
#include <memory>

#include "backends/cpu/kernels/product.h"

namespace netlift::train {

/// A reusable array of floats that starts on a cache line.
class Buffer {
 public:
  /// Makes room for `size` floats, plus padding, since the product kernel reads a bias in whole
  /// panels. The content is lost if the buffer has to grow.
  float* reserve(std::int64_t size);
  float* data() const { return reinterpret_cast<float*>(memory_.get()); }

 private:
  std::shared_ptr<std::byte> memory_;
  std::int64_t capacity_ = 0;
};

/// A row-major array, or its transpose.
struct Matrix {
  const float* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  bool is_transposed = false;

  std::int64_t size() const { return rows * columns; }
  Matrix transposed() const { return {data, columns, rows, !is_transposed}; }
};

/// The threads and the working memory that all layers share.
class Workspace {
 public:
  explicit Workspace(int threads) : pool(threads), target_(kernels::host_target(pool.threads())) {}

  /// output = activation(left * right + bias), on the kernel that inference uses. The order of each
  /// sum does not depend on the number of threads.
  void multiply(const Matrix& left, const Matrix& right, float* output, const float* bias = nullptr,
                const Activation& activation = {});

  /// Copies a matrix whose `is_transposed` is set to `output`, in row-major order.
  void copy_transposed(const Matrix& transposed, float* output);

  kernels::ThreadPool pool;

 private:
  /// The right operand in the product kernel's layout, which is panels of `panel_width` columns.
  const float* packed(const Matrix& matrix);

  kernels::Target target_;
  Buffer left_;
  Buffer right_;
};

}  // namespace netlift::train
