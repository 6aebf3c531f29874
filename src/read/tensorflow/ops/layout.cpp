#include "read/tensorflow/ops/layout.h"

#include "read/tensorflow/ops/common.h"

namespace netlift::tensorflow {

DataFormat::DataFormat(NodeContext& node, int rank)
    : rank_(rank),
      is_channels_first_(node.choice("data_format", {"NHWC", "NCHW", "NDHWC", "NCDHW",
                                                     "CHANNELS_LAST", "CHANNELS_FIRST"}) %
                             2 ==
                         1) {}

Wire DataFormat::to_channels_last(Wire x) const {
  x = with_rank(x, rank_);
  return is_channels_first_ ? move_axis(x, 1, -1) : x;
}

Wire DataFormat::from_channels_last(Wire y) const {
  return is_channels_first_ ? move_axis(y, -1, 1) : y;
}

Axes DataFormat::spatial(const Axes& all, std::string_view what, std::int64_t neutral) const {
  require(std::ssize(all) == rank_, "expected ", rank_, " ", what, " but found ", all);
  require(all[0] == neutral && all[is_channels_first_ ? 1 : rank_ - 1] == neutral, "the ", what,
          " ", all, " apply to the batch or the channels, which is not supported");
  const auto first = all.begin() + first_spatial_axis();
  return {first, first + (rank_ - 2)};
}

ops::Window DataFormat::window(NodeContext& node, const Axes& strides) const {
  ops::Window window{spatial(strides, "strides")};
  if (const Axes dilations = node.integers("dilations"); !dilations.empty()) {
    window.dilations = spatial(dilations, "dilations");
  }
  const std::string padding = node.string("padding");
  const Axes amounts = node.integers("explicit_paddings");
  if (padding == "SAME") {
    window.padding = ops::Padding::same;
  } else if (padding == "EXPLICIT") {
    for (std::size_t at = 0; at < amounts.size(); ++at) {
      (at % 2 == 0 ? window.before : window.after).push_back(amounts[at]);
    }
    window.before = spatial(window.before, "paddings", 0);
    window.after = spatial(window.after, "paddings", 0);
  } else {
    require(padding == "VALID", "the padding \"", padding, "\" is not supported");
  }
  return window;
}

}  // namespace netlift::tensorflow
