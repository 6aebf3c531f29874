// Products of vectors, matrices and tensors.

#include <array>

#include "compose/complex.h"
#include "compose/einsum.h"
#include "compose/linear_algebra.h"
#include "read/keras/functions/arguments.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

Wire transpose_if_asked(Arguments& in, Wire x, std::string_view transposes,
                        std::string_view adjoins) {
  const bool is_adjoint = in.settings.flag(adjoins);
  if (in.settings.flag(transposes) || is_adjoint) x = matrix_transpose(x);
  return is_adjoint ? conjugate(x) : x;
}

KerasTensors matrix_product(Arguments& in) {
  in.settings.ignore("a_is_sparse b_is_sparse grad_a grad_b grad_x grad_y");
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  const bool widens = in.is_keras() && a.dtype() == DType::int8 && a.rank() > 1 && b.rank() > 1;
  const DType dtype = in.dtype(in.settings["output_type"], widens ? DType::int32 : a.dtype());
  return matmul(transpose_if_asked(in, cast(a, dtype), "transpose_a", "adjoint_a adj_x"),
                transpose_if_asked(in, cast(b, dtype), "transpose_b", "adjoint_b adj_y"));
}

Wire contract(Wire a, Wire b, const Axes& a_axes, const Axes& b_axes) {
  require(a_axes.size() == b_axes.size(), "the axes ", a_axes, " and ", b_axes, " do not pair up");
  std::string left = std::string("abcdefghijkl").substr(0, a.rank());
  std::string right = std::string("mnopqrstuvwx").substr(0, b.rank());
  std::string kept = left + right;
  for (std::size_t index = 0; index < a_axes.size(); ++index) {
    const char letter = left[resolve_axis(a_axes[index], a.rank())];
    std::erase(kept, letter);
    std::erase(kept, std::exchange(right[resolve_axis(b_axes[index], b.rank())], letter));
  }
  return einsum(text(left, ',', right, "->", kept), {a, b});
}

KerasTensors tensordot(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  const Json axes = in.get(2, "axes");
  if (axes.is_list()) return contract(a, b, axes.at(0).integers(), axes.at(1).integers());
  const int count = resolve_axis(in.integer(axes, 2), a.rank() + 1);
  return contract(a, b, axis_range(a.rank() - count, a.rank()), axis_range(0, count));
}

// Sums over the last axis of the first operand and this axis of the second.
FunctionBuilder dot_along(std::int64_t axis) {
  return [=](Arguments& in) {
    const auto [a, b] = in.pair(ScalarPromotion::strong);
    if (a.rank() == 0 || b.rank() == 0) return a * b;
    return contract(a, b, {-1}, {b.rank() == 1 ? -1 : axis});
  };
}

KerasTensors flat_dot(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  return matmul(flatten(a), flatten(b));
}

KerasTensors outer(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  return unsqueeze(flatten(a), {1}) * flatten(b);
}

KerasTensors kronecker_function(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::weak);
  return kronecker(a, b);
}

// A vector of two components has z = 0. The product of two such vectors is returned as its z alone.
KerasTensors cross(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  const auto axis = [&](std::string_view key) {
    return in.settings.integer("axis", in.settings.integer(key, -1));
  };
  const auto components = [&](Wire x, std::int64_t at) {
    const bool is_planar = x.shape()[at].number() == 2;
    return std::array{pick(x, at, 0), pick(x, at, 1), is_planar ? x.scalar(0) : pick(x, at, 2)};
  };
  const std::array u = components(a, axis("axisa"));
  const std::array v = components(b, axis("axisb"));
  const std::int64_t result_axis = axis("axisc");
  const Wire third = u[0] * v[1] - u[1] * v[0];
  if (a.shape()[axis("axisa")] == 2 && b.shape()[axis("axisb")] == 2) return third;
  return stack({u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], third}, result_axis);
}

KerasTensors einsum_function(Arguments& in) {
  in.settings.ignore("optimize");
  std::vector<Wire> operands = in.promoted(in.rest(0), ScalarPromotion::strong);
  for (Wire& operand : operands) {
    if (in.is_keras() && operand.dtype() == DType::int8) operand = int32(operand);
  }
  return einsum(in.string(in.is_keras() ? "subscripts" : "equation", ""), operands);
}

KerasTensors distances(Arguments& in) {
  const auto [a, b] = in.float_pair(ScalarPromotion::strong);
  return vector_norm(unsqueeze(a, {-2}) - unsqueeze(b, {-3}), 2, {-1}, false);
}

KerasTensors vandermonde(Arguments& in) {
  const Wire x = in.x();
  const Json columns = in.settings["N"];
  const Wire rising = arange(columns ? in.tensor(columns) : size_of(x, 0));
  const Wire exponents = in.settings.flag("increasing") ? rising : reverse(rising, 0);
  return power(unsqueeze(x, {-1}), cast(exponents, x.dtype()));
}

}  // namespace

FunctionEntries product_functions() {
  return {
      {"Matmul tf.matmul op.MatMul op.BatchMatMul op.BatchMatMulV2", matrix_product},
      {"Tensordot tf.tensordot", tensordot},
      {"Dot", dot_along(-2)},
      {"Inner", dot_along(-1)},
      {"Vdot", flat_dot},
      {"Outer", outer},
      {"Kron", kronecker_function},
      {"Cross tf.cross", cross},
      {"Einsum op.Einsum", einsum_function},
      {"CDist", distances},
      {"Vander", vandermonde},
  };
}

}  // namespace netlift::keras::functions
