// Segment reductions, and other ops that accumulate values into numbered bins.

#include "compose/complex.h"
#include "compose/float_limits.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/scatter.h"
#include "read/tensorflow/ops/table.h"
#include "tensor/elements.h"

namespace netlift::tensorflow {
namespace {

// The shape of a tensor of `count` rows, each shaped like the rows that `indices` select from
// `data`.
Wire row_sizes(Wire count, Wire data, Wire indices) {
  return size_list(data, {count, sizes_of(data, rank_of(indices), rank_of(data))});
}

// What an empty segment gives: the identity of the update.
Wire identity_element(Update update, Wire data, double largest) {
  if (update == Update::add || update == Update::multiply)
    return data.scalar(update == Update::add ? 0 : 1);
  // For an integer dtype, `filled` saturates to the nearest value that it can hold.
  return data.constant(filled(data.dtype(), {}, update == Update::min ? largest : -largest));
}

template <Update update>
Wire read_unsorted_segment(NodeContext& node) {
  return reduce_segments(update, ranked(node[0]), ranked(node[1]), node[2],
                         identity_element(update, node[0], largest_finite(node[0].dtype())));
}

// One more than the largest index, or 0 if there is none.
Wire implied_row_count(Wire indices) {
  return reduce(Reduction::max,
                concat({int64(reshape(indices, {-1})) + 1, indices.integers({0})}, 0), {0});
}

// An empty segment gives 0, or 1 for a product.
template <Update update>
Wire read_sorted_segment(NodeContext& node) {
  const Wire data = ranked(node[0]);
  const Wire count = implied_row_count(ranked(node[1]));
  const Wire result =
      reduce_segments(update, data, node[1], count, identity_element(update, data, infinity));
  if (update == Update::add || update == Update::multiply) return result;
  return masked_fill(result, equal(segment_sizes(node[1], count, data.rank()), 0), 0);
}

enum class Divisor : std::uint8_t { one, size, root_of_size };

Wire segment_sums(Divisor divisor, Wire data, Wire segments, Wire count) {
  const Wire sums =
      reduce_segments(Update::add, ranked(data), ranked(segments), count, data.scalar(0));
  if (divisor == Divisor::one) return sums;
  const Wire sizes = cast(maximum(segment_sizes(segments, count, data.rank()), 1), data.dtype());
  return sums / (divisor == Divisor::size ? sizes : sqrt(sizes));
}

Wire read_segment_mean(NodeContext& node) {
  return segment_sums(Divisor::size, node[0], node[1], implied_row_count(node[1]));
}

// The second operand picks the rows, as in a bag of embeddings.
template <Divisor divisor>
Wire read_sparse_segment(NodeContext& node) {
  node.ignore("sparse_gradient");
  const Wire count =
      node.def.op.ends_with("WithNumSegments") ? node[3] : implied_row_count(node[2]);
  return segment_sums(divisor, take_nonnegative(node[0], node[1]), node[2], count);
}

// Empty weights mean a weight of 1 each. Values past the last bin are dropped.
Wire read_bincount(NodeContext& node) {
  const bool is_binary = node.flag("binary_output");
  const bool has_rows = node.def.op == "DenseBincount" && rank_of(node[0]) == 2;
  const Wire values = with_check(int64(node[0]), node[0] >= 0, "a value is negative");
  const Wire bins = int64(node[1]);
  const Wire rows = has_rows ? length_of(values, 0) : bins.scalar(1);
  const Wire positions = has_rows ? values + unsqueeze(arange(rows) * bins, {1}) : values;
  const Wire segments = reshape(select(values < bins, positions, bins.scalar(-1)), {-1});
  const Wire ones = full(shape_of(segments), node[2].dtype(), 1);
  const Wire weights =
      is_binary ? ones : slice(concat({reshape(node[2], {-1}), ones}, 0), 0, 0, size_of(ones, 0));
  const Wire counts = reduce_segments(is_binary ? Update::max : Update::add, weights, segments,
                                      rows * bins, ones.scalar(0));
  return has_rows ? reshape(counts, {rows, bins}) : counts;
}

Wire read_dynamic_stitch(NodeContext& node) {
  const int count = node.size() / 2;
  Wire rows = implied_row_count(node[0]);
  for (int part = 1; part < count; ++part) rows = maximum(rows, implied_row_count(node[part]));
  Wire result = full(row_sizes(rows, node[count], node[0]), node[count].dtype(), 0);
  for (int part = 0; part < count; ++part) {
    result = scatter_rows(Update::replace, result, node[part], node[count + part]);
  }
  return result;
}

// Values outside the range count in the first bin or the last.
Wire read_histogram(NodeContext& node) {
  const auto precise = [](Wire x) { return cast(x, DType::float64); };
  const Wire low = pick(node[1], 0, 0);
  const Wire values = reshape(node[0], {-1});
  const Wire width = precise(pick(node[1], 0, 1) - low) / precise(node[2]);
  const Wire bins =
      int64(minimum(precise(maximum(values, low) - low) / width, precise(node[2]) - 1));
  const Wire ones = full(shape_of(bins), node.dtype("dtype", DType::int32), 1);
  return reduce_segments(Update::add, ones, bins, node[2], ones.scalar(0));
}

// The first three operands are a sparse matrix: its indices, its values and its shape.
Wire read_sparse_dense_matmul(NodeContext& node) {
  const int row_axis = node.flag("adjoint_a") ? 1 : 0;
  const Wire values = row_axis == 1 ? conjugate(node[1]) : node[1];
  const Wire dense = node.flag("adjoint_b") ? transposed_if(true, conjugate(node[3])) : node[3];
  const Wire terms =
      unsqueeze(values, {1}) * take_nonnegative(dense, pick(node[0], 1, 1 - row_axis));
  return reduce_segments(Update::add, terms, pick(node[0], 1, row_axis), pick(node[2], 0, row_axis),
                         terms.scalar(0));
}

}  // namespace

Family segment_ops() {
  return {
      {"Bincount DenseBincount", read_bincount},
      {"DynamicStitch ParallelDynamicStitch", read_dynamic_stitch},
      {"HistogramFixedWidth", read_histogram},
      {"SegmentMax", read_sorted_segment<Update::max>},
      {"SegmentMean", read_segment_mean},
      {"SegmentMin", read_sorted_segment<Update::min>},
      {"SegmentProd", read_sorted_segment<Update::multiply>},
      {"SegmentSum", read_sorted_segment<Update::add>},
      {"SparseSegmentMean SparseSegmentMeanWithNumSegments", read_sparse_segment<Divisor::size>},
      {"SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments",
       read_sparse_segment<Divisor::root_of_size>},
      {"SparseSegmentSum SparseSegmentSumWithNumSegments", read_sparse_segment<Divisor::one>},
      {"SparseTensorDenseMatMul", read_sparse_dense_matmul},
      {"UnsortedSegmentMax", read_unsorted_segment<Update::max>},
      {"UnsortedSegmentMin", read_unsorted_segment<Update::min>},
      {"UnsortedSegmentProd", read_unsorted_segment<Update::multiply>},
      {"UnsortedSegmentSum", read_unsorted_segment<Update::add>},
  };
}

}  // namespace netlift::tensorflow
