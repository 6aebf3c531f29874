#include "compose/random.h"

#include <bit>

#include "compose/shapes.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

NodeSeed read_seed(NodeContext& node) {
  if (!node.has("seed")) return std::nullopt;
  return std::bit_cast<std::uint32_t>(node.number("seed"));
}

Wire normal_numbers(NodeContext& node, Wire sizes, DType dtype) {
  const Wire numbers = random_normal(sizes, dtype, read_seed(node));
  return cast(numbers * node.number("scale", 1) + node.number("mean", 0), dtype);
}

Wire uniform_numbers(NodeContext& node, Wire sizes, DType dtype) {
  const double low = node.number("low", 0);
  const double high = node.number("high", 1);
  return cast(random_uniform(sizes, dtype, read_seed(node)) * (high - low) + low, dtype);
}

using Sampler = Wire(NodeContext& node, Wire sizes, DType dtype);

template <Sampler sample>
Wire read_random(NodeContext& node) {
  require(node.has("shape"), "the attribute \"shape\" is missing");
  return sample(node, node.index(0).integers(node.integers("shape")),
                node.dtype("dtype", DType::float32));
}

template <Sampler sample>
Wire read_random_like(NodeContext& node) {
  return sample(node, shape_of(node[0]), node.dtype("dtype", node[0].dtype()));
}

Wire read_bernoulli(NodeContext& node) {
  return cast(random_bernoulli(node[0], read_seed(node)), node.dtype("dtype", node[0].dtype()));
}

Wire read_multinomial(NodeContext& node) {
  const std::int64_t count = node.integer("sample_size", 1);
  require(count > 0, "the sample_size is ", count);
  const Wire logits = with_rank(node[0], 2);
  return cast(random_categorical(logits, logits.integers({count}), read_seed(node)),
              node.dtype("dtype", DType::int32));
}

}  // namespace

Family random_ops() {
  return {
      {"Bernoulli", read_bernoulli},
      {"Multinomial", read_multinomial},
      {"RandomNormal", read_random<normal_numbers>},
      {"RandomNormalLike", read_random_like<normal_numbers>},
      {"RandomUniform", read_random<uniform_numbers>},
      {"RandomUniformLike", read_random_like<uniform_numbers>},
  };
}

}  // namespace netlift::onnx
