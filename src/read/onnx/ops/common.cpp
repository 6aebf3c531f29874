#include "read/onnx/ops/common.h"

#include <algorithm>

namespace netlift::onnx {

bool is_at_least(Wire x, std::int64_t least) {
  const std::optional<Axes> values = x.fact().integers();
  return values && std::ranges::all_of(*values, [&](std::int64_t value) { return value >= least; });
}

Wire with_length(Wire x, int axis, Wire length) {
  const Wire amounts = size_list(x, {x.integers(Axes(2 * axis + 1)), length - size_of(x, axis),
                                     x.integers(Axes(2 * (x.rank() - axis - 1)))});
  return emit(ops::Pad{}, {x, reshape(amounts, {x.rank(), 2})});
}

ops::Window read_window(NodeContext& node, std::size_t spatial_rank) {
  using enum ops::Padding;
  ops::Window window{node.integers("strides"), node.integers("dilations")};
  window.padding = node.choice<ops::Padding>("auto_pad", {{"NOTSET", given},
                                                          {"", given},
                                                          {"VALID", given},
                                                          {"SAME_UPPER", same},
                                                          {"SAME_LOWER", same_lower}});
  const Axes pads = node.integers("pads");
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return window;
  const std::string automatic = node.string("auto_pad", "");
  require(automatic.empty() || automatic == "NOTSET", "pads cannot go with the auto_pad ",
          automatic);
  require(pads.size() == 2 * spatial_rank, "expected ", 2 * spatial_rank, " pads but found ", pads);
  window.before.assign(pads.begin(), pads.begin() + std::ssize(pads) / 2);
  window.after.assign(pads.begin() + std::ssize(pads) / 2, pads.end());
  return window;
}

}  // namespace netlift::onnx
