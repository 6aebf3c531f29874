#include "ops/concat.h"

#include <algorithm>

#include "backends/cpu/steps/lowering.h"
#include "tensor/extents.h"

namespace netlift::cpu {
namespace {

// A row is all that lies from the joined axis on.
struct JoinRows {
  void run(const Buffers& buffers) const {
    buffers.pool.split(slicing.count, 8 + row_size / 4,
                       [&](kernels::Range rows) { run_slices(buffers, rows); });
  }
  void run_slices(const Buffers& buffers, kernels::Range rows) const {
    float* first = buffers(output) + rows.begin * row_size;
    for (const Slicing::Reach& part : slicing.reaches) {
      const float* from = buffers(part.input) + rows.begin * part.line;
      for (std::int64_t row = 0; row < rows.size(); ++row) {
        if (part.line == 1) {
          first[row * row_size] = from[row];
        } else {
          std::copy_n(from + row * part.line, part.line, first + row * row_size);
        }
      }
      first += part.line;
    }
  }

  Slicing slicing;
  std::int64_t row_size;
  Value output;
};

std::optional<Launch> launch_concat(const Step& step, const Shapes& shapes,
                                    const kernels::Target& /*target*/) {
  const Sizes& sizes = shapes[step.output()];
  const AxisSplit shape = split_at(
      sizes, resolve_axis(step.node().op.as<ops::Concat>()->axis, static_cast<int>(sizes.size())));
  Slicing slicing{shape.outer};
  for (const Value input : step.inputs) {
    if (shapes.size(input) > 0)
      slicing.reaches.push_back({input, shapes.size(input) / shape.outer});
  }
  Launch launch(JoinRows{slicing, shape.length * shape.inner, step.output()});
  launch.slicing = std::move(slicing);
  launch.sizes = {{Extent::rows, shape.outer},
                  {Extent::columns, shape.length * shape.inner},
                  {Extent::parts, std::ssize(step.inputs)}};
  return launch;
}

}  // namespace

std::optional<Step> lower_concat(const Lowering& lowering, const Node& node) {
  if (node.op.as<ops::Concat>() == nullptr || !lowering.suits_float_kernels(node))
    return std::nullopt;
  Step step(Kernel::concat, node, launch_concat);
  step.inputs = node.inputs;
  step.takes_empty_inputs = true;
  return step;
}

}  // namespace netlift::cpu
