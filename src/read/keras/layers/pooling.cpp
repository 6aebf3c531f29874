#include "ops/pool.h"
#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {
namespace {

bool is_max(const LayerCall& call) { return call.layer.type.find("Max") != std::string::npos; }

Reduction reduction_of(const LayerCall& call) {
  return is_max(call) ? Reduction::max : Reduction::mean;
}

KerasTensors pooling(LayerCall& call) {
  const DataFormat format(call, spatial_rank(call));
  ops::Pool op{is_max(call) ? ops::Pool::Kind::max : ops::Pool::Kind::average,
               call.settings.counts("pool_size", format.rank(), 2)};
  op.window.strides =
      call.settings["strides"] ? call.settings.counts("strides", format.rank()) : op.size;
  const bool is_same = read_padding(call) == ops::Padding::same;
  if (is_same && !call.dialect().is_theano()) op.window.padding = ops::Padding::same;
  if (is_same && call.dialect().is_theano()) {
    op.counts_padding = format.rank() < 3 && !is_max(call) && call.dialect().is_since({2, 0, 4}) &&
                        !call.dialect().is_since({2, 1, 5});
    // On Theano, Keras pads by nearly a whole window and then crops the end of the result. This
    // padding gives the same windows.
    for (const std::int64_t size : op.size) {
      op.window.after.push_back(size > 2 ? size % 2 : 0);
      op.window.before.push_back(size - 1 - op.window.after.back());
    }
  }
  const Wire x = format.to_channels_last(is_max(call) ? call.autocast_input() : call.input());
  const std::string& backend = call.dialect().backend;
  op.skips_nan = is_max(call) && (backend.empty() || backend == "tensorflow");
  if (!is_integer(x.dtype()) || size_of(x.dtype()) <= 4)
    return format.from_channels_last(emit(op, {x}));
  // ops::Pool takes integers of at most 32 bits, so wider ones are pooled as float64.
  const Wire wide = cast(x, DType::float64);
  const Wire is_exact = reduce_all(Reduction::min, abs(wide) < 0x1p53);
  const Wire y = emit(op, {with_check(wide, is_exact, "it pools integers only below 2^53")});
  return format.from_channels_last(cast(y, x.dtype()));
}

KerasTensors global_pooling(LayerCall& call) {
  const DataFormat format(call, spatial_rank(call));
  // The mean of integers is an integer in TensorFlow, and a float in Keras 3.
  const bool keeps_dtype =
      is_max(call) || (call.major_version() < 3 && is_integer(call.autocast_input().dtype()));
  const Wire x = format.to_channels_last(keeps_dtype ? call.autocast_input() : call.input());
  const Axes axes = axis_range(1, format.rank() + 1);
  const bool keeps_axes = call.settings.flag("keepdims");
  const bool takes_mask = format.rank() == 1 && !is_max(call) && call.major_version() > 1;
  Wire y;
  if (const Wire mask = takes_mask ? call.raw_mask() : Wire()) {
    const Wire factors = unsqueeze(mask_factors(call.dialect(), mask, x.dtype()), {2});
    y = sum(weighted(x, factors), axes, keeps_axes) / sum(factors, axes, keeps_axes);
  } else {
    y = reduce(reduction_of(call), x, axes, keeps_axes);
  }
  return keeps_axes ? format.from_channels_last(y) : y;
}

KerasTensors adaptive_pooling(LayerCall& call) {
  const DataFormat format(call, spatial_rank(call));
  const Sizes counts = call.settings.counts("output_size", format.rank());
  const Wire x = format.to_channels_last(is_max(call) ? call.autocast_input() : call.input());
  return format.from_channels_last(adaptive_pool(x, counts, reduction_of(call)));
}

}  // namespace

LayerEntries pooling_layers() {
  return {
      {"MaxPooling#D AveragePooling#D", pooling},
      {"GlobalMaxPooling#D GlobalAveragePooling#D", global_pooling},
      {"AdaptiveMaxPooling#D AdaptiveAveragePooling#D", adaptive_pooling},
  };
}

}  // namespace netlift::keras
