#include "ops/pool.h"
#include "read/keras/functions/formulas.h"
#include "read/keras/layers/adaptive_pooling.h"
#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {
namespace {

bool is_max(const Call& call) { return call.layer.type.find("Max") != std::string::npos; }

ops::Pool::Kind kind_of(const Call& call) {
  return is_max(call) ? ops::Pool::Kind::max : ops::Pool::Kind::average;
}

Reduction reduction_of(const Call& call) { return is_max(call) ? Reduction::max : Reduction::mean; }

Flows pooling(Call& call) {
  const Layout layout(call, spatial_rank(call));
  ops::Pool op{kind_of(call), call.settings.counts("pool_size", layout.rank(), 2)};
  op.window.strides =
      call.settings["strides"] ? call.settings.counts("strides", layout.rank()) : op.size;
  const bool is_same = choose<bool>("padding", call.settings.string("padding", "valid"),
                                    {{"same", true}, {"valid", false}});
  if (is_same && !call.dialect().is_theano()) op.window.padding = ops::Padding::same;
  if (is_same && call.dialect().is_theano()) {
    op.counts_padding = layout.rank() < 3 && !is_max(call) && call.dialect().is_since({2, 0, 4}) &&
                        !call.dialect().is_since({2, 1, 5});
    // Keras pads Theano's pooling by nearly a whole window, and cuts the end of the result.
    for (const std::int64_t size : op.size) {
      op.window.after.push_back(size > 2 ? size % 2 : 0);
      op.window.before.push_back(size - 1 - op.window.after.back());
    }
  }
  const Wire x = layout.to_channels_last(is_max(call) ? call.moved_input() : call.input());
  const std::string& backend = call.dialect().backend;
  op.skips_nan = is_max(call) && (backend.empty() || backend == "tensorflow");
  if (!is_integer(x.dtype()) || size_of(x.dtype()) <= 4)
    return layout.from_channels_last(emit(op, {x}));
  // The operator takes integers of up to 32 bits.
  const Wire wide = cast(x, DType::float64);
  const Wire is_exact =
      reduce(Reduction::min, functions::abs(wide) < 0x1p53, axis_range(0, x.rank()));
  const Wire y =
      emit(op, {functions::provided(wide, is_exact, "it pools integers only below 2^53")});
  return layout.from_channels_last(cast(y, x.dtype()));
}

Flows global_pooling(Call& call) {
  const Layout layout(call, spatial_rank(call));
  // The mean of integers is an integer in TensorFlow, and a float in Keras 3.
  const bool keeps_dtype =
      is_max(call) || (call.generation() < 3 && is_integer(call.moved_input().dtype()));
  const Wire x = layout.to_channels_last(keeps_dtype ? call.moved_input() : call.input());
  const Axes axes = axis_range(1, layout.rank() + 1);
  const bool keeps_axes = call.settings.flag("keepdims", false);
  const bool takes_mask = layout.rank() == 1 && !is_max(call) && call.generation() > 1;
  Wire y;
  if (const Wire mask = takes_mask ? call.mask_weights() : Wire()) {
    const Wire factors = unsqueeze(mask_factors(call.dialect(), mask, x.dtype()), {2});
    y = reduce(Reduction::sum, weighted(x, factors), axes, keeps_axes) /
        reduce(Reduction::sum, factors, axes, keeps_axes);
  } else {
    y = reduce(reduction_of(call), x, axes, keeps_axes);
  }
  return keeps_axes ? layout.from_channels_last(y) : y;
}

Flows adaptive_pooling(Call& call) {
  const Layout layout(call, spatial_rank(call));
  const Sizes counts = call.settings.counts("output_size", layout.rank());
  const Wire x = layout.to_channels_last(is_max(call) ? call.moved_input() : call.input());
  return layout.from_channels_last(adaptively_pooled(x, counts, reduction_of(call)));
}

}  // namespace

LayerTable pooling_layers() {
  return {
      {"MaxPooling#D", pooling},
      {"AveragePooling#D", pooling},
      {"GlobalMaxPooling#D", global_pooling},
      {"GlobalAveragePooling#D", global_pooling},
      {"AdaptiveMaxPooling#D", adaptive_pooling},
      {"AdaptiveAveragePooling#D", adaptive_pooling},
  };
}

}  // namespace netlift::keras
