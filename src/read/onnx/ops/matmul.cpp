#include "compose/einsum.h"
#include "compose/linear_algebra.h"
#include "ops/gather.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

Wire read_matmul(NodeContext& node) {
  require(node[0].rank() > 0 && node[1].rank() > 0, "a matrix product cannot take a scalar");
  return matmul(node[0], node[1]);
}

Wire read_gemm(NodeContext& node) {
  // From opset 29 on the first factor has any number of axes.
  const bool is_matrix = node.opset() < 29;
  if (is_matrix) node.declare_outputs({{node[0].dtype(), Shape::unknown(2)}});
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

// Multiplies every row by every group's matrix and then picks the wanted products. Gathering each
// row's matrices first would copy the weights once for each row.
Wire read_grouped_matmul(NodeContext& node) {
  require(node[0].rank() == 2 && node[2].rank() == 2,
          "the input and the group indices must be matrices");
  Wire all =
      matmul(node[0], transpose(node[1], node.flag("transB") ? Axes{0, 2, 1} : Axes{0, 1, 2}));
  if (node.optional(3)) all = all + unsqueeze(node[3], {1});
  return emit(ops::Gather{.axis = 1, .batch_axes = 1, .wraps_negative = false},
              {transpose(all, {1, 0, 2}), node[2]});
}

Wire read_einsum(NodeContext& node) {
  std::string equation = node.string("equation");
  std::erase(equation, ' ');
  return einsum(equation, node.inputs());
}

}  // namespace

Family matmul_ops() {
  return {
      {"Det", +[](NodeContext& node) { return determinant(node[0]); }, in_float32},
      {"Einsum", read_einsum, in_float32},
      {"Gemm", read_gemm, in_float32},
      {"GroupedMatMul", read_grouped_matmul, in_float32},
      {"MatMul", read_matmul, in_float32},
  };
}

}  // namespace netlift::onnx
