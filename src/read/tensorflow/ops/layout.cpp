#include "read/tensorflow/ops/layout.h"

#include "read/tensorflow/ops/common.h"

namespace netlift::tensorflow {

namespace {

bool has_channels_last(NodeContext& node) {
  return node.choice<bool>("data_format", {{"NHWC", true},
                                           {"NCHW", false},
                                           {"NDHWC", true},
                                           {"NCDHW", false},
                                           {"CHANNELS_LAST", true},
                                           {"CHANNELS_FIRST", false}});
}

}  // namespace

DataFormat::DataFormat(NodeContext& node, int image_rank)
    : ChannelLayout{has_channels_last(node), image_rank} {}

Axes DataFormat::spatial(const Axes& all, std::string_view what, std::int64_t neutral) const {
  require(std::ssize(all) == rank, "expected ", rank, " ", what, " but found ", all);
  require(all[0] == neutral && all[channel_axis()] == neutral, "the ", what, " ", all,
          " apply to the batch or the channels, which is not supported");
  const auto first = all.begin() + first_spatial_axis();
  return {first, first + (rank - 2)};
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
