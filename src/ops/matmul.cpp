#include "ops/matmul.h"

#include "ops/products.h"
#include "ops/rules.h"

namespace netlift::ops {
namespace {

template <class Wide>
void multiply_matrices(const Tensor& a, const Tensor& b, Tensor& y) {
  const int batch_rank = y.rank() - 2;
  const std::int64_t rows = y.shape()[batch_rank];
  const std::int64_t columns = y.shape().back();
  const std::int64_t depth = a.shape().back();
  const Extents a_strides = broadcast_strides(batch_sizes(a), batch_rank);
  const Extents b_strides = broadcast_strides(batch_sizes(b), batch_rank);
  std::int64_t y_at = 0;
  for_each_position(batch_sizes(y), [&](const Extents& batch) {
    const std::int64_t a_at = offset_of(batch, a_strides) * rows * depth;
    const std::int64_t b_at = offset_of(batch, b_strides) * depth * columns;
    for (std::int64_t row = 0; row < rows; ++row, y_at += columns) {
      for (std::int64_t column = 0; column < columns; column += sums_at_once) {
        Sums<Wide> sums(columns - column);
        sums.add_product(a, a_at + row * depth, b, b_at + column, depth, columns);
        sums.store(y, y_at + column);
      }
    }
  });
}

}  // namespace

std::vector<DType> MatMul::dtypes(Facts in) const {
  require(in[0].dtype != DType::boolean, "a matrix product is not defined on bool");
  return {common_dtype(in, 0, 2)};
}

std::vector<Shape> MatMul::shapes(Facts in) const {
  const Shape& a = in[0].shape;
  const Shape& b = in[1].shape;
  require(a.rank() >= 2 && b.rank() >= 2, "a matrix product needs two axes or more, not ", a,
          " and ", b);
  require(may_equal(a[-1], b[-2]), "the input has ", a[-1], " features but the matrix expects ",
          b[-2]);
  return {join(broadcast(a.part(0, a.rank() - 2), b.part(0, b.rank() - 2)), {a[-2], b[-1]})};
}

void MatMul::run(Inputs in, Outputs out) const {
  if (is_float(out[0].dtype())) return multiply_matrices<double>(in[0], in[1], out[0]);
  if (out[0].dtype() == DType::complex64) return multiply_matrices<Complex>(in[0], in[1], out[0]);
  multiply_matrices<std::uint64_t>(in[0], in[1], out[0]);
}

Dim MatMul::macs(Facts in, const Shape& output) const { return output.size() * in[1].shape[-2]; }

}  // namespace netlift::ops
