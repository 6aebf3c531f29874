#include "ops/transpose.h"

#include "backends/cpu/kernels/transpose.h"
#include "backends/cpu/steps/lowering.h"

namespace netlift::cpu {
namespace {

struct Rearrange {
  void run(const Buffers& buffers) const {
    kernels::rearrange(walk, buffers(input), buffers(output), buffers.pool);
  }

  kernels::PlaneWalk walk;
  Value input;
  Value output;
};

std::optional<Launch> launch_transpose(const Step& step, const Shapes& shapes,
                                       const kernels::Target& /*target*/) {
  const kernels::PlaneWalk walk =
      kernels::plan_transposition(shapes[step.input()], step.node().op.as<ops::Transpose>()->order);
  Launch launch(Rearrange{walk, step.input(), step.output()});
  launch.sizes = {{Extent::planes, product(walk.planes)},
                  {Extent::rows, walk.rows},
                  {Extent::columns, walk.columns},
                  {Extent::step, walk.strides[0].column}};
  return launch;
}

}  // namespace

std::optional<Step> lower_transpose(const Lowering& lowering, const Node& node) {
  if (node.op.as<ops::Transpose>() == nullptr || !lowering.suits_float_kernels(node))
    return std::nullopt;
  return Step(Kernel::transpose, node, launch_transpose);
}

}  // namespace netlift::cpu
