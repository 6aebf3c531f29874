#pragma once

#include <cstdint>
#include <memory>

#include "backends/cpu/kernels/product.h"

namespace netlift::train {

/// Floats that start on a cache line, for one use after another.
class Buffer {
 public:
  /// Room for `size` floats, and for the whole panel that a product reads from a bias. What the
  /// buffer held is lost if it must grow.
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

  /// output = activation(left * right + bias), on the kernel that serves models. Each sum is taken
  /// in one order, whatever the threads.
  void multiply(const Matrix& left, const Matrix& right, float* output, const float* bias = nullptr,
                const Activation& activation = {});

  /// Writes a matrix that is transposed in row-major order.
  void write_out(const Matrix& transposed, float* output);

  kernels::ThreadPool pool;

 private:
  const float* packed(const Matrix& matrix);

  kernels::Target target_;
  Buffer left_;
  Buffer right_;
};

}  // namespace netlift::train
