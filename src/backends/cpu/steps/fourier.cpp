#include "ops/fourier.h"

#include "backends/cpu/kernels/fourier.h"
#include "backends/cpu/steps/lowering.h"
#include "backends/cpu/steps/view.h"

namespace netlift::cpu {
namespace {

// The lanes are divided into `parts`, each with a transform of its own. Those are planned by the
// first run, so that making a launch stays cheap.
template <class Real>
struct TransformLanes {
  void run(const Buffers& buffers) const {
    while (std::ssize(transforms) < parts) transforms.emplace_back(shape, is_inverse);
    buffers.pool.share_parts(parts, [&](std::int64_t part) {
      transforms[part].run(buffers.of<std::complex<Real>>(step.input()),
                           buffers.of<std::complex<Real>>(step.output()),
                           kernels::Range{0, shape.lanes()}.part(part, parts));
    });
  }

  const Step& step;
  AxisSplit shape;
  bool is_inverse;
  std::int64_t parts;
  mutable std::vector<kernels::FourierTransform> transforms;
};

template <class Operator, class Real>
std::optional<Launch> launch_fourier(const Step& step, const Shapes& shapes,
                                     const kernels::Target& target) {
  const auto& op = *step.node().op.as<Operator>();
  const std::span<const std::int64_t> sizes = shapes[step.input()];
  // In float64 the last axis holds the two parts of each number.
  const AxisSplit shape =
      split_at(sizes.first(sizes.size() - (std::is_same_v<Real, double> ? 1 : 0)),
               resolve_axis(op.axis, static_cast<int>(sizes.size())));
  if (shape.length == 1) return view_launch(step, shapes, step.input());
  if (shape.length > kernels::FourierTransform::most_length) return std::nullopt;
  Launch launch(TransformLanes<Real>{step, shape, op.is_inverse,
                                     parts_to_share(shape.lanes(), 30 * shape.length, target)});
  launch.sizes = {{Extent::rows, shape.lanes()}, {Extent::length, shape.length}};
  return launch;
}

}  // namespace

std::optional<Step> lower_fourier(const Lowering& /*lowering*/, const Node& node) {
  if (node.op.as<ops::Fourier>() != nullptr) {
    return Step(Kernel::fourier, node, launch_fourier<ops::Fourier, float>);
  }
  if (node.op.as<ops::Fourier64>() == nullptr) return std::nullopt;
  return Step(Kernel::fourier, node, launch_fourier<ops::Fourier64, double>);
}

}  // namespace netlift::cpu
