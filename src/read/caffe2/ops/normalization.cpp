#include "compose/normalization.h"
#include "compose/channels.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/shapes.h"
#include "ops/normalize.h"
#include "read/caffe2/ops/table.h"

namespace netlift::caffe2 {
namespace {

// A weight with one value for each of the input's channels.
Wire channel_weight(OpReader& op, std::size_t index) {
  const Shape& shape = op.input().shape();
  const int axis = op.is_channels_last() ? -1 : 1;
  return op.weight(index, {shape.is_ranked() ? shape[axis] : Dim::unknown()});
}

// An input of unknown rank is assumed to be a batch of images. Each run checks that.
ChannelLayout layout_of(OpReader& op) {
  return {op.is_channels_last(), op.input().shape().is_ranked() ? op.input().rank() : 4};
}

Wire scale_channels(OpReader& op, Wire x) {
  const Wire scale = channel_weight(op, 1);
  return scale_channels(x, scale, channel_weight(op, 2), op.is_channels_last());
}

Wire batch_norm(OpReader& op) {
  require(op.flag("is_test"),
          "it was saved in training mode, where it uses each batch's statistics");
  op.ignore("momentum num_batches spatial");
  return batch_norm(op.input(),
                    {channel_weight(op, 1), channel_weight(op, 2), channel_weight(op, 3),
                     channel_weight(op, 4), op.number("epsilon", 1e-5)},
                    op.is_channels_last());
}

Wire instance_norm(OpReader& op) {
  const ChannelLayout layout = layout_of(op);
  const ops::Normalize normalize{layout.spatial_axes(), op.number("epsilon", 1e-5)};
  return scale_channels(op, emit(normalize, {with_rank(op.input(), layout.rank)}));
}

Wire group_norm(OpReader& op) {
  return scale_channels(op, group_norm(op.input(), layout_of(op), op.integer("group", 32),
                                       op.number("epsilon", 1e-5)));
}

// Applies `on_rows` to the input with its axes from `axis` on flattened, and restores the shape.
template <class OnRows>
Wire by_rows(OpReader& op, OnRows on_rows) {
  const Wire x = op.input();
  const Wire rows = flatten_from(x, op.integer("axis", 1));
  return rows.value() == x.value() ? on_rows(x) : reshape(on_rows(rows), {shape_of(x)});
}

Wire softmax(OpReader& op) {
  return by_rows(op, [](Wire rows) { return softmax(rows, -1); });
}

Wire layer_norm(OpReader& op) {
  return by_rows(op, [&](Wire rows) {
    const Wire y = emit(ops::Normalize{{-1}, op.number("epsilon", 1e-5)}, {rows});
    if (!op.flag("elementwise_affine")) return y;
    return scale_channels(y, op.input(1), op.input(2), true);
  });
}

Wire lrn(OpReader& op) {
  const std::int64_t size = op.integer("size");
  const double scale = op.number("alpha", 0) / static_cast<double>(size);
  const std::vector<Wire> results =
      local_response_norm(op.input(), {op.is_channels_last(), 4},
                          {size, op.number("bias", 1), scale, op.number("beta", 0)});
  op.set_output(1, results[1]);
  return results[0];
}

Wire normalize(OpReader& op) {
  const Wire x = op.input();
  return x / maximum(vector_norm(x, 2, {op.integer("axis", -1)}, true), 1e-12);
}

Wire prelu(OpReader& op) {
  const Wire slopes = channel_weight(op, 1);
  return binary(BinaryFunction::prelu, op.input(),
                per_channel(slopes, op.input(), op.is_channels_last()));
}

}  // namespace

OpFamily normalization_ops() {
  return {
      {"SpatialBN", batch_norm, true},
      {"AffineChannel", [](OpReader& op) { return scale_channels(op, op.input()); }, true},
      {"InstanceNorm", instance_norm, true},
      {"GroupNorm", group_norm, true},
      {"LayerNorm", layer_norm},
      {"LRN", lrn},
      {"Normalize", normalize},
      {"Softmax", softmax},
      {"PRelu", prelu, true},
  };
}

}  // namespace netlift::caffe2
