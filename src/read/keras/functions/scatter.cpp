// Functions that write elements to given positions, or collect them by segment.

#include "compose/indexing.h"
#include "ops/unique.h"
#include "read/keras/functions/arguments.h"
#include "tensor/elements.h"

namespace netlift::keras::functions {
namespace {

// Values for the same position add up.
KerasTensors scatter(Arguments& in) {
  in.require_checked_indices();
  const Wire values = in.tensor(in.get(1, "values updates"));
  const Wire zeros = expand(values.scalar(0), in.sizes(in.get(2, "shape")));
  return emit(ops::ScatterND{Update::add}, {zeros, in.x(), values});
}

Wire scattered(Arguments& in, Update update, bool negates = false) {
  in.require_checked_indices();
  const Wire x = in.x();
  const Wire values = in.tensor(in.get(2, "updates"), x.dtype());
  return emit(ops::ScatterND{update},
              {x, in.tensor(in.get(1, "indices")), negates ? -values : values});
}

FunctionBuilder tensor_scatter(Update update, bool negates = false) {
  return [=](Arguments& in) { return scattered(in, update, negates); };
}

KerasTensors scatter_update(Arguments& in) {
  return scattered(in, in.choice<Update>("reduction", {{"", Update::replace},
                                                       {"add", Update::add},
                                                       {"mul", Update::multiply},
                                                       {"min", Update::min},
                                                       {"max", Update::max}}));
}

KerasTensors slice_update(Arguments& in) {
  const Wire x = in.x();
  return with_block(x, in.tensor(in.get(2, "updates"), x.dtype()),
                    size_list(x, in.sizes(in.get(1, "start_indices"))));
}

Wire segment_ids(Arguments& in) { return int64(in.tensor(in.get(1, "segment_ids"))); }

// TensorFlow's segment_* functions need sorted ids and take no num_segments. Its unsorted_segment_*
// functions take one.
bool has_sorted_ids(Arguments& in) {
  return in.is_keras() ? in.settings.flag("sorted") : !in.settings["num_segments"];
}

Wire segment_count(Arguments& in, Update update) {
  const Json given = in.settings["num_segments"];
  const Wire ids = segment_ids(in);
  if (!has_sorted_ids(in)) {
    if (given) return in.tensor(given, DType::int64);
    // Without num_segments, Keras counts the distinct ids for a sum, and before 3.15 for a maximum
    // too.
    if (update == Update::add || (update == Update::max && in.is_keras_before({3, 15}))) {
      return size_of(emit(ops::Unique{}, {ids}), 0);
    }
  }
  return reduce(Reduction::max, ids, {0}) + 1;
}

// How many rows each segment has, ready to broadcast against the segments.
Wire segment_sizes(Arguments& in, Wire segments) {
  return segment_sizes(segment_ids(in), size_of(segments, 0), segments.rank());
}

Wire segment_totals(Arguments& in, Update update) {
  const Wire data = in.x();
  const auto [lowest, highest] = finite_range(in.dtype_of(in.first()));
  const bool is_extreme = update == Update::min || update == Update::max;
  const double initial = update == Update::min   ? (is_float(data.dtype()) ? highest : infinity)
                         : update == Update::max ? lowest
                         : update == Update::multiply ? 1
                                                      : 0;
  const Wire y = reduce_segments(update, data, segment_ids(in), segment_count(in, update),
                                 data.constant(filled(data.dtype(), {}, initial)));
  // With sorted ids, an empty segment's extreme is 0.
  return is_extreme && has_sorted_ids(in) ? only_where(segment_sizes(in, y) > 0, y) : y;
}

FunctionBuilder segment_reduction(Update update) {
  return [=](Arguments& in) { return segment_totals(in, update); };
}

KerasTensors segment_mean(Arguments& in) {
  const Wire totals = segment_totals(in, Update::add);
  return totals / maximum(cast(segment_sizes(in, totals), totals.dtype()), 1);
}

}  // namespace

FunctionEntries scatter_functions() {
  return {
      {"Scatter tf.scatter_nd op.ScatterNd", scatter},
      {"ScatterUpdate", scatter_update},
      {"tf.tensor_scatter_nd_update op.TensorScatterUpdate", tensor_scatter(Update::replace)},
      {"tf.tensor_scatter_nd_add op.TensorScatterAdd", tensor_scatter(Update::add)},
      {"tf.tensor_scatter_nd_sub", tensor_scatter(Update::add, true)},
      {"tf.tensor_scatter_nd_min", tensor_scatter(Update::min)},
      {"tf.tensor_scatter_nd_max", tensor_scatter(Update::max)},
      {"SliceUpdate", slice_update},
      {"SegmentSum tf.segment_sum tf.unsorted_segment_sum", segment_reduction(Update::add)},
      {"SegmentProd tf.segment_prod tf.unsorted_segment_prod", segment_reduction(Update::multiply)},
      {"SegmentMin tf.segment_min tf.unsorted_segment_min", segment_reduction(Update::min)},
      {"SegmentMax tf.segment_max tf.unsorted_segment_max", segment_reduction(Update::max)},
      {"tf.segment_mean tf.unsorted_segment_mean", segment_mean},
  };
}

}  // namespace netlift::keras::functions
