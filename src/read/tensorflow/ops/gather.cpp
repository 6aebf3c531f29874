// Ops that read at indices, and that find indices.

#include <utility>

#include "ops/gather_nd.h"
#include "ops/non_zero.h"
#include "ops/unique.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/scatter.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire gather(Call& call) {
  call.ignore({"validate_indices", "dtype"});
  std::int64_t batch_axes = call.integer("batch_dims", 0);
  if (batch_axes < 0) batch_axes += rank_of(call[1]);
  require(batch_axes >= 0 && std::cmp_less(batch_axes, Tensor::max_rank),
          "batch_dims is out of range");
  const std::int64_t axis = call.size() > 2 ? call.known_number(2, "axis") : batch_axes;
  return take(call[0], call[1], axis, static_cast<int>(batch_axes));
}

Wire gather_places(Call& call) {
  call.ignore({"dtype"});
  require_checked_indices(call);
  return emit(ops::GatherND{}, {call[0], call[1]});
}

Wire places_where(Wire holds) { return emit(ops::NonZero{}, {holds}); }

Items partition(Call& call) {
  const int count = call.count("num_partitions");
  Items parts;
  for (int part = 0; part < count; ++part) {
    parts.emplace_back(
        emit(ops::GatherND{}, {call[0], places_where(compare(Relation::equal, call[1], part))}));
  }
  return parts;
}

Items unique(Call& call) {
  const DType dtype = call.dtype("out_idx", DType::int32);
  // The second version may name an axis, of which a vector has only one.
  if (call.node.op.ends_with("V2")) {
    const Axes axes = call.known(1, "axes");
    require(axes.empty() || axes == Axes{0} || axes == Axes{-1}, "it takes only a vector");
  }
  const std::vector<Wire> found = emit_all(ops::Unique{}, {with_rank(call[0], 1)});
  Items outputs{found[0], cast(found[1], dtype), cast(found[2], dtype)};
  if (!call.node.op.starts_with("UniqueWithCounts")) outputs.pop_back();
  return outputs;
}

Items difference(Call& call) {
  const Wire differs = compare(Relation::not_equal, unsqueeze(call[0], {1}), call[1]);
  const Wire places = squeeze(places_where(reduce(Reduction::min, differs, {1})), {1});
  return {take(call[0], places), cast(places, call.dtype("out_idx", DType::int32))};
}

// Each of the flat indices as a column of its positions along the axes.
Wire unravel(Call& call) {
  const Wire sizes = call[1];
  const Wire strides =
      emit(ops::Accumulate{ops::Accumulate::Kind::product, 0, true, true}, {sizes});
  const Wire flat =
      provided(call[0],
               both(compare(Relation::greater_equal, call[0], 0),
                    compare(Relation::less, call[0], reduce(Reduction::product, sizes, {0}))),
               "an index is out of range");
  return binary(BinaryFunction::remainder, flat / with_trailing_axes(strides, rank_of(flat)),
                with_trailing_axes(sizes, flat.rank()));
}

}  // namespace

Table lookup_ops() {
  return {
      {"DynamicPartition", partition},
      {"Gather", gather},
      {"GatherNd", gather_places},
      {"GatherV2", gather},
      {"ListDiff", difference},
      {"ResourceGather", gather},
      {"ResourceGatherNd", gather_places},
      {"Unique", unique},
      {"UniqueV2", unique},
      {"UniqueWithCounts", unique},
      {"UniqueWithCountsV2", unique},
      {"UnravelIndex", unravel},
      {"Where", +[](Call& c) { return places_where(c[0]); }},
  };
}

}  // namespace netlift::tensorflow
