#include "runtime/lowering.h"

#include <algorithm>
#include <cfloat>

#include "ops/activate.h"
#include "ops/softmax.h"
#include "ops/unary.h"
#include "passes/match.h"

namespace netlift::runtime {
namespace {

template <class Test>
bool all_tensors(const Node& node, Test test) {
  const auto passes = [&](Value value) { return !value || test(value); };
  return std::ranges::all_of(node.inputs, passes) && std::ranges::all_of(node.outputs, passes);
}

// True if the node's small results are those of an exponential.
bool is_exponential(const Node& node) {
  if (const auto* op = node.op.as<ops::Unary>()) return op->function == UnaryFunction::exp;
  if (const auto* op = node.op.as<ops::Softmax>()) return !op->log;
  const auto* op = node.op.as<ops::Activate>();
  return op != nullptr && (op->activation.kind == Activation::Kind::sigmoid ||
                           op->activation.kind == Activation::Kind::softplus);
}

}  // namespace

Lowering::Lowering(const Graph& graph, const kernels::Target& target, Sizing sizing)
    : graph_(graph),
      target_(target),
      sizing_(sizing),
      uses_(count_uses(graph)),
      readers_(graph.value_count()),
      is_claimed_(graph.value_count()) {
  for (const Node& node : graph.nodes()) {
    if (!is_pending(node)) continue;
    least_epsilon_ = std::min(least_epsilon_, passes::least_epsilon(graph, node));
    for (const Value input : node.inputs) {
      if (input) readers_[input.index].push_back(&node);
    }
  }
}

bool Lowering::may_flush_denormals() const { return least_epsilon_ >= passes::nearly_denormal; }

bool Lowering::is_pending(const Node& node) const {
  const auto is_computed = [&](Value value) { return uses(value) > 0 && !constant(value); };
  return std::ranges::any_of(node.outputs, is_computed) && !is_claimed_[node.outputs[0].index];
}

bool Lowering::suits_kernels(const Node& node) const {
  if (least_epsilon_ < FLT_MIN && is_exponential(node)) return false;
  return is_pending(node) && graph_.dtype(node.outputs[0]) == DType::float32 &&
         has_fixed_shapes(graph_, node) &&
         all_tensors(node, [&](Value value) { return graph_.shape(value).size() != Dim(0); });
}

const Node* Lowering::follower(const Step& step) const {
  const Value output = step.outputs()[0];
  if (uses(output) != 1 || readers(output).empty()) return nullptr;
  return suits_kernels(*readers(output)[0]) ? readers(output)[0] : nullptr;
}

void Lowering::claim(const Step& step) {
  for (const Node* node : step.nodes) is_claimed_[node->outputs[0].index] = true;
}

bool has_fixed_shapes(const Graph& graph, const Node& node) {
  return all_tensors(node, [&](Value value) { return graph.shape(value).is_fixed(); });
}

}  // namespace netlift::runtime
