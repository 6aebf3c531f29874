#include "ops/concat.h"

#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/steps/lowering.h"
#include "backends/cpu/steps/view.h"
#include "tensor/extents.h"

namespace netlift::cpu {
namespace {

// A row is all that lies from the joined axis on. Each part gives `line` elements to each row.
struct JoinRows {
  void run(const Buffers& buffers) const {
    buffers.pool.split(slicing.count, 8 + row_size / 4,
                       [&](kernels::Range rows) { run_slices(buffers, rows); });
  }
  void run_slices(const Buffers& buffers, kernels::Range rows) const {
    std::byte* to = buffers.of<std::byte>(output) + rows.begin * row_size * bytes;
    for (const Slicing::Reach& part : slicing.reaches) {
      const std::byte* from = buffers.of<std::byte>(part.input) + rows.begin * part.line * bytes;
      // A cache that grows in place is the start of the output already.
      if (from != to) {
        kernels::copy_matrix({rows.size(), part.line, bytes}, {from, part.line, 1}, to, row_size);
      }
      to += part.line * bytes;
    }
  }

  Slicing slicing;
  std::int64_t row_size;
  int bytes;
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
  if (slicing.reaches.size() == 1) return view_launch(step, shapes, slicing.reaches[0].input);
  const int bytes = element_bytes(shapes, step.output());
  Launch launch(JoinRows{slicing, shape.length * shape.inner, bytes, step.output()});
  if (can_run_in_bands(shapes, step.output(), shape.outer)) launch.slicing = std::move(slicing);
  launch.sizes = {{Extent::rows, shape.outer},
                  {Extent::columns, shape.length * shape.inner},
                  {Extent::parts, std::ssize(step.inputs)}};
  return launch;
}

}  // namespace

std::optional<Step> lower_concat(const Lowering& /*lowering*/, const Node& node) {
  if (node.op.as<ops::Concat>() == nullptr) return std::nullopt;
  Step step(Kernel::concat, node, launch_concat);
  step.inputs = node.inputs;
  step.takes_empty_inputs = true;
  return step;
}

}  // namespace netlift::cpu
