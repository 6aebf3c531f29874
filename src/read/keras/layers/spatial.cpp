#include "read/keras/layers/spatial.h"

namespace netlift::keras {

Layout::Layout(Call& call, int rank) : rank_(rank) {
  std::string format = call.settings.string("data_format", "default");
  if (format == "default") {
    // Keras 1 leaves the layout out of some configs; its 1-D layers have only one.
    const bool is_global = call.generation() == 1 && rank > 1;
    const std::optional<bool> others = call.dialect().channels_first;
    if (is_global && !others) {
      not_supported("the file omits its dim_ordering, and the other layers do not show one");
    }
    format = is_global && others.value_or(false) ? "th" : "tf";
  }
  is_channels_first_ = choose<bool>(
      "data_format", format,
      {{"channels_first", true}, {"th", true}, {"channels_last", false}, {"tf", false}});
}

void Layout::check(Wire x, int leading) const {
  require(x.rank() == leading + rank_ + 1, "it takes an input of ", leading + rank_ + 1,
          " axes but has ", x.shape());
}

Wire Layout::to_channels_last(Wire x, int leading) const {
  check(x, leading);
  return is_channels_first_ ? move_axis(x, leading, -1) : x;
}

Wire Layout::from_channels_last(Wire x) const {
  return is_channels_first_ ? move_axis(x, -1, -rank_ - 1) : x;
}

Sizes kernel_size(Call& call, int rank) {
  Settings& settings = call.settings;
  if (rank == 2 && settings["nb_row"]) return {settings.count("nb_row"), settings.count("nb_col")};
  if (rank == 3 && settings["kernel_dim1"]) {
    return {settings.count("kernel_dim1"), settings.count("kernel_dim2"),
            settings.count("kernel_dim3")};
  }
  return settings.counts("kernel_size", rank);
}

ops::Window convolution_window(Call& call, const Sizes& size) {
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

Wire convolution_kernel(Call& call, const std::string& name, const Layout& layout,
                        const Sizes& size, std::int64_t in, std::int64_t out) {
  const int rank = layout.rank();
  Wire kernel;
  if (call.generation() == 1 && rank == 1) {
    // Keras 1 runs a 1-D convolution as a 2-D one, which was channels-first in its early releases.
    const Sizes shape{size[0], 1, in, out};
    kernel = call.weight(name, shape, Role::kernel, Sizes{out, in, size[0], 1});
    if (kernel.shape().sizes() != shape) kernel = transpose(kernel, {2, 3, 1, 0});
    kernel = squeeze(kernel, {1});
  } else if (call.generation() == 1 && layout.is_channels_first()) {
    Axes order = axis_range(2, rank + 2);
    order.insert(order.end(), {1, 0});
    kernel = transpose(call.weight(name, join({out, in}, size).sizes(), Role::kernel), order);
  } else {
    kernel = call.weight(name, join(size, {in, out}).sizes(), Role::kernel);
  }
  for (int axis = 0; axis < rank; ++axis) {
    if (size[axis] > 1 && call.dialect().is_theano()) kernel = reverse(kernel, axis);
  }
  return kernel;
}

}  // namespace netlift::keras
