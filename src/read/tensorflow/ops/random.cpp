#include "read/tensorflow/ops/random.h"

#include <bit>

#include "compose/random.h"
#include "compose/require.h"
#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// The first seed is the graph's and the second the op's own. If both are 0 there is none.
NodeSeed read_seed(NodeContext& node) {
  const std::uint64_t of_graph = node.integer("seed", 0);
  const std::uint64_t of_op = node.integer("seed2", 0);
  return seed_unless_zero(static_cast<std::int64_t>(std::rotl(of_graph, 32) ^ of_op));
}

template <Wire (*draw)(Wire sizes, DType, NodeSeed)>
Wire read_random(NodeContext& node) {
  const DType dtype = node.dtype("dtype", DType::float32);
  return cast(draw(node[0], dtype, read_seed(node)), dtype);
}

// Marks uniform numbers as those from which a dropout may make its mask.
EdgeValues as_noise(const NodeContext& node, EdgeValue numbers) {
  numbers.noise = std::make_shared<UniformNoise>(UniformNoise{node[0]});
  return {numbers};
}

EdgeValues read_uniform(NodeContext& node) {
  return as_noise(node, read_random<random_uniform>(node));
}

Wire read_uniform_integers(NodeContext& node) {
  return cast(random_integers(node[0], node[1], node[2], read_seed(node)),
              node.dtype("Tout", node[1].dtype()));
}

Wire read_multinomial(NodeContext& node) {
  return cast(random_categorical(with_rank(node[0], 2), node[1], read_seed(node)),
              node.dtype("output_dtype", DType::int64));
}

// Stands in for the result of a stateless op, which is a fixed function of its seed operand. Any
// other numbers than TensorFlow's would be a wrong answer. Inside a branch it fails only the runs
// that take that branch.
EdgeValue stateless_result(const NodeContext& node, Wire sizes, DType dtype) {
  constexpr const char* reason = "the numbers of a stateless random op cannot be reproduced";
  const Wire like = full(sizes, dtype, 0);
  if (node.scope.is_conditional) {
    return emit(ops::Require{reason}, {like, node.scalar(DType::boolean, 0)});
  }
  const auto blocker = std::make_shared<Blocker>(Blocker{node.scope.graph.origin(), reason});
  return add_unsupported(node.scope.graph, blocker, {{dtype, like.shape()}})[0];
}

EdgeValues read_stateless(NodeContext& node) {
  node.ignore_operands(1, node.size());
  return {stateless_result(node, node[0], node.dtype("dtype", DType::float32))};
}

EdgeValues read_stateless_uniform(NodeContext& node) {
  return as_noise(node, read_stateless(node)[0]);
}

EdgeValues read_get_key_counter(NodeContext& node) {
  node.ignore_operands(0, 1);
  const Wire sizes = node.constant(Tensor::of<std::int64_t>({1}, {1}));
  return {stateless_result(node, sizes, DType::uint64),
          stateless_result(node, sizes, DType::uint64)};
}

// `value` broadcast to the noise's shape, with a check that the dropout is off.
Wire constant_mask(const NodeContext& node, const UniformNoise& noise, Wire value, Wire is_off) {
  const std::string reason =
      "dropout is switched on, so the result is random; "
      "feed a keep probability of 1 or a rate of 0";
  const Wire checked = node.scope.is_conditional ? emit(ops::Require{reason}, {value, is_off})
                                                 : with_check(value, is_off, reason);
  return emit(ops::Expand{}, {checked, noise.sizes});
}

// TensorFlow 1's mask is floor(keep_probability + noise), and TensorFlow 2's is noise >= rate.
// `noisy` is the index of the operand that is noise.
void track_arithmetic(const NodeContext& node, int noisy, EdgeValue& output) {
  const std::string& op = node.def.op;
  const std::shared_ptr<const UniformNoise>& noise = node.operand(noisy).noise;
  const Wire other = node[1 - noisy];
  const bool adds = op == "Add" || op == "AddV2";
  if (other.shape() == Shape{} && other.fact().scalar() == (adds ? 0 : 1) &&
      (adds || op == "Mul")) {
    output.noise = noise;
  } else if (adds && !noise->offset) {
    output.noise = std::make_shared<UniformNoise>(UniformNoise{noise->sizes, other});
  } else if (noisy == 0 && !noise->offset && (op == "GreaterEqual" || op == "Less")) {
    const bool keeps_above = op == "GreaterEqual";
    const Wire is_off = keeps_above ? (other <= 0) : (other >= 1);
    output = constant_mask(node, *noise, is_off, is_off);
  }
}

}  // namespace

void simplify_dropout(const NodeContext& node, EdgeValues& outputs) {
  if (outputs.size() != 1 || node.size() == 0) return;
  const std::shared_ptr<const UniformNoise>& first = node.operand(0).noise;
  if (node.def.op == "Floor" && first && first->offset) {
    const Wire is_whole = equal(floor(first->offset), first->offset);
    outputs[0] = constant_mask(node, *first, first->offset, is_whole);
  } else if (node.size() == 2 && bool(first) != bool(node.operand(1).noise)) {
    track_arithmetic(node, first ? 0 : 1, outputs[0]);
  }
}

Family random_ops() {
  return {
      {"Multinomial", read_multinomial},
      {"RandomStandardNormal", read_random<random_normal>},
      {"RandomUniform", read_uniform},
      {"RandomUniformInt", read_uniform_integers},
      {"TruncatedNormal", read_random<random_truncated_normal>},
      {"StatelessRandomNormal StatelessRandomNormalV2 StatelessTruncatedNormal "
       "StatelessTruncatedNormalV2",
       read_stateless},
      {"StatelessRandomUniform StatelessRandomUniformV2", read_stateless_uniform},
      {"StatelessRandomGetKeyCounter", read_get_key_counter},
  };
}

}  // namespace netlift::tensorflow
