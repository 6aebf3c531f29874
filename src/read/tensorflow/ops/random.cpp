#include "read/tensorflow/ops/random.h"

#include "compose/require.h"
#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

constexpr const char* is_random = "its result is random, so there is no one answer to give";

// Stands in for a random tensor. Inside a branch it fails only the runs that take that branch.
EdgeValue random_result(const NodeContext& node, Wire sizes, DType dtype) {
  const Wire like = full(sizes, dtype, 0);
  if (node.scope.is_conditional) {
    return emit(ops::Require{is_random}, {like, node.scalar(DType::boolean, 0)});
  }
  const auto blocker = std::make_shared<Blocker>(Blocker{node.scope.graph.origin(), is_random});
  return add_unsupported(node.scope.graph, blocker, {{dtype, like.shape()}})[0];
}

EdgeValues read_random(NodeContext& node) {
  // No number is drawn, so seeds and bounds do not matter.
  node.ignore("seed seed2");
  node.ignore_operands(1, node.size());
  const bool is_of_integers = node.def.op == "RandomUniformInt";
  EdgeValue result =
      random_result(node, node[0], node.dtype(is_of_integers ? "Tout" : "dtype", DType::float32));
  if (node.def.op.find("Uniform") != std::string::npos && is_float(result.wire.dtype())) {
    result.noise = std::make_shared<UniformNoise>(UniformNoise{node[0]});
  }
  return {result};
}

EdgeValues read_get_key_counter(NodeContext& node) {
  node.ignore_operands(0, 1);
  const Wire sizes = node.constant(Tensor::of<std::int64_t>({1}, {1}));
  return {random_result(node, sizes, DType::uint64), random_result(node, sizes, DType::uint64)};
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
      {"RandomStandardNormal RandomUniform RandomUniformInt StatelessRandomNormal "
       "StatelessRandomNormalV2 StatelessRandomUniform StatelessRandomUniformV2 "
       "StatelessTruncatedNormal StatelessTruncatedNormalV2 TruncatedNormal",
       read_random},
      {"StatelessRandomGetKeyCounter", read_get_key_counter},
  };
}

}  // namespace netlift::tensorflow
