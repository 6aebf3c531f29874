#include "backends/cpu/kernels/half_floats.h"
#include "ops/cast.h"
#include "runtime/lowering.h"
#include "tensor/extents.h"

namespace netlift::runtime {
namespace {

struct CastHalves {
  void run(const Frame& frame) const {
    frame.pool.split(size, 0, [&](kernels::Range part) {
      Float16* const half = static_cast<Float16*>(frame.address(halves)) + part.begin;
      float* const full = frame(floats) + part.begin;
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

}  // namespace

std::optional<Step> lower_half_cast(const Lowering& lowering, const Node& node) {
  const Graph& graph = lowering.graph();
  if (node.op.as<ops::Cast>() == nullptr || !has_fixed_shapes(graph, node)) return std::nullopt;
  const bool widens = graph.dtype(node.inputs[0]) == DType::float16;
  const Value halves = widens ? node.inputs[0] : node.outputs[0];
  const Value floats = widens ? node.outputs[0] : node.inputs[0];
  if (graph.dtype(halves) != DType::float16 || graph.dtype(floats) != DType::float32)
    return std::nullopt;
  const std::int64_t size = product(lowering.sizes(halves));
  Step step{.kernel = "half cast", .sizes = {{"elements", size}}, .nodes = {&node}};
  step.read(node.inputs[0]);
  step.implement(CastHalves{widens, size, halves, floats});
  return step;
}

}  // namespace netlift::runtime
