#include "compose/expression.h"
#include "fuzz/exercise.h"
#include "fuzz/target.h"
#include "model/loaded_model.h"
#include "tensor/random.h"

namespace netlift::fuzz {
namespace {

std::vector<Input> expression_seeds() {
  std::vector<Input> seeds;
  for (const char* source : {
           "-x0**2 + 2**-1 * (x0 > 0.5) / sqrt(4) - 7 // 2 % x1",
           "relu((x0 - x1) @ w0 + w1)",
           "mean(x0, axis=(1, 2), keepdims=True) + sum(x1, -1)[..., None] - max(x0, 1, True)",
           "x0[:, -1, ::-2] + x1[1, None, ..., 0:4:2, None][0, 0, :, 0]",
           "concatenate([x0[0, 0, :1], x1[..., 1, 2]], 0)",
           "where((x0 < 0) | (x1 == 1) & (x0 != x1), exp(x0), clip(x1, 0, 6))",
           "transpose(reshape(x0, (-1, 2, 2, 3)), (0, 3, 1, 2))",
           "softmax(leaky_relu(x0, 0.1), axis=1) * maximum(tanh(x1), minimum(x0, 0))",
           "squeeze(expand_dims(stack([x0, x1], axis=1), 0), 0)",
           "matmul(var(x0, axis=1), w0) + cumsum(pow(w1, 2), 0) + log_softmax(w1) * pi",
           "cast(argmax(x0, 2), 'float32') + hard_sigmoid(cast(x1, 'int32') % 2, 0.2)[..., 0]",
           "gelu(round(x0) // sign(x1)) + cast(x1, 'int64') ** 3 // -2 + argmin(x1, 0)",
           "l2_normalize(x0, axis=-1) * std(x1, 0) + prod(x0) + abs(log(sigmoid(x1)))",
       }) {
    seeds.push_back({"expression", source});
  }
  return seeds;
}

void run_expression(const Input& input) {
  Network network{.limits = small_limits};
  Graph& graph = network.graph;
  const auto operand = [&](const char* name, DType dtype) {
    return Wire(graph, graph.add_input(name, dtype, {Dim::symbol("batch"), 3, 4}));
  };
  const auto values = [](DType dtype, std::vector<std::int64_t> shape) {
    return random_tensor(dtype, std::move(shape), 1, 0, 3);
  };
  const std::vector<Wire> operands{operand("a", DType::float32), operand("b", DType::uint8)};
  const std::vector<Wire> weights{operands[0].constant(values(DType::float32, {4, 4})),
                                  operands[0].constant(values(DType::float32, {4}))};
  const Budget budget(small_limits);
  graph.add_output("y", expression(input.content, operands, weights).value());
  const std::vector<NamedTensor> inputs{{"a", values(DType::float32, {2, 3, 4})},
                                        {"b", values(DType::uint8, {2, 3, 4})}};
  exercise(ModelAccess::model_of("expression", std::move(network)), inputs);
}

}  // namespace

Target expression_target() { return {expression_seeds, run_expression}; }

}  // namespace netlift::fuzz
