#include "ops/transpose.h"

#include "backends/cpu/kernels/transpose.h"
#include "backends/cpu/steps/lowering.h"
#include "backends/cpu/steps/view.h"

namespace netlift::cpu {
namespace {

struct Rearrange {
  void run(const Buffers& buffers) const {
    kernels::rearrange(walk, buffers.of<void>(input), buffers.of<void>(output), buffers.pool,
                       bytes);
  }

  kernels::PlaneWalk walk;
  int bytes;
  Value input;
  Value output;
};

std::optional<Launch> launch_transpose(const Step& step, const Shapes& shapes,
                                       const kernels::Target& /*target*/) {
  const kernels::PlaneWalk walk =
      kernels::plan_transposition(shapes[step.input()], step.node().op.as<ops::Transpose>()->order);
  // Moving only axes of size 1 leaves the elements in their order.
  if (walk.columns == shapes.size(step.output())) return view_launch(step, shapes, step.input());
  Launch launch(Rearrange{walk, element_bytes(shapes, step.input()), step.input(), step.output()});
  launch.sizes = {{Extent::planes, product(walk.planes)},
                  {Extent::rows, walk.rows},
                  {Extent::columns, walk.columns},
                  {Extent::step, walk.strides[0].column}};
  return launch;
}

}  // namespace

std::optional<Step> lower_transpose(const Lowering& /*lowering*/, const Node& node) {
  if (node.op.as<ops::Transpose>() == nullptr) return std::nullopt;
  return Step(Kernel::transpose, node, launch_transpose);
}

}  // namespace netlift::cpu
