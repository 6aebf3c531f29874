#include "backends/cpu/kernels/half_floats.h"
#include "backends/cpu/steps/lowering.h"
#include "ops/cast.h"

namespace netlift::cpu {
namespace {

struct CastHalves {
  void run(const Buffers& buffers) const {
    buffers.pool.split(size, 0, [&](kernels::Range part) {
      Float16* const half = buffers.of<Float16>(halves) + part.begin;
      float* const full = buffers(floats) + part.begin;
      const auto count = static_cast<std::size_t>(part.size());
      if (widens) return kernels::widen({half, count}, full);
      kernels::narrow({full, count}, half);
    });
  }

  bool widens;
  std::int64_t size;
  Value halves;
  Value floats;
};

std::optional<Launch> launch_half_cast(const Step& step, const Shapes& shapes,
                                       const kernels::Target& /*target*/) {
  const bool widens = shapes.fact(step.input()).dtype == DType::float16;
  const std::int64_t size = shapes.size(step.input());
  Launch launch(widens ? CastHalves{true, size, step.input(), step.output()}
                       : CastHalves{false, size, step.output(), step.input()});
  launch.sizes = {{Extent::elements, size}};
  return launch;
}

}  // namespace

std::optional<Step> lower_half_cast(const Lowering& lowering, const Node& node) {
  if (node.op.as<ops::Cast>() == nullptr) return std::nullopt;
  const auto dtypes =
      std::pair(lowering.graph().dtype(node.inputs[0]), lowering.graph().dtype(node.outputs[0]));
  if (dtypes != std::pair(DType::float16, DType::float32) &&
      dtypes != std::pair(DType::float32, DType::float16))
    return std::nullopt;
  return Step(Kernel::half_cast, node, launch_half_cast);
}

}  // namespace netlift::cpu
