#include "ops/range.h"

#include "backends/cpu/steps/lowering.h"

namespace netlift::cpu {
namespace {

// Like the reference, it computes each element afresh in the type `Wide`, so no error accumulates.
template <class T, class Wide>
struct CountUp {
  void run(const Buffers& buffers) const {
    const auto start = static_cast<Wide>(*buffers.of<T>(step.input(0)));
    const auto increment = static_cast<Wide>(*buffers.of<T>(step.input(2)));
    T* const output = buffers.of<T>(step.output());
    for (std::int64_t index = 0; index < size; ++index) {
      output[index] = static_cast<T>(start + static_cast<Wide>(index) * increment);
    }
  }

  const Step& step;
  std::int64_t size;
};

template <class T, class Wide>
std::optional<Launch> launch_range(const Step& step, const Shapes& shapes,
                                   const kernels::Target& /*target*/) {
  Launch launch(CountUp<T, Wide>{step, shapes.size(step.output())});
  launch.sizes = {{Extent::elements, shapes.size(step.output())}};
  return launch;
}

}  // namespace

std::optional<Step> lower_range(const Lowering& lowering, const Node& node) {
  if (node.op.as<ops::Range>() == nullptr) return std::nullopt;
  const DType dtype = lowering.graph().dtype(node.outputs[0]);
  Step::Sizer* const sizer = dtype == DType::float32 ? launch_range<float, double>
                             : dtype == DType::int32 ? launch_range<std::int32_t, std::uint64_t>
                             : dtype == DType::int64 ? launch_range<std::int64_t, std::uint64_t>
                                                     : nullptr;
  if (sizer == nullptr) return std::nullopt;
  Step step(Kernel::range, node, sizer);
  step.inputs.push_back(step.input(2));
  return step;
}

}  // namespace netlift::cpu
