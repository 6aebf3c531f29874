#include "ops/concat.h"

#include <algorithm>

#include "runtime/lowering.h"
#include "tensor/extents.h"

namespace netlift::runtime {
namespace {

// A row is all that lies from the joined axis on.
struct JoinRows {
  void run(const Frame& frame) const {
    frame.pool.split(slicing.count, 8 + row_size / 4,
                     [&](kernels::Range rows) { run_slices(frame, rows); });
  }
  void run_slices(const Frame& frame, kernels::Range rows) const {
    float* first = frame(output) + rows.begin * row_size;
    for (const Slicing::Reach& part : slicing.reaches) {
      const float* from = frame(part.input) + rows.begin * part.line;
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

}  // namespace

std::optional<Step> lower_concat(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Concat>();
  if (op == nullptr) return std::nullopt;
  const Sizes sizes = lowering.sizes(node.outputs[0]);
  const AxisSplit shape = split_at(sizes, resolve_axis(op->axis, static_cast<int>(sizes.size())));
  Step step{.kernel = "concat",
            .sizes = {{"rows", shape.outer},
                      {"columns", shape.length * shape.inner},
                      {"parts", std::ssize(node.inputs)}},
            .nodes = {&node}};
  Slicing& slicing = step.slicing.emplace(Slicing{shape.outer});
  for (const Value input : node.inputs) {
    slicing.reaches.push_back({step.read(input), product(lowering.sizes(input)) / shape.outer});
  }
  step.implement(JoinRows{slicing, shape.length * shape.inner, node.outputs[0]});
  return step;
}

}  // namespace netlift::runtime
