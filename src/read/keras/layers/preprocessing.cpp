#include "read/keras/layers/layers.h"

namespace netlift::keras {
namespace {

// The layer's dtype, which may be one of integers.
DType policy_dtype(const LayerCall& call) {
  const std::optional<DType> named = dtype_named(policy_name(call.layer.config["dtype"]));
  return named && !is_float(*named) ? *named : call.dtype();
}

KerasTensors rescaling(LayerCall& call) {
  // Before 2.4, "dtype" records the dtype of the layer's input and is no policy.
  Wire y = cast(call.autocast_input(),
                call.dialect().is_surely_since({2, 4}) ? policy_dtype(call) : call.dtype());
  if (const Json setting = call.settings["scale"]) {
    Wire scale = call.constant(setting, y.dtype());
    if (call.major_version() == 3 && call.dialect().channels_first.value_or(false) &&
        scale.rank() > 0) {
      scale = with_trailing_axes(scale, 3 - scale.rank());
    }
    y = y * scale;
  }
  const Json offset = call.settings["offset"];
  if (offset && (offset.is_list() || offset.number() != 0))
    y = y + call.constant(offset, y.dtype());
  return {y, call.major_version() == 3 ? call.mask() : Wire()};
}

Wire encoded(LayerCall& call, Wire tokens, std::int64_t depth, std::string_view mode) {
  const DType dtype = policy_dtype(call);
  const auto one_hot = [&](Wire x) { return cast(one_hot_mask(x, x.integers({depth})), dtype); };
  if (mode == "one_hot") {
    const bool is_column = tokens.rank() > 1 && tokens.shape()[-1] == 1;
    return one_hot(is_column ? squeeze(tokens, {-1}) : tokens);
  }
  if (tokens.rank() > 2) not_supported("it takes at most 2 axes but has ", tokens.shape());
  const auto reduction = choose<Reduction>(
      "output_mode", mode,
      {{"multi_hot", Reduction::max}, {"binary", Reduction::max}, {"count", Reduction::sum}});
  Wire hits = one_hot(tokens);
  if (const Wire weights =
          mode == "count" ? call.operand(call.settings["count_weights"]) : Wire()) {
    hits = hits * unsqueeze(cast(weights, dtype), {-1});
  }
  return reduce(reduction, hits, {-2});
}

KerasTensors category_encoding(LayerCall& call) {
  call.settings.require_false("sparse");
  return encoded(call, call.autocast_input(), call.settings.count("num_tokens"),
                 call.settings.string("output_mode", "multi_hot"));
}

KerasTensors discretization(LayerCall& call) {
  call.settings.ignore("num_bins epsilon");
  call.settings.require_false("sparse");
  const Json boundaries = call.settings["bin_boundaries"];
  if (!boundaries.is_list()) not_supported("its config lacks the boundaries that it adapted");
  const Wire given = call.autocast_input();
  const Wire x = unsqueeze(is_float(given.dtype()) ? given : cast(given, DType::float32), {-1});
  // TensorFlow keeps the boundaries as float32, and puts NaN in the last bin.
  const Wire is_below = x < cast(call.constant(boundaries, DType::float32), x.dtype());
  const auto count = static_cast<std::int64_t>(boundaries.size());
  const Wire bins = double(count) - sum(int64(is_below), {-1});
  const std::string mode = call.settings.string("output_mode", "int");
  if (mode != "int") return encoded(call, bins, count + 1, mode);
  const DType named = dtype_named(policy_name(call.layer.config["dtype"])).value_or(DType::int64);
  return cast(bins, call.major_version() == 3 ? DType::int32 : named);
}

}  // namespace

LayerEntries preprocessing_layers() {
  return {
      {"CategoryEncoding", category_encoding},
      {"Discretization", discretization},
      {"Rescaling", rescaling},
  };
}

}  // namespace netlift::keras
