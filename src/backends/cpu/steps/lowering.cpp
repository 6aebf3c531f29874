#include "backends/cpu/steps/lowering.h"

#include <cfloat>

#include "ops/activate.h"
#include "ops/softmax.h"
#include "ops/unary.h"
#include "passes/match.h"

namespace netlift::cpu {
namespace {

// True if the node's small results are those of an exponential.
bool is_exponential(const Node& node) {
  if (const auto* op = node.op.as<ops::Unary>()) return op->function == UnaryFunction::exp;
  if (const auto* op = node.op.as<ops::Softmax>()) return !op->log;
  const auto* op = node.op.as<ops::Activate>();
  return op != nullptr && (op->activation.kind == Activation::Kind::sigmoid ||
                           op->activation.kind == Activation::Kind::softplus);
}

}  // namespace

bool Lowering::may_flush_denormals() const {
  return traits_.least_epsilon >= passes::nearly_denormal;
}

bool Lowering::suits_float_kernels(const Node& node) const {
  if (traits_.least_epsilon < FLT_MIN && is_exponential(node)) return false;
  return graph().dtype(node.outputs[0]) == DType::float32;
}

void Lowering::fuse_activation(Step& step) const {
  const Node* next = follower(step);
  if (next != nullptr && suits_float_kernels(*next)) Grouping::fuse_activation(step);
}

}  // namespace netlift::cpu
