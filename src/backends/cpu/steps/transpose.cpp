#include "ops/transpose.h"

#include "backends/cpu/kernels/transpose.h"
#include "runtime/lowering.h"

namespace netlift::runtime {
namespace {

struct Rearrange {
  void run(const Frame& frame) const {
    kernels::rearrange(walk, frame(input), frame(output), frame.pool);
  }

  kernels::PlaneWalk walk;
  Value input;
  Value output;
};

}  // namespace

std::optional<Step> lower_transpose(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Transpose>();
  if (op == nullptr) return std::nullopt;
  const kernels::PlaneWalk walk =
      kernels::plan_transposition(lowering.sizes(node.inputs[0]), op->order);
  Step step{.kernel = "transpose",
            .sizes = {{"planes", product(walk.planes)},
                      {"rows", walk.rows},
                      {"columns", walk.columns},
                      {"step", walk.strides[0].column}},
            .nodes = {&node}};
  step.implement(Rearrange{walk, step.read(node.inputs[0]), node.outputs[0]});
  return step;
}

}  // namespace netlift::runtime
