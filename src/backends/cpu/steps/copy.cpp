// Slice, Expand and Tile. Each reads its input with other strides and writes a dense output.
#include "backends/cpu/kernels/copy.h"

#include "backends/cpu/steps/lowering.h"
#include "backends/cpu/steps/view.h"
#include "ops/repeat.h"
#include "ops/sources.h"

namespace netlift::cpu {
namespace {

struct CopyStrided {
  void run(const Buffers& buffers) const {
    // Threads take whole cache lines, of which each costs a few cycles.
    constexpr std::int64_t chunk = 64;
    buffers.pool.split(ceil_div(size, chunk), chunk / 4, [&](kernels::Range chunks) {
      copy(buffers, {chunks.begin * chunk, std::min(chunks.end * chunk, size)});
    });
  }
  void run_slices(const Buffers& buffers, kernels::Range slices) const {
    copy(buffers, {slices.begin * slice_size, slices.end * slice_size});
  }
  void copy(const Buffers& buffers, kernels::Range elements) const {
    kernels::copy_strided(walk, bytes, buffers.of<std::byte>(step.input()) + first * bytes,
                          buffers.of<std::byte>(step.output()), elements);
  }

  const Step& step;
  kernels::PlaneWalk walk;
  std::int64_t first;
  int bytes;
  std::int64_t size;
  std::int64_t slice_size;
};

// Copies the region of the step's input that has this shape. The first `outer` positions, in
// row-major order, are those of the leading axes that the operator leaves as they are.
Launch strided_launch(const Step& step, const Shapes& shapes, std::span<const std::int64_t> shape,
                      const Region& region, std::int64_t outer) {
  kernels::PlaneWalk walk = kernels::walk_in_planes(shape, std::span(&region.strides, 1));
  const std::int64_t size = shapes.size(step.output());
  const std::int64_t columns = walk.columns;
  const std::int64_t column_stride = walk.strides[0].column;
  if (size == 1 || (columns == size && column_stride == 1)) {
    return view_launch(step, shapes, step.input(), region.offset);
  }
  const int bytes = element_bytes(shapes, step.output());
  Launch launch(CopyStrided{step, std::move(walk), region.offset, bytes, size, size / outer});
  if (can_run_in_bands(shapes, step.output(), outer)) {
    launch.slicing = {outer, 1, {{step.input(), shapes.size(step.input()) / outer}}};
  }
  launch.sizes = {{Extent::rows, size / columns},
                  {Extent::columns, columns},
                  {Extent::step, std::abs(column_stride)}};
  return launch;
}

// The number of positions on the leading axes that have one size in both shapes, among the first
// `most_axes`.
std::int64_t common_outer_size(const Sizes& input, const Sizes& output, int most_axes) {
  if (input.size() != output.size()) return 1;
  std::int64_t outer = 1;
  for (int axis = 0; axis < most_axes && input[axis] == output[axis]; ++axis) outer *= input[axis];
  return outer;
}

std::optional<Launch> launch_slice(const Step& step, const Shapes& shapes,
                                   const kernels::Target& /*target*/) {
  const auto& op = *step.node().op.as<ops::Slice>();
  const Sizes& input = shapes[step.input()];
  const Sizes& output = shapes[step.output()];
  const Constant& begins = shapes.fact(step.input(1)).constant;
  if (!begins.has_values()) return std::nullopt;
  const Region region = ops::sliced_region(op, input, begins.tensor(), output);
  // A reversed axis keeps its size, but not its order.
  const auto reversed =
      std::ranges::find_if(region.strides, [](auto stride) { return stride < 0; });
  const int forward_axes = static_cast<int>(reversed - region.strides.begin());
  return strided_launch(step, shapes, output, region,
                        common_outer_size(input, output, forward_axes));
}

std::optional<Launch> launch_expand(const Step& step, const Shapes& shapes,
                                    const kernels::Target& /*target*/) {
  const Sizes& input = shapes[step.input()];
  const Sizes& output = shapes[step.output()];
  const int rank = static_cast<int>(output.size());
  return strided_launch(step, shapes, output, {0, broadcast_strides(input, rank)},
                        common_outer_size(input, output, rank));
}

// Each axis is read as two: the repeats, with a stride of 0, and the input's own axis.
std::optional<Launch> launch_tile(const Step& step, const Shapes& shapes,
                                  const kernels::Target& /*target*/) {
  const Sizes& input = shapes[step.input()];
  const Sizes& output = shapes[step.output()];
  const Extents strides = strides_of(input);
  Extents shape;
  Region region;
  for (int axis = 0; axis < strides.size(); ++axis) {
    for (const auto& [size, stride] : {std::pair{output[axis] / input[axis], std::int64_t{0}},
                                       std::pair{input[axis], strides[axis]}}) {
      if (size == 1) continue;
      if (std::cmp_equal(shape.size(), Tensor::max_rank)) return std::nullopt;
      shape.push_back(size);
      region.strides.push_back(stride);
    }
  }
  return strided_launch(step, shapes, shape, region,
                        common_outer_size(input, output, strides.size()));
}

}  // namespace

std::optional<Step> lower_copy(const Lowering& /*lowering*/, const Node& node) {
  Step::Sizer* const sizer = node.op.as<ops::Slice>() != nullptr    ? launch_slice
                             : node.op.as<ops::Expand>() != nullptr ? launch_expand
                             : node.op.as<ops::Tile>() != nullptr   ? launch_tile
                                                                    : nullptr;
  if (sizer == nullptr) return std::nullopt;
  Step step(Kernel::copy, node, sizer);
  // Only a list of sizes or bounds can be empty while the output is not.
  step.takes_empty_inputs = true;
  return step;
}

}  // namespace netlift::cpu
