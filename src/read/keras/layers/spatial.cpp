#include "read/keras/layers/spatial.h"

#include <algorithm>
#include <utility>

#include "compose/channels.h"

namespace netlift::keras {

DataFormat::DataFormat(LayerCall& call, int rank) : rank_(rank) {
  std::string name = call.settings.string("data_format", "default");
  if (name == "default") {
    // Keras 1 leaves the format out of some configs and uses its global setting. Its 1-D layers are
    // always channels last.
    const bool is_global = call.major_version() == 1 && rank > 1;
    const std::optional<bool> others = call.dialect().channels_first;
    if (is_global && !others) {
      not_supported("the file omits its dim_ordering, and the other layers do not show one");
    }
    name = is_global && others.value_or(false) ? "th" : "tf";
  }
  is_channels_first_ = choose<bool>(
      "data_format", name,
      {{"channels_first", true}, {"th", true}, {"channels_last", false}, {"tf", false}});
}

void DataFormat::check(Wire x, int leading) const {
  require(x.rank() == leading + rank_ + 1, "it takes an input of ", leading + rank_ + 1,
          " axes but has ", x.shape());
}

Wire DataFormat::to_channels_last(Wire x, int leading) const {
  check(x, leading);
  return is_channels_first_ ? move_axis(x, leading, -1) : x;
}

Wire DataFormat::from_channels_last(Wire x) const {
  return is_channels_first_ ? move_axis(x, -1, -rank_ - 1) : x;
}

Sizes kernel_size(LayerCall& call, int rank) {
  LayerSettings& settings = call.settings;
  if (rank == 2 && settings["nb_row"]) return {settings.count("nb_row"), settings.count("nb_col")};
  if (rank == 3 && settings["kernel_dim1"]) {
    return {settings.count("kernel_dim1"), settings.count("kernel_dim2"),
            settings.count("kernel_dim3")};
  }
  return settings.counts("kernel_size", rank);
}

ops::Padding read_padding(LayerCall& call) {
  return call.settings.choice<ops::Padding>(
      "padding", {{"valid", ops::Padding::given}, {"same", ops::Padding::same}});
}

std::int64_t transposed_size_offset(std::int64_t span, std::int64_t stride, bool is_same,
                                    std::optional<std::int64_t> output_padding) {
  if (!output_padding) return is_same ? stride : std::max(span, stride);
  require(std::in_range<std::int32_t>(*output_padding), "its output cannot be padded by ",
          *output_padding);
  return (is_same ? span % 2 : span) + *output_padding;
}

ops::Window convolution_window(LayerCall& call, const Sizes& size) {
  const int rank = static_cast<int>(size.size());
  ops::Window window{.strides = call.settings.counts("strides", rank, 1),
                     .dilations = call.settings.counts("dilation_rate", rank, 1)};
  const std::string padding = call.settings.string("padding", "valid");
  if (padding == "valid") return window;
  if (padding == "same" && !call.dialect().is_theano()) {
    window.padding = ops::Padding::same;
    return window;
  }
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t reach = (size[axis] - 1) * window.dilations[axis];
    // Theano pads by half the kernel at the start, whatever the stride and the input's size.
    const auto [before, after] =
        choose<std::pair<std::int64_t, std::int64_t>>("padding", padding,
                                                      {{"causal", {reach, 0}},
                                                       {"full", {reach, reach}},
                                                       {"same", {reach - reach / 2, reach / 2}}});
    window.before.push_back(before);
    window.after.push_back(after);
  }
  return window;
}

Wire convolution_kernel(LayerCall& call, const std::string& name, const DataFormat& format,
                        const Sizes& size, std::int64_t in, std::int64_t out) {
  const int rank = format.rank();
  Wire kernel;
  if (call.major_version() == 1 && rank == 1) {
    // Keras 1 runs a 1-D convolution as a 2-D one, which was channels-first in its early releases.
    const Sizes shape{size[0], 1, in, out};
    kernel = call.weight(name, shape, WeightRole::kernel, Sizes{out, in, size[0], 1});
    if (kernel.shape().sizes() != shape) kernel = conv_kernel(kernel);
    kernel = squeeze(kernel, {1});
  } else if (call.major_version() == 1 && format.is_channels_first()) {
    kernel = conv_kernel(call.weight(name, join({out, in}, size).sizes(), WeightRole::kernel));
  } else {
    kernel = call.weight(name, join(size, {in, out}).sizes(), WeightRole::kernel);
  }
  for (int axis = 0; axis < rank; ++axis) {
    if (size[axis] > 1 && call.dialect().is_theano()) kernel = reverse(kernel, axis);
  }
  return kernel;
}

}  // namespace netlift::keras
