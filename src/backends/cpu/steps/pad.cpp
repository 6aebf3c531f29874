#include <algorithm>
#include <cstring>

#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/steps/lowering.h"
#include "backends/cpu/steps/view.h"
#include "ops/sources.h"
#include "tensor/elements.h"

namespace netlift::cpu {
namespace {

using PadMode = ops::Pad::Mode;

// An axis that is padded, or adjacent axes that are not, taken as one. Strides are in bytes.
struct PaddedAxis {
  bool is_padded() const { return before != 0 || input != output; }

  std::int64_t input;
  std::int64_t output;
  std::int64_t before;
  std::int64_t input_stride = 0;
  std::int64_t output_stride = 0;
};

// The first axis is never padded and the last one always is. Its strides cover all the axes that
// come after it in the tensor.
std::vector<PaddedAxis> padded_axes(const Sizes& input, const Sizes& output, const Tensor& amounts,
                                    int bytes) {
  const ElementReader<std::int64_t> amount(amounts);
  std::vector<PaddedAxis> axes{{1, 1, 0}};
  for (std::int64_t index = 0; index < std::ssize(input); ++index) {
    const PaddedAxis axis{input[index], output[index], amount[2 * index]};
    if (axis.is_padded() || axes.back().is_padded()) {
      axes.push_back(axis);
    } else {
      axes.back().input = axes.back().output *= axis.input;
    }
  }
  std::int64_t input_stride = bytes;
  std::int64_t output_stride = bytes;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    axis->input_stride = std::exchange(input_stride, input_stride * axis->input);
    axis->output_stride = std::exchange(output_stride, output_stride * axis->output);
  }
  if (!axes.back().is_padded()) axes.pop_back();
  return axes;
}

// A slice is one position on the first two axes.
struct PadAxes {
  void run(const Buffers& buffers) const {
    buffers.pool.split(axes[0].output * axes[1].output, 1 + axes[1].output_stride / 16,
                       [&](kernels::Range slices) { run_slices(buffers, slices); });
  }

  void run_slices(const Buffers& buffers, kernels::Range slices) const {
    constexpr std::array<std::byte, sizeof(std::int64_t)> zero{};
    const std::byte* fill = step.input(2) ? buffers.of<std::byte>(step.input(2)) : zero.data();
    const std::byte* from = buffers.of<std::byte>(step.input());
    std::byte* to = buffers.of<std::byte>(step.output());
    const std::int64_t length = axes[1].output;
    for (std::int64_t outer = slices.begin / length; outer * length < slices.end; ++outer) {
      const kernels::Range positions{std::max<std::int64_t>(slices.begin - outer * length, 0),
                                     std::min(slices.end - outer * length, length)};
      pad_axis(1, positions, from + outer * axes[0].input_stride, fill,
               to + outer * axes[0].output_stride);
    }
  }

  // Writes some positions along one axis. `from` and `to` point at position 0 of that axis.
  void pad_axis(std::size_t number, kernels::Range positions, const std::byte* from,
                const std::byte* fill, std::byte* to) const {
    const PaddedAxis& axis = axes[number];
    const auto copy = [&](std::int64_t source, std::int64_t position, std::int64_t count) {
      const std::byte* input = from + source * axis.input_stride;
      std::byte* output = to + position * axis.output_stride;
      if (number + 1 == axes.size())
        return void(std::memcpy(output, input, count * axis.output_stride));
      for (std::int64_t index = 0; index < count; ++index) {
        pad_axis(number + 1, {0, axes[number + 1].output}, input + index * axis.input_stride, fill,
                 output + index * axis.output_stride);
      }
    };
    const auto pad = [&](kernels::Range border) {
      if (border.size() == 0) return;
      if (mode == PadMode::constant) {
        return kernels::copy_matrix({1, border.size() * axis.output_stride / bytes, bytes},
                                    {fill, 0, 0}, to + border.begin * axis.output_stride, 0);
      }
      for (std::int64_t position = border.begin; position < border.end; ++position) {
        copy(ops::padding_source(mode, position - axis.before, axis.input), position, 1);
      }
    };
    const kernels::Range inside{
        std::clamp(axis.before, positions.begin, positions.end),
        std::clamp(axis.before + axis.input, positions.begin, positions.end)};
    pad({positions.begin, inside.begin});
    if (inside.size() > 0 && axis.input_stride > 0) {
      copy(inside.begin - axis.before, inside.begin, inside.size());
    } else {
      // A later axis may have no input elements, and then consists of padding alone.
      pad(inside);
    }
    pad({inside.end, positions.end});
  }

  const Step& step;
  PadMode mode;
  int bytes;
  std::vector<PaddedAxis> axes;
};

std::optional<Launch> launch_pad(const Step& step, const Shapes& shapes,
                                 const kernels::Target& /*target*/) {
  const Constant& amounts = shapes.fact(step.input(1)).constant;
  if (!amounts.has_values()) return std::nullopt;
  const PadMode mode = step.node().op.as<ops::Pad>()->mode;
  const int bytes = element_bytes(shapes, step.output());
  std::vector<PaddedAxis> axes =
      padded_axes(shapes[step.input()], shapes[step.output()], amounts.tensor(), bytes);
  if (axes.empty()) return view_launch(step, shapes, step.input());

  const PaddedAxis first = axes[1];
  const std::int64_t slices = axes[0].output * first.output;
  const std::int64_t columns = axes.back().output * axes.back().output_stride / bytes;
  Launch launch(PadAxes{step, mode, bytes, std::move(axes)});
  // In the other modes a border reads lines that lie further inside, which a band may not hold.
  const bool reads_nearest_line = mode == PadMode::constant || mode == PadMode::edge;
  if (reads_nearest_line && shapes.size(step.input()) > 0 &&
      can_run_in_bands(shapes, step.output(), slices)) {
    const WindowGeometry lines{.input = first.input,
                               .kernel = 1,
                               .stride = 1,
                               .dilation = 1,
                               .before = first.before,
                               .after = first.output - first.input - first.before,
                               .output = first.output};
    launch.slicing = {slices, 1, {{step.input(), first.input_stride / bytes, lines}}};
  }
  launch.sizes = {{Extent::rows, shapes.size(step.output()) / columns}, {Extent::columns, columns}};
  return launch;
}

}  // namespace

std::optional<Step> lower_pad(const Lowering& /*lowering*/, const Node& node) {
  if (node.op.as<ops::Pad>() == nullptr) return std::nullopt;
  Step step(Kernel::pad, node, launch_pad);
  if (step.input(2)) step.inputs.push_back(step.input(2));
  step.takes_empty_inputs = true;
  return step;
}

}  // namespace netlift::cpu
