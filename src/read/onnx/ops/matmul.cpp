#include "compose/einsum.h"
#include "compose/linear_algebra.h"
#include "ops/gather.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

Wire read_matmul(Call& node) {
  require(node[0].rank() > 0 && node[1].rank() > 0, "a matrix product cannot take a scalar");
  return matmul(node[0], node[1]);
}

Wire read_gemm(Call& node) {
  // From opset 29 on the first factor has any number of axes.
  const bool is_matrix = node.opset() < 29;
  if (is_matrix) node.promise({{node[0].dtype(), Shape::unknown(2)}});
  const auto matrix = [&](int input, std::string_view attribute) {
    return transpose(node[input], node.flag(attribute) ? Axes{1, 0} : Axes{0, 1});
  };
  Wire left = is_matrix ? matrix(0, "transA") : Wire(node[0]);
  require(is_matrix || left.rank() > 0, "a matrix product cannot take a scalar");
  if (!is_matrix && node.flag("transA") && left.rank() > 1) left = move_axis(left, -1, -2);
  const auto scaled = [](Wire x, double factor) { return factor == 1 ? x : x * factor; };
  const Wire product = scaled(matmul(left, matrix(1, "transB")), node.number("alpha", 1));
  const Wire bias = node.optional(2);
  const double beta = node.number("beta", 1);
  return bias && beta != 0 ? product + scaled(bias, beta) : product;
}

// Every group multiplies every row. Gathering each row's matrices instead would copy them all.
Wire read_grouped_matmul(Call& node) {
  require(node[0].rank() == 2 && node[2].rank() == 2,
          "the input and the group indices must be matrices");
  Wire all =
      matmul(node[0], transpose(node[1], node.flag("transB") ? Axes{0, 2, 1} : Axes{0, 1, 2}));
  if (node.optional(3)) all = all + unsqueeze(node[3], {1});
  return emit(ops::Gather{.axis = 1, .batch_axes = 1, .wraps_negative = false},
              {transpose(all, {1, 0, 2}), node[2]});
}

Wire read_einsum(Call& node) {
  std::string equation = node.word("equation");
  std::erase(equation, ' ');
  return einsum(equation, node.inputs());
}

}  // namespace

Family product_ops() {
  return {
      {"Det", [](Call& node) { return determinant(node[0]); }, Reading::widened},
      {"Einsum", read_einsum, Reading::widened},
      {"Gemm", read_gemm, Reading::widened},
      {"GroupedMatMul", read_grouped_matmul, Reading::widened},
      {"MatMul", read_matmul, Reading::widened},
  };
}

}  // namespace netlift::onnx
