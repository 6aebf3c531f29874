#include "compose/expression.h"

#include "compose/einsum.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

std::vector<Wire> constants(Graph& graph, const std::vector<Tensor>& tensors) {
  std::vector<Wire> wires;
  wires.reserve(tensors.size());
  for (const Tensor& tensor : tensors) wires.emplace_back(graph, graph.add_constant(tensor));
  return wires;
}

Tensor value_of(std::string_view text, const std::vector<Tensor>& inputs,
                const std::vector<Tensor>& weights = {}) {
  Graph graph;
  return expression(text, constants(graph, inputs), constants(graph, weights))
      .fact()
      .constant.tensor();
}

Tensor einsum_of(std::string_view equation, const std::vector<Tensor>& operands) {
  Graph graph;
  return einsum(equation, constants(graph, operands)).fact().constant.tensor();
}

TEST(Expression, HasPythonsPrecedence) {
  const Tensor x = floats({1}, {3});
  EXPECT_TRUE(agrees(value_of("-x**2 + 2**-1 * 4", {x}), floats({1}, {-7})));
  EXPECT_TRUE(agrees(value_of("10 - x - 1 + 7 // 2 % 2", {x}), floats({1}, {7})));
  EXPECT_TRUE(agrees(value_of("x * (x > 2) / sqrt(4)", {x}), floats({1}, {1.5F})));
}

TEST(Expression, DividesBytesAsFloats) {
  EXPECT_TRUE(agrees(value_of("x/127.5-1", {Tensor::of<std::uint8_t>({2}, {0, 255})}),
                     floats({2}, {-1, 1})));
}

TEST(Expression, NamesSeveralInputsAndWeights) {
  EXPECT_TRUE(
      agrees(value_of("relu((x0 - x1) @ w0 + w1)", {floats({1, 2}, {3, 1}), floats({1, 2}, {1, 0})},
                      {counting({2, 2}), floats({2}, {-9, 1})}),
             floats({1, 2}, {0, 6})));
}

TEST(Expression, ReducesAndSlicesAsNumPyDoes) {
  const Tensor x = counting({2, 2, 3});
  EXPECT_TRUE(agrees(value_of("mean(x, axis=(1, 2), keepdims=True)", {x}),
                     floats({2, 1, 1}, {2.5F, 8.5F})));
  EXPECT_TRUE(agrees(value_of("x[:, -1, ::-2]", {x}), floats({2, 2}, {5, 3, 11, 9})));
  EXPECT_TRUE(agrees(value_of("x[1, None, ..., 0, None]", {x}), floats({1, 2, 1}, {6, 9})));
  EXPECT_TRUE(agrees(value_of("concatenate([x[0, 0, :1], x[..., 1, 2]], 0)", {x}),
                     floats({3}, {0, 5, 11})));
}

TEST(Expression, SaysWhatIsWrong) {
  const Tensor x = counting({2});
  EXPECT_REFUSED(value_of("x +", {x}), "in the expression \"x +\": expected a value at the end");
  EXPECT_REFUSED(value_of("x y", {x}), "expected an operator before \"y\"");
  EXPECT_REFUSED(value_of("x", {x, x}), "\"x\" is not defined; the layer has \"x0\" and \"x1\"");
  EXPECT_REFUSED(value_of("sigmod(x)", {x}), "did you mean \"sigmoid\"");
  EXPECT_REFUSED(value_of("K.relu(x)", {x}), "without \"K.\"");
  EXPECT_REFUSED(value_of("relu(x, alpha=0.1)", {x}), "relu: it takes no argument alpha");
  EXPECT_REFUSED(value_of("leaky_relu(x)", {x}), "the argument slope is missing");
  EXPECT_REFUSED(value_of("x[0, 0]", {x}), "too many for the shape [2]");
  EXPECT_REFUSED(value_of("1 + 2", {x}), "expected a tensor but found a number");
  EXPECT_REFUSED(value_of(std::string(9999, '('), {x}), "nested more than 64 deep");
}

TEST(Einsum, ContractsSumsAndTakesDiagonals) {
  const Tensor square = counting({2, 2});
  EXPECT_TRUE(
      agrees(einsum_of("ij,kj->ki", {square, floats({1, 2}, {1, 10})}), floats({1, 2}, {10, 32})));
  EXPECT_TRUE(agrees(einsum_of("...i, ...i -> ...", {square, floats({2}, {1, 10})}),
                     floats({2}, {10, 32})));
  EXPECT_TRUE(
      agrees(einsum_of("j,i", {floats({2}, {1, 2}), floats({1}, {3})}), floats({1, 2}, {3, 6})));
  EXPECT_TRUE(agrees(einsum_of("ii", {square}), floats({}, {3})));
  EXPECT_TRUE(
      agrees(einsum_of("ab,bc,cd->ad", {square, square, square}), floats({2, 2}, {6, 11, 22, 39})));
  EXPECT_REFUSED(einsum_of("ijk->i", {square}), "do not suit the shape [2, 2]");
}

}  // namespace
}  // namespace netlift::test
