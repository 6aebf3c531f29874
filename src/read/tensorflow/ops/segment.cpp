// Ops that gather rows or values into numbered groups.

#include "compose/complex.h"
#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/scatter.h"
#include "read/tensorflow/ops/table.h"
#include "tensor/elements.h"

namespace netlift::tensorflow {
namespace {

// The sizes of `count` rows that are like those which `indices` pick from `data`.
Wire row_sizes(Wire count, Wire data, Wire indices) {
  return size_list(data, {count, sizes_of(data, rank_of(indices), rank_of(data))});
}

Wire into_segments(Update update, Wire data, Wire segments, Wire count, Wire first) {
  // A negative number drops its row, here into a spare segment.
  const Wire spare = int64(count);
  const Wire rows = select(compare(Relation::less, segments, 0), spare, int64(segments));
  const Wire start = emit(ops::Expand{}, {first, row_sizes(spare + 1, data, segments)});
  return slice(scatter_rows(update, start, rows, data), 0, 0, spare);
}

// What an empty segment gives: the identity of the update.
Wire neutral(Update update, Wire data, double largest) {
  if (update == Update::add || update == Update::multiply)
    return data.scalar(update == Update::add ? 0 : 1);
  // An integer dtype takes the nearest number that it has.
  return data.constant(filled(data.dtype(), {}, update == Update::min ? largest : -largest));
}

template <Update update>
Wire unsorted_segments(Call& call) {
  return into_segments(update, call[0], call[1], call[2],
                       neutral(update, call[0], largest_finite(call[0].dtype())));
}

// One more than the largest index, or 0 if there is none.
Wire rows_reached(Wire indices) {
  return reduce(Reduction::max,
                concat({int64(reshape(indices, {-1})) + 1, indices.integers({0})}, 0), {0});
}

// How many rows each segment has, in a shape that broadcasts against the segments.
Wire segment_sizes(Wire data, Wire segments, Wire count) {
  const Wire ones = full(shape_of(segments), data.dtype(), 1);
  return with_trailing_axes(into_segments(Update::add, ones, segments, count, data.scalar(0)),
                            rank_of(data) - 1);
}

// An empty segment gives 0, or 1 for a product.
template <Update update>
Wire sorted_segments(Call& call) {
  const Wire data = call[0];
  const Wire count = rows_reached(call[1]);
  const Wire result = into_segments(update, data, call[1], count, neutral(update, data, infinity));
  if (update == Update::add || update == Update::multiply) return result;
  return select(compare(Relation::equal, segment_sizes(data, call[1], count), 0), data.scalar(0),
                result);
}

enum class Divisor : std::uint8_t { one, size, root_of_size };

Wire segment_sums(Divisor divisor, Wire data, Wire segments, Wire count) {
  const Wire sums = into_segments(Update::add, data, segments, count, data.scalar(0));
  if (divisor == Divisor::one) return sums;
  const Wire sizes = maximum(segment_sizes(data, segments, count), data.scalar(1));
  return sums / (divisor == Divisor::size ? sizes : unary(UnaryFunction::sqrt, sizes));
}

Wire segment_means(Call& call) {
  return segment_sums(Divisor::size, call[0], call[1], rows_reached(call[1]));
}

// The second operand picks the rows, as in a bag of embeddings.
template <Divisor divisor>
Wire sparse_segments(Call& call) {
  call.ignore({"sparse_gradient"});
  const Wire count = call.node.op.ends_with("WithNumSegments") ? call[3] : rows_reached(call[2]);
  return segment_sums(divisor, take(call[0], call[1]), call[2], count);
}

// No weights stand for ones, and values past the last bin are dropped.
Wire count_bins(Call& call) {
  const bool marks = call.flag("binary_output");
  const bool has_rows = call.node.op == "DenseBincount" && rank_of(call[0]) == 2;
  const Wire values =
      provided(int64(call[0]), compare(Relation::greater_equal, call[0], 0), "a value is negative");
  const Wire bins = int64(call[1]);
  const Wire rows = has_rows ? length_of(values, 0) : bins.scalar(1);
  const Wire places = has_rows ? values + unsqueeze(count_to(rows) * bins, {1}) : values;
  const Wire segments =
      reshape(select(compare(Relation::less, values, bins), places, bins.scalar(-1)), {-1});
  const Wire ones = full(shape_of(segments), call[2].dtype(), 1);
  const Wire weights =
      marks ? ones : slice(concat({reshape(call[2], {-1}), ones}, 0), 0, 0, size_of(ones, 0));
  const Wire counts = into_segments(marks ? Update::max : Update::add, weights, segments,
                                    rows * bins, ones.scalar(0));
  return has_rows ? reshape(counts, {rows, bins}) : counts;
}

Wire stitch(Call& call) {
  const int count = call.size() / 2;
  Wire rows = rows_reached(call[0]);
  for (int part = 1; part < count; ++part) rows = maximum(rows, rows_reached(call[part]));
  Wire result = full(row_sizes(rows, call[count], call[0]), call[count].dtype(), 0);
  for (int part = 0; part < count; ++part) {
    result = scatter_rows(Update::replace, result, call[part], call[count + part]);
  }
  return result;
}

// Values outside the range count in the first bin or the last.
Wire histogram(Call& call) {
  const auto precise = [](Wire x) { return cast(x, DType::float64); };
  const Wire low = pick(call[1], 0, 0);
  const Wire values = reshape(call[0], {-1});
  const Wire width = precise(pick(call[1], 0, 1) - low) / precise(call[2]);
  const Wire bins =
      int64(minimum(precise(maximum(values, low) - low) / width, precise(call[2]) - 1));
  const Wire ones = full(shape_of(bins), call.dtype("dtype", DType::int32), 1);
  return into_segments(Update::add, ones, bins, call[2], ones.scalar(0));
}

// The first three operands are a sparse matrix: its places, its values and its shape.
Wire sparse_times_dense(Call& call) {
  const int row_axis = call.flag("adjoint_a") ? 1 : 0;
  const Wire values = row_axis == 1 ? conjugate(call[1]) : call[1];
  const Wire dense = call.flag("adjoint_b") ? transposed_if(true, conjugate(call[3])) : call[3];
  const Wire terms = unsqueeze(values, {1}) * take(dense, pick(call[0], 1, 1 - row_axis));
  return into_segments(Update::add, terms, pick(call[0], 1, row_axis), pick(call[2], 0, row_axis),
                       terms.scalar(0));
}

}  // namespace

Table segment_ops() {
  return {
      {"Bincount", count_bins},
      {"DenseBincount", count_bins},
      {"DynamicStitch", stitch},
      {"HistogramFixedWidth", histogram},
      {"ParallelDynamicStitch", stitch},
      {"SegmentMax", sorted_segments<Update::max>},
      {"SegmentMean", segment_means},
      {"SegmentMin", sorted_segments<Update::min>},
      {"SegmentProd", sorted_segments<Update::multiply>},
      {"SegmentSum", sorted_segments<Update::add>},
      {"SparseSegmentMean", sparse_segments<Divisor::size>},
      {"SparseSegmentMeanWithNumSegments", sparse_segments<Divisor::size>},
      {"SparseSegmentSqrtN", sparse_segments<Divisor::root_of_size>},
      {"SparseSegmentSqrtNWithNumSegments", sparse_segments<Divisor::root_of_size>},
      {"SparseSegmentSum", sparse_segments<Divisor::one>},
      {"SparseSegmentSumWithNumSegments", sparse_segments<Divisor::one>},
      {"SparseTensorDenseMatMul", sparse_times_dense},
      {"UnsortedSegmentMax", unsorted_segments<Update::max>},
      {"UnsortedSegmentMin", unsorted_segments<Update::min>},
      {"UnsortedSegmentProd", unsorted_segments<Update::multiply>},
      {"UnsortedSegmentSum", unsorted_segments<Update::add>},
  };
}

}  // namespace netlift::tensorflow
