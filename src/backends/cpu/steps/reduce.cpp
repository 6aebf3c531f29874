// Reductions and running totals.
#include "ops/reduce.h"

#include <variant>

#include "backends/cpu/kernels/scan.h"
#include "backends/cpu/steps/axis_runs.h"

namespace netlift::cpu {
namespace {

using kernels::Scan;

// The vector kernel for floats, or the scalar one that takes other dtypes too.
using AxisKernel = std::variant<kernels::Reduction, Scan>;

// Each pass works along one run of adjacent axes. All but the last write to the working memory.
// A slice is a row, and is offered only for a single pass along the last axis.
struct PassAlongAxes {
  struct Pass {
    AxisSplit shape;
    std::int64_t scratch = 0;
  };

  void run(const Buffers& buffers) const {
    const void* from = buffers.of<void>(step.input());
    for (const Pass& pass : passes) {
      void* to = &pass == &passes.back() ? buffers.of<void>(step.output())
                                         : buffers.scratch + pass.scratch;
      const AxisSplit& shape = pass.shape;
      const std::int64_t cycles = (shape.inner == 1 ? shape.length / 4 : shape.length * 4) *
                                  (std::holds_alternative<Scan>(kernel) ? 8 : 1);
      buffers.pool.split(kernels::bundle_count(shape), 16 + cycles,
                         [&](kernels::Range bundles) { run_bundles(shape, from, to, bundles); });
      from = to;
    }
  }

  void run_slices(const Buffers& buffers, kernels::Range rows) const {
    run_bundles(passes[0].shape, buffers.of<void>(step.input()), buffers.of<void>(step.output()),
                rows);
  }

  void run_bundles(const AxisSplit& shape, const void* from, void* to,
                   kernels::Range bundles) const {
    if (const auto* scan = std::get_if<Scan>(&kernel)) return scan->run(shape, from, to, bundles);
    kernels::reduce(std::get<kernels::Reduction>(kernel), shape, static_cast<const float*>(from),
                    static_cast<float*>(to), bundles);
  }

  const Step& step;
  AxisKernel kernel;
  std::vector<Pass> passes;
};

Launch passes_launch(PassAlongAxes work, const Shapes& shapes) {
  const Step& step = work.step;
  Scratch scratch;
  for (PassAlongAxes::Pass& pass : std::span(work.passes).first(work.passes.size() - 1)) {
    pass.scratch = scratch.reserve(
        Scratch::floats_for<std::byte>(pass.shape.lanes() * element_bytes(shapes, step.input())));
  }
  // The first pass reads the whole input, and so takes most of the time.
  const AxisSplit shape = work.passes[0].shape;
  const bool works_by_rows = work.passes.size() == 1 && shape.inner == 1;
  Launch launch(std::move(work));
  launch.scratch_floats = scratch.floats();
  if (works_by_rows && can_run_in_bands(shapes, step.output(), shape.outer)) {
    launch.slicing = {shape.outer, 1, {{step.input(), shape.length}}};
  }
  launch.sizes = {
      {Extent::outer, shape.outer}, {Extent::length, shape.length}, {Extent::inner, shape.inner}};
  return launch;
}

std::optional<Launch> launch_reduce(const AxisKernel& kernel, const Step& step,
                                    const Shapes& shapes, const kernels::Target& target) {
  std::int64_t size = shapes.size(step.input());
  // The reference code knows what each reduction gives for no elements.
  if (size == 0) return launch_reference(step, shapes, target);
  PassAlongAxes work{step, kernel};
  AxisRuns runs(shapes[step.input()], step.node().op.as<ops::Reduce>()->axes);
  std::int64_t inner = runs.take_others();
  do {
    const std::int64_t length = runs.take_chosen();
    size /= length;
    work.passes.push_back({{size / inner, length, inner}});
    inner *= runs.take_others();
  } while (runs.axes_left() > 0);
  return passes_launch(std::move(work), shapes);
}

std::optional<Launch> launch_accumulate(const Scan& scan, const Step& step, const Shapes& shapes,
                                        const kernels::Target& /*target*/) {
  const Sizes& sizes = shapes[step.input()];
  const int axis =
      resolve_axis(step.node().op.as<ops::Accumulate>()->axis, static_cast<int>(sizes.size()));
  return passes_launch({step, scan, {{split_at(sizes, axis)}}}, shapes);
}

// `Kind` is that of Reduce or of Accumulate.
template <class Kind>
std::optional<Scan::Kind> scan_kind(Kind kind) {
  switch (kind) {
    case Kind::sum: return Scan::Kind::sum;
    case Kind::product: return Scan::Kind::product;
    case Kind::min: return Scan::Kind::min;
    case Kind::max: return Scan::Kind::max;
    default: return std::nullopt;
  }
}

std::optional<std::pair<Kernel, AxisKernel>> kernel_for(ops::Reduce::Kind kind, DType dtype) {
  if (dtype == DType::float32) {
    switch (kind) {
      case ops::Reduce::Kind::sum: return {{Kernel::sum, kernels::Reduction::sum}};
      case ops::Reduce::Kind::mean: return {{Kernel::mean, kernels::Reduction::mean}};
      case ops::Reduce::Kind::min: return {{Kernel::min, kernels::Reduction::min}};
      case ops::Reduce::Kind::max: return {{Kernel::max, kernels::Reduction::max}};
      case ops::Reduce::Kind::product: break;
    }
  }
  const std::optional<Scan::Kind> scanned = scan_kind(kind);
  if (!scanned) return std::nullopt;
  return {{Kernel::scan, Scan{*scanned, dtype, Scan::Totals::last}}};
}

}  // namespace

std::optional<Step> lower_reduce(const Lowering& lowering, const Node& node) {
  const DType dtype = lowering.graph().dtype(node.outputs[0]);
  if (!Scan::takes(dtype)) return std::nullopt;
  if (const auto* op = node.op.as<ops::Accumulate>()) {
    const std::optional<Scan::Kind> kind = scan_kind(op->kind);
    if (!kind) return std::nullopt;
    const Scan scan{*kind, dtype, op->exclusive ? Scan::Totals::exclusive : Scan::Totals::inclusive,
                    op->backwards};
    return Step(Kernel::scan, node, std::bind_front(launch_accumulate, scan));
  }
  const auto* op = node.op.as<ops::Reduce>();
  const auto kernel = op != nullptr ? kernel_for(op->kind, dtype) : std::nullopt;
  if (!kernel) return std::nullopt;
  Step step(kernel->first, node, std::bind_front(launch_reduce, kernel->second));
  step.takes_empty_inputs = true;
  return step;
}

}  // namespace netlift::cpu
