// Gathers, and ops that compute indices.

#include <utility>

#include "ops/unique.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/scatter.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire read_gather(NodeContext& node) {
  node.ignore("validate_indices dtype");
  std::int64_t batch_axes = node.integer("batch_dims", 0);
  if (batch_axes < 0) batch_axes += rank_of(node[1]);
  require(batch_axes >= 0 && std::cmp_less(batch_axes, Tensor::max_rank),
          "batch_dims is out of range");
  const std::int64_t axis = node.size() > 2 ? node.constant_integer(2, "axis") : batch_axes;
  return take_nonnegative(node[0], node[1], axis, static_cast<int>(batch_axes));
}

Wire read_gather_nd(NodeContext& node) {
  node.ignore("dtype");
  require_checked_indices(node);
  return gather_nd(node[0], node[1]);
}

EdgeValues read_dynamic_partition(NodeContext& node) {
  const int count = node.count("num_partitions");
  EdgeValues parts;
  for (int part = 0; part < count; ++part) {
    parts.emplace_back(gather_nd(node[0], nonzero(equal(node[1], part))));
  }
  return parts;
}

EdgeValues read_unique(NodeContext& node) {
  const DType dtype = node.dtype("out_idx", DType::int32);
  // UniqueV2 may name an axis. Only vectors are supported, so it must be the first.
  if (node.def.op.ends_with("V2")) {
    const Axes axes = node.constant_integers(1, "axes");
    require(axes.empty() || axes == Axes{0} || axes == Axes{-1}, "it takes only a vector");
  }
  const std::vector<Wire> found = emit_all(ops::Unique{}, {with_rank(node[0], 1)});
  EdgeValues outputs{found[0], cast(found[1], dtype), cast(found[2], dtype)};
  if (!node.def.op.starts_with("UniqueWithCounts")) outputs.pop_back();
  return outputs;
}

EdgeValues read_list_diff(NodeContext& node) {
  const Wire differs = not_equal(unsqueeze(node[0], {1}), node[1]);
  const Wire indices = squeeze(nonzero(reduce(Reduction::min, differs, {1})), {1});
  return {take_nonnegative(node[0], indices), cast(indices, node.dtype("out_idx", DType::int32))};
}

// Converts each flat index to a column of coordinates.
Wire read_unravel_index(NodeContext& node) {
  const Wire sizes = node[1];
  const Wire strides =
      emit(ops::Accumulate{ops::Accumulate::Kind::product, 0, true, true}, {sizes});
  const Wire flat =
      with_check(node[0], (node[0] >= 0) & (node[0] < reduce(Reduction::product, sizes, {0})),
                 "an index is out of range");
  return binary(BinaryFunction::remainder, flat / with_trailing_axes(strides, rank_of(flat)),
                with_trailing_axes(sizes, flat.rank()));
}

}  // namespace

Family gather_ops() {
  return {
      {"DynamicPartition", read_dynamic_partition},
      {"Gather GatherV2 ResourceGather", read_gather},
      {"GatherNd ResourceGatherNd", read_gather_nd},
      {"ListDiff", read_list_diff},
      {"Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2", read_unique},
      {"UnravelIndex", read_unravel_index},
      {"Where", +[](NodeContext& c) { return nonzero(c[0]); }},
  };
}

}  // namespace netlift::tensorflow
