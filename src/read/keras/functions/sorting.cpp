// Functions that put elements in order, or find their places in one.

#include <limits>

#include "compose/fourier.h"
#include "compose/unique.h"
#include "ops/top_k.h"
#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

FunctionBuilder arg_extreme(bool largest, bool skips_nan = false) {
  return [=](Arguments& in) {
    const Json given = in.get(1, "axis dimension");
    const auto [x, axis] = in.with_axis(in.x(), given, 0);
    // TensorFlow's argmax skips NaN, whereas ops::TopK treats it as the largest value.
    const bool hides_nan = is_float(x.dtype()) && (largest || skips_nan);
    const Wire keys = hides_nan ? masked_fill(x, is_nan(x), largest ? -infinity : infinity) : x;
    Wire position = index_of_extreme(keys, axis, largest);
    if (in.is_keras() && is_float(x.dtype())) {
      // From 3.9, Keras ranks -0 below +0. That matters in practice, since multiplying by a mask
      // produces -0.
      const Wire signed_keys =
          masked_fill(keys, equal(1 / x, -infinity), -std::numeric_limits<float>::min());
      position = in.changed_in({3, 9}, position, index_of_extreme(signed_keys, axis, largest));
    }
    if (skips_nan)
      position = masked_fill(position, reduce(Reduction::min, is_nan(x), {axis}, true), -1);
    if (!in.keeps_axes()) {
      position = squeeze(position, {axis});
    } else if (!given) {
      position = reshape(position, {x.integers(Sizes(in.x().rank(), 1))});
    }
    return cast(position,
                in.dtype(in.settings["output_type"], in.is_keras() ? DType::int32 : DType::int64));
  };
}

KerasTensors top_k(Arguments& in) {
  // TopK is always stable, as it is in TensorFlow whatever this says.
  in.settings.ignore("is_stable");
  const Wire x = in.x();
  const Json count = in.get(1, "k");
  const Wire k = count ? size_list(x, in.sizes(count)) : x.integers({1});
  if (!in.settings.flag("sorted", true) && k.fact().integers() != Sizes{1}) {
    not_supported("an unsorted result has no defined order");
  }
  const std::vector<Wire> outputs = emit_all(ops::TopK{}, {x, k});
  return std::vector{outputs[0],
                     cast(outputs[1], in.dtype(in.settings["index_type"], DType::int32))};
}

// A target that ties with the k-th score counts as in the top k. The result is false if the target
// is out of range or any score is not finite.
KerasTensors in_top_k(Arguments& in) {
  // TensorFlow 1's function takes the predictions first and the targets second.
  const Json second = in.settings["targets"];
  const Wire targets = unsqueeze(in.tensor(second ? second : in.first(), DType::int64), {-1});
  const Wire scores = second ? in.x() : in.tensor(in.get(1, "predictions"));
  const Wire index = clamp(targets, targets.scalar(0), length_of(scores, -1) - 1);
  const Wire better = sum(int64(scores > take_along(scores, index, -1)), {-1});
  return (better < in.tensor(in.settings["k"], DType::int64)) &
         reduce(Reduction::min, is_finite(scores) & equal(index, targets), {-1});
}

FunctionBuilder sort_function(bool returns_positions) {
  return [=](Arguments& in) {
    in.settings.ignore("stable");
    const auto [x, axis] = in.with_axis(in.x(), in.settings["axis"], -1);
    const bool is_descending =
        in.choice<bool>("direction", {{"ascending", false}, {"descending", true}});
    const auto [values, positions] = sort_along(x, axis, is_descending);
    return returns_positions ? int32(positions) : values;
  };
}

// Many orders are valid partitions. From 3.16 Keras returns the fully sorted one, which can be
// reproduced.
KerasTensors argpartition(Arguments& in) {
  in.settings.ignore("kth");
  if (in.is_keras_before({3, 16})) not_supported("before Keras 3.16 its order is not defined");
  return sort_function(true)(in);
}

KerasTensors search_sorted_function(Arguments& in) {
  const Wire sequence = in.x();
  const Wire values = in.tensor(in.get(1, "values"), sequence.dtype());
  const bool is_right = in.choice<bool>("side", {{"left", false}, {"right", true}});
  const Wire points =
      search_sorted(sequence, sequence.rank() == 1 ? flatten(values) : values, is_right);
  const bool is_wide = in.is_keras() && !sequence.shape()[0].is_number();
  return cast(reshape(points, {shape_of(values)}),
              in.dtype(in.settings["out_type"], is_wide ? DType::int64 : DType::int32));
}

// TensorFlow keeps the bins' edges as float32.
KerasTensors digitize(Arguments& in) {
  const Wire x = is_float(in.x().dtype()) ? in.x() : cast(in.x(), DType::float32);
  const Wire edges = cast(in.tensor(in.get(1, "bins"), DType::float32), x.dtype());
  return int32(reshape(search_sorted(edges, flatten(x), true), {shape_of(x)}));
}

KerasTensors unique(Arguments& in) {
  const Json given = in.settings["axis"];
  const auto [x, axis] = in.with_axis(in.x(), given, 0);
  auto [values, firsts, inverse, counts] = unique_slices(x, axis, in.settings.flag("sorted", true));
  const Wire fill = in.tensor_or(in.settings["fill_value"], 0, x);
  if (const Json size = in.settings["size"]) {
    values = crop_or_pad(values, axis, size.integer(), fill);
    firsts = crop_or_pad(firsts, 0, size.integer(), firsts.scalar(1));
    counts = crop_or_pad(counts, 0, size.integer());
  }
  KerasTensors outputs(values);
  if (in.settings.flag("return_index")) outputs.emplace_back(int32(firsts));
  if (in.settings.flag("return_inverse")) {
    outputs.emplace_back(int32(given ? inverse : reshape(inverse, {shape_of(in.x())})));
  }
  if (in.settings.flag("return_counts")) outputs.emplace_back(int32(counts));
  return outputs;
}

FunctionBuilder unique_in_order(bool with_counts) {
  return [=](Arguments& in) {
    const DType dtype = in.dtype(in.settings["out_idx"], DType::int32);
    const std::vector<Wire> found = emit_all(ops::Unique{}, {in.x()});
    KerasTensors outputs(std::vector{found[0], cast(found[1], dtype)});
    if (with_counts) outputs.emplace_back(cast(found[2], dtype));
    return outputs;
  };
}

}  // namespace

FunctionEntries sorting_functions() {
  return {
      {"Argmax tf.argmax tf.arg_max op.ArgMax", arg_extreme(true)},
      {"Argmin tf.argmin tf.arg_min op.ArgMin", arg_extreme(false)},
      {"Nanargmax", arg_extreme(true, true)},
      {"Nanargmin", arg_extreme(false, true)},
      {"TopK tf.top_k op.TopK op.TopKV2", top_k},
      {"InTopK tf.in_top_k", in_top_k},
      {"Sort tf.sort", sort_function(false)},
      {"Argsort tf.argsort", sort_function(true)},
      {"Argpartition", argpartition},
      {"SearchSorted tf.searchsorted", search_sorted_function},
      {"Digitize", digitize},
      {"Unique", unique},
      {"tf.unique", unique_in_order(false)},
      {"tf.unique_with_counts", unique_in_order(true)},
  };
}

}  // namespace netlift::keras::functions
