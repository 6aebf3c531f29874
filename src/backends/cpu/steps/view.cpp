#include "backends/cpu/steps/view.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/steps/lowering.h"
#include "base/fail.h"
#include "ops/reinterpret.h"
#include "ops/require.h"

namespace netlift::cpu {
namespace {

struct CopyUnlessAliased {
  void run(const Buffers& buffers) const {
    const std::byte* from = buffers.of<std::byte>(view.source) + view.offset_bytes;
    std::byte* to = buffers.of<std::byte>(output);
    if (to != from && bytes > 0) std::memcpy(to, from, bytes);
  }

  Launch::View view;
  Value output;
  std::int64_t bytes;
};

struct CheckCondition {
  void run(const Buffers& buffers) const {
    const std::span conditions(buffers.of<std::byte>(step.input(1)), condition_size);
    require(std::ranges::find(conditions, std::byte{}) == conditions.end(),
            step.node().op.as<ops::Require>()->otherwise);
    result.run(buffers);
  }

  const Step& step;
  std::int64_t condition_size;
  CopyUnlessAliased result;
};

std::optional<Launch> launch_require(const Step& step, const Shapes& shapes,
                                     const kernels::Target& /*target*/) {
  const CopyUnlessAliased result{{step.input()}, step.output(), shapes.bytes(step.output())};
  Launch launch(CheckCondition{step, shapes.size(step.input(1)), result});
  launch.view = result.view;
  launch.sizes = {{Extent::elements, shapes.size(step.output())}};
  return launch;
}

std::optional<Launch> launch_reinterpret(const Step& step, const Shapes& shapes,
                                         const kernels::Target& /*target*/) {
  return view_launch(step, shapes, step.input());
}

}  // namespace

Launch view_launch(const Step& step, const Shapes& shapes, Value source, std::int64_t first) {
  const Launch::View view{source, first * element_bytes(shapes, source)};
  Launch launch(CopyUnlessAliased{view, step.output(), shapes.bytes(step.output())});
  launch.view = view;
  launch.sizes = {{Extent::elements, shapes.size(step.output())}};
  return launch;
}

std::optional<Step> lower_view(const Lowering& lowering, const Node& node) {
  // A complex64 may be less strictly aligned than the other dtypes of its size.
  if (node.op.as<ops::Reinterpret>() != nullptr &&
      lowering.graph().dtype(node.inputs[0]) != DType::complex64) {
    return Step(Kernel::view, node, launch_reinterpret);
  }
  if (node.op.as<ops::Require>() == nullptr) return std::nullopt;
  return checking_step(Kernel::view, node, launch_require);
}

}  // namespace netlift::cpu
