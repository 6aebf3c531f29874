#include "ops/resize.h"

#include "backends/cpu/kernels/resampling.h"
#include "backends/cpu/steps/lowering.h"

namespace netlift::cpu {
namespace {

// One axis at a time, through working memory.
struct ResampleAxes {
  struct Pass {
    kernels::Resampling resampling;
    std::int64_t scratch;
  };

  void run(const Buffers& buffers) const {
    const float* from = buffers(input);
    for (const Pass& pass : passes) {
      const kernels::Resampling& resampling = pass.resampling;
      float* to = &pass == &passes.back() ? buffers(output) : buffers.scratch + pass.scratch;
      buffers.pool.split(
          resampling.rows(), resampling.width * (4 + resampling.input.inner / 8),
          [&](kernels::Range rows) { kernels::resample(resampling, from, to, rows); });
      from = to;
    }
  }

  std::vector<Pass> passes;
  Value input;
  Value output;
};

std::optional<Launch> launch_resize(const Step& step, const Shapes& shapes,
                                    const kernels::Target& /*target*/) {
  const auto& op = *step.node().op.as<ops::Resize>();
  Sizes sizes = shapes[step.input()];
  const Sizes& output = shapes[step.output()];
  Scratch scratch;
  ResampleAxes work{.input = step.input(), .output = step.output()};
  for (const std::int64_t given : op.axes) {
    const int axis = resolve_axis(given, static_cast<int>(sizes.size()));
    ops::Resize::Taps taps = op.taps(sizes[axis], output[axis]);
    kernels::Resampling resampling{split_at(sizes, axis), output[axis], taps.width,
                                   std::move(taps.indices),
                                   std::vector<float>(taps.weights.begin(), taps.weights.end())};
    sizes[axis] = output[axis];
    const bool is_last = work.passes.size() + 1 == op.axes.size();
    work.passes.push_back({std::move(resampling), is_last ? 0 : scratch.reserve(product(sizes))});
  }
  const std::int64_t taps = work.passes.back().resampling.width;
  Launch launch(std::move(work));
  launch.scratch_floats = scratch.floats();
  launch.sizes = {{Extent::inputs, shapes.size(step.input())},
                  {Extent::outputs, shapes.size(step.output())},
                  {Extent::taps, taps}};
  return launch;
}

}  // namespace

std::optional<Step> lower_resize(const Lowering& /*lowering*/, const Node& node) {
  const auto* op = node.op.as<ops::Resize>();
  if (op == nullptr || op->axes.empty()) return std::nullopt;
  return Step(Kernel::resize, node, launch_resize);
}

}  // namespace netlift::cpu
