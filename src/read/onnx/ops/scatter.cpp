#include "compose/patches.h"
#include "compose/scatter_elements.h"
#include "ops/gather_nd.h"
#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

using Update = ops::ScatterND::Update;

Wire read_gather_nd(NodeContext& node) {
  const Wire indices = int64(node[1]);
  const std::int64_t batch_axes = node.integer("batch_dims", 0);
  require(batch_axes >= 0 && batch_axes < indices.rank(), "indices of shape ", indices.shape(),
          " cannot have ", batch_axes, " batch axes");
  std::vector<Wire> columns;
  for (int axis = 0; axis < batch_axes; ++axis)
    columns.push_back(indices_like(slice(indices, -1, 0, 1), axis));
  columns.push_back(indices);
  return emit(ops::GatherND{.wraps_negative = true}, {node[0], concat(columns, -1)});
}

Wire scatter(NodeContext& node, Wire positions) {
  if (node.string("reduction", "") == "mean") return scatter_mean(node[0], positions, node[2]);
  const auto update = node.choice<Update>("reduction", {{"none", Update::replace},
                                                        {"add", Update::add},
                                                        {"mul", Update::multiply},
                                                        {"max", Update::max},
                                                        {"min", Update::min}});
  return emit(ops::ScatterND{update, true}, {node[0], positions, node[2]});
}

Wire read_scatter_elements(NodeContext& node) {
  require(node[1].rank() == node[0].rank(), "indices of shape ", node[1].shape(),
          " do not suit the shape ", node[0].shape());
  return scatter(node, element_positions(node[1], node.integer("axis", 0)));
}

Wire read_max_unpool(NodeContext& node) {
  const Wire x = node[0];
  const Axes size = node.integers("kernel_shape");
  const ops::Window window = read_window(node, size.size());
  window.check(size);
  require(x.rank() == std::ssize(size) + 2, "the kernel_shape ", size, " does not suit ",
          x.shape());
  std::vector<Size> implied{sizes_of(x, 0, 2)};
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    const std::int64_t added = size[axis] - window.pad_before(axis) - window.pad_after(axis);
    implied.emplace_back((size_of(x, axis + 2) - 1) * x.integers({window.stride(axis)}) +
                         x.integers({added}));
  }
  // The indices are taken as flat indices into `output_shape`, which is how MaxPool produced them
  // and how ONNX Runtime reads them. The standard's example takes them as indices into the implied
  // shape, which would put MaxPool's values in the wrong positions.
  const Wire sizes = node.optional(2) ? Wire(node[2]) : size_list(x, implied);
  require(may_equal(sizes.shape(), Shape{x.rank()}), "the output_shape needs ", x.rank(), " sizes");
  // The indices span the whole tensor, so it is unpooled as one image of one channel.
  return reshape(max_unpool(reshape(x, {1, -1, 1}), reshape(node[1], {1, -1, 1}), sizes), {sizes});
}

Wire read_col2im(NodeContext& node) {
  const Wire x = node[0];
  const Axes block = known_integers(node[2]);
  const ops::Window window = read_window(node, block.size());
  window.check(block);
  const Wire taps = x.integers({product(block)});
  const Wire patches = reshape(x, {size_of(x, 0), size_of(x, 1) / taps, taps, size_of(x, 2)});
  return channels_first(fold(transpose(patches, {0, 3, 2, 1}), node[1], block, window),
                        static_cast<int>(block.size()) + 2);
}

}  // namespace

Family scatter_ops() {
  return {
      {"Col2Im", read_col2im, in_float32},
      {"GatherND", read_gather_nd},
      {"MaxUnpool", read_max_unpool},
      {"Scatter ScatterElements", read_scatter_elements},
      {"ScatterND", +[](NodeContext& node) { return scatter(node, node[1]); }},
  };
}

}  // namespace netlift::onnx
