#include "ops/normalize.h"
#include "ops/softmax.h"
#include "read/caffe2/ops/table.h"

namespace netlift::caffe2 {
namespace {

// A weight with one value for each of the input's channels.
Wire channel_weight(Call& op, std::size_t index) {
  const Shape& shape = op.input().shape();
  const int axis = op.is_channels_last() ? -1 : 1;
  return op.weight(index, {shape.is_ranked() ? shape[axis] : Dim::unknown()});
}

// Images are the usual input, so one whose rank is not known must be one.
oplist::Layout layout_of(Call& op) {
  return {op.is_channels_last(), op.input().shape().is_ranked() ? op.input().rank() : 4};
}

Wire scale_channels(Call& op, Wire x) {
  const Wire scale = channel_weight(op, 1);
  return oplist::scale_channels(x, scale, channel_weight(op, 2), op.is_channels_last());
}

Wire batch_norm(Call& op) {
  require(op.flag("is_test"),
          "it was saved in training mode, where it uses each batch's statistics");
  op.ignore("momentum num_batches spatial");
  return oplist::batch_norm(op.input(),
                            {channel_weight(op, 1), channel_weight(op, 2), channel_weight(op, 3),
                             channel_weight(op, 4), op.number("epsilon", 1e-5)},
                            op.is_channels_last());
}

Wire instance_norm(Call& op) {
  const oplist::Layout layout = layout_of(op);
  const ops::Normalize normalize{layout.spatial_axes(), op.number("epsilon", 1e-5)};
  return scale_channels(op, emit(normalize, {oplist::with_rank(op.input(), layout.rank)}));
}

Wire group_norm(Call& op) {
  return scale_channels(op, oplist::group_norm(op.input(), layout_of(op), op.integer("group", 32),
                                               op.number("epsilon", 1e-5)));
}

// Caffe2 sees the axes from `axis` on as one row.
template <class OnRows>
Wire by_rows(Call& op, OnRows on_rows) {
  const Wire x = op.input();
  const Wire rows = oplist::flatten_from(x, op.integer("axis", 1));
  return rows.value() == x.value() ? on_rows(x) : reshape(on_rows(rows), {oplist::shape_of(x)});
}

Wire softmax(Call& op) {
  return by_rows(op, [](Wire rows) { return emit(ops::Softmax{}, {rows}); });
}

Wire layer_norm(Call& op) {
  return by_rows(op, [&](Wire rows) {
    const Wire y = emit(ops::Normalize{{-1}, op.number("epsilon", 1e-5)}, {rows});
    if (!op.flag("elementwise_affine")) return y;
    return oplist::scale_channels(y, op.input(1), op.input(2), true);
  });
}

Wire lrn(Call& op) {
  const std::int64_t size = op.integer("size");
  const double scale = op.number("alpha", 0) / static_cast<double>(size);
  const std::vector<Wire> results =
      oplist::local_response_norm(op.input(), {op.is_channels_last(), 4},
                                  {size, op.number("bias", 1), scale, op.number("beta", 0)});
  op.give(1, results[1]);
  return results[0];
}

Wire normalize(Call& op) {
  const Wire x = op.input();
  const Wire squares = reduce(ops::Reduce::Kind::sum, x * x, {op.integer("axis", -1)}, true);
  return x / binary(BinaryFunction::maximum, unary(UnaryFunction::sqrt, squares), x.scalar(1e-12));
}

Wire prelu(Call& op) {
  const Wire slopes = channel_weight(op, 1);
  return binary(BinaryFunction::prelu, op.input(),
                oplist::per_channel(slopes, op.input(), op.is_channels_last()));
}

}  // namespace

Entries normalization_ops() {
  return {
      {"SpatialBN", batch_norm, true},
      {"AffineChannel", [](Call& op) { return scale_channels(op, op.input()); }, true},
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
