#include "read/tensorflow/ops/random.h"

#include "compose/require.h"
#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

constexpr const char* is_random = "its result is random, so there is no one answer to give";

// In a branch, the refusal waits for a run that takes it.
Item random_item(const Call& call, Wire sizes, DType dtype) {
  const Wire like = full(sizes, dtype, 0);
  if (call.frame.is_conditional) {
    return emit(ops::Require{is_random}, {like, call.scalar(DType::boolean, 0)});
  }
  const auto blocker = std::make_shared<Blocker>(Blocker{call.frame.graph.origin(), is_random});
  return blocked(call.frame.graph, blocker, {{dtype, like.shape()}})[0];
}

Items random(Call& call) {
  // No number is drawn, so seeds and bounds do not matter.
  call.ignore({"seed", "seed2"});
  call.ignore_operands(1, call.size());
  const bool is_of_integers = call.node.op == "RandomUniformInt";
  Item item =
      random_item(call, call[0], call.dtype(is_of_integers ? "Tout" : "dtype", DType::float32));
  if (call.node.op.find("Uniform") != std::string::npos && is_float(item.wire.dtype())) {
    item.noise = std::make_shared<Noise>(Noise{call[0]});
  }
  return {item};
}

Items generator_state(Call& call) {
  call.ignore_operands(0, 1);
  const Wire sizes = call.constant(Tensor::of<std::int64_t>({1}, {1}));
  return {random_item(call, sizes, DType::uint64), random_item(call, sizes, DType::uint64)};
}

// `value` at every place of the noise, as long as the dropout is off.
Wire vanished(const Call& call, const Noise& noise, Wire value, Wire is_off) {
  const std::string reason =
      "dropout is switched on, so the result is random; "
      "feed a keep probability of 1 or a rate of 0";
  const Wire checked = call.frame.is_conditional ? emit(ops::Require{reason}, {value, is_off})
                                                 : provided(value, is_off, reason);
  return emit(ops::Expand{}, {checked, noise.sizes});
}

void follow_arithmetic(const Call& call, int noisy, Item& output) {
  const std::string& op = call.node.op;
  const std::shared_ptr<const Noise>& noise = call.item(noisy).noise;
  const Wire other = call[1 - noisy];
  const bool adds = op == "Add" || op == "AddV2";
  if (other.shape() == Shape{} && other.fact().scalar() == (adds ? 0 : 1) &&
      (adds || op == "Mul")) {
    output.noise = noise;
  } else if (adds && !noise->offset) {
    output.noise = std::make_shared<Noise>(Noise{noise->sizes, other});
  } else if (noisy == 0 && !noise->offset && (op == "GreaterEqual" || op == "Less")) {
    const bool keeps_above = op == "GreaterEqual";
    const Wire is_off = keeps_above ? compare(Relation::less_equal, other, 0)
                                    : compare(Relation::greater_equal, other, 1);
    output = vanished(call, *noise, is_off, is_off);
  }
}

}  // namespace

void follow_noise(const Call& call, Items& outputs) {
  if (outputs.size() != 1 || call.size() == 0) return;
  const std::shared_ptr<const Noise>& first = call.item(0).noise;
  if (call.node.op == "Floor" && first && first->offset) {
    const Wire is_whole = compare(Relation::equal, floor(first->offset), first->offset);
    outputs[0] = vanished(call, *first, first->offset, is_whole);
  } else if (call.size() == 2 && bool(first) != bool(call.item(1).noise)) {
    follow_arithmetic(call, first ? 0 : 1, outputs[0]);
  }
}

Table noise_ops() {
  return {
      {"RandomStandardNormal", random},     {"RandomUniform", random},
      {"RandomUniformInt", random},         {"StatelessRandomGetKeyCounter", generator_state},
      {"StatelessRandomNormal", random},    {"StatelessRandomNormalV2", random},
      {"StatelessRandomUniform", random},   {"StatelessRandomUniformV2", random},
      {"StatelessTruncatedNormal", random}, {"StatelessTruncatedNormalV2", random},
      {"TruncatedNormal", random},
  };
}

}  // namespace netlift::tensorflow
