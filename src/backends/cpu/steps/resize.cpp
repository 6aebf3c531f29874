#include "ops/resize.h"

#include "backends/cpu/kernels/resampling.h"
#include "runtime/lowering.h"

namespace netlift::runtime {
namespace {

// One axis at a time, through working memory.
struct ResampleAxes {
  struct Pass {
    kernels::Resampling resampling;
    std::int64_t scratch;
  };

  void run(const Frame& frame) const {
    const float* from = frame(input);
    for (const Pass& pass : passes) {
      const kernels::Resampling& resampling = pass.resampling;
      float* to = &pass == &passes.back() ? frame(output) : frame.scratch + pass.scratch;
      frame.pool.split(resampling.rows(), resampling.width * (4 + resampling.input.inner / 8),
                       [&](kernels::Range rows) { kernels::resample(resampling, from, to, rows); });
      from = to;
    }
  }

  std::vector<Pass> passes;
  Value input;
  Value output;
};

}  // namespace

std::optional<Step> lower_resize(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Resize>();
  if (op == nullptr || op->axes.empty()) return std::nullopt;
  Sizes sizes = lowering.sizes(node.inputs[0]);
  const Sizes output = lowering.sizes(node.outputs[0]);
  Step step{.kernel = "resize",
            .sizes = {{"inputs", product(sizes)}, {"outputs", product(output)}},
            .nodes = {&node}};
  ResampleAxes work{.input = step.read(node.inputs[0]), .output = node.outputs[0]};
  for (const std::int64_t given : op->axes) {
    const int axis = resolve_axis(given, static_cast<int>(sizes.size()));
    ops::Resize::Taps taps = op->taps(sizes[axis], output[axis]);
    kernels::Resampling resampling{split_at(sizes, axis), output[axis], taps.width,
                                   std::move(taps.indices),
                                   std::vector<float>(taps.weights.begin(), taps.weights.end())};
    sizes[axis] = output[axis];
    const bool is_last = work.passes.size() + 1 == op->axes.size();
    work.passes.push_back({std::move(resampling), is_last ? 0 : step.reserve(product(sizes))});
  }
  step.sizes.push_back({"taps", work.passes.back().resampling.width});
  step.implement(std::move(work));
  return step;
}

}  // namespace netlift::runtime
