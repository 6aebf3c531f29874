
#include "base/option.h"
#include "compose/deferred.h"
#include "compose/einsum.h"
#include "compose/linear_algebra.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

// A vector has no transpose, and stays as it is.
Wire transposed_if(bool is_transposed, Wire x) {
  return is_transposed && x.rank() >= 2 ? matrix_transpose(x) : x;
}

Wire matrix_product(OpReader& op) {
  const auto operand = [&](std::string_view name, std::string_view flag) {
    return transposed_if(op.flag(flag), op.input(name));
  };
  const Wire y = matmul(operand("X", "transpose_X trans_x transpose_x"),
                        operand("Y", "transpose_Y trans_y transpose_y"));
  const double alpha = op.number("alpha", 1);
  return alpha == 1 ? y : y * alpha;
}

Wire flattening_product(OpReader& op) {
  const Wire x = flatten_from(op.input("X"), op.integer("x_num_col_dims", 1));
  const Wire weights = op.input("Y");
  const std::int64_t axis = op.integer("y_num_col_dims", 1);
  const Wire y = matmul(x, as_matrix(weights, axis));
  if (axis == weights.rank() - 1) return y;
  return reshape(
      y, {sizes_of(y, 0, y.rank() - 1), sizes_of(weights, static_cast<int>(axis), weights.rank())});
}

Wire linear(OpReader& op) {
  return matmul(op.input(), transposed_if(op.flag("transpose_weight"), op.input("W"))) +
         op.input("Bias");
}

// What Paddle's own optimiser makes of a product, a bias and a ReLU.
Wire fused_dense(OpReader& op) {
  op.ignore_if_off("padding_weights", 0);
  op.ignore("@ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE@");
  Wire y = matmul(flatten_from(op.input("Input"), op.integer("in_num_col_dims", 1)), op.input("W"));
  if (const Wire bias = op.optional_input("Bias")) y = y + reshape(bias, {-1});
  return op.choice("activation_type", {"", "relu"}) == 0 ? y : relu(y);
}

Wire addmm(OpReader& op) {
  return matmul(op.input("X"), op.input("Y")) * op.number("Alpha alpha", 1) +
         op.input("Input") * op.number("Beta beta", 1);
}

Wire cross_product(OpReader& op) {
  // Paddle's default axis, which stands for the first one of size 3.
  constexpr std::int64_t first_of_size_three = 9;
  const std::int64_t given = op.integer("dim axis", first_of_size_three);
  const Wire x = op.input("X");
  const auto build = [given](const std::vector<Wire>& in) {
    std::int64_t axis = given;
    for (int next = 0; axis == first_of_size_three && next < in[0].rank(); ++next) {
      require(in[0].shape()[next].is_number(), "its axis depends on a size; fix that with ",
              option("shapes"));
      if (in[0].shape()[next] == 3) axis = next;
    }
    require(may_equal(in[0].shape()[resolve_axis(axis, in[0].rank())], 3),
            "a cross product needs an axis of size 3");
    const auto turned = [&](Wire v, std::int64_t by) { return roll(v, {axis}, v.integers({-by})); };
    return turned(in[0], 1) * turned(in[1], 2) - turned(in[0], 2) * turned(in[1], 1);
  };
  return once_known(given != first_of_size_three || x.shape().is_fixed(), {x, op.input("Y")},
                    {x.dtype(), x.shape()}, build);
}

Wire multi_dot(OpReader& op) {
  const std::vector<Wire> factors = op.inputs();
  require(factors.size() >= 2, "it needs two factors or more");
  Wire y = factors[0];
  for (std::size_t index = 1; index < factors.size(); ++index) y = matmul(y, factors[index]);
  return y;
}

Wire bilinear_product(OpReader& op) {
  const Wire y = einsum("bi,oij,bj->bo", {op.input("X"), op.input("Weight"), op.input("Y")});
  const Wire bias = op.optional_input("Bias");
  return bias ? y + bias : y;
}

}  // namespace

OpFamily product_ops() {
  return {
      {"matmul matmul_v2 bmm", matrix_product, "X Y"},
      {"mul matmul_with_flatten", flattening_product, "X Y"},
      {"linear_v2", linear, "X W Bias"},
      {"fc", fused_dense, "Input W Bias"},
      {"addmm baddbmm", addmm, "Input X Y"},
      {"einsum",
       [](OpReader& op) { return einsum(op.string("equation", ""), op.inputs("Operands")); },
       "Operands"},
      {"dot", [](OpReader& op) { return sum(op.input("X") * op.input("Y"), {-1}); }, "X Y"},
      {"mv", [](OpReader& op) { return matmul(op.input(), op.input("Vec")); }, "X Vec"},
      {"kron", [](OpReader& op) { return kronecker(op.input("X"), op.input("Y")); }, "X Y"},
      {"cross", cross_product, "X Y"},
      {"multi_dot", multi_dot},
      {"bilinear bilinear_tensor_product", bilinear_product, "X Y Weight Bias"},
      {"matrix_power", [](OpReader& op) { return matrix_power(op.input(), op.integer("n")); }},
  };
}

}  // namespace netlift::paddle
