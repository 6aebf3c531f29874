// Ops that read a shape, make a tensor from one, or change one.

#include "ops/non_zero.h"
#include "ops/range.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire as_out_type(Call& call, Wire sizes) {
  return cast(sizes, call.dtype("out_type", DType::int32));
}

Wire shape(Call& call) { return as_out_type(call, shape_of(call[0])); }

Items shapes(Call& call) {
  Items outputs;
  for (const Wire x : call.wires(0, call.size()))
    outputs.emplace_back(as_out_type(call, shape_of(x)));
  return outputs;
}

Wire size(Call& call) {
  return as_out_type(call, reduce(Reduction::product, shape_of(call[0]), {0}));
}

// Old graphs give a scalar for a list of one size.
Wire as_list(Wire sizes) { return sizes.shape() == Shape{} ? unsqueeze(sizes, {0}) : sizes; }

Wire fill(Call& call) {
  call.ignore({"index_type"});
  const Wire value = call[1].shape() == Shape{} ? call[1] : reshape(call[1], {});
  return emit(ops::Expand{}, {value, as_list(call[0])});
}

template <int value>
Wire like(Call& call) {
  return full(shape_of(call[0]), call[0].dtype(), value);
}

Wire empty(Call& call) {
  call.ignore({"init"});
  return full(call[0], call.dtype("dtype"), 0);
}

// A stand-in for a result that only the other branch of an If computes.
Wire unused_result(Call& call) {
  const Shape declared = call.shape("shape");
  return call.constant(
      Tensor(call.dtype("dtype"), declared.is_fixed() ? declared.sizes() : Axes{0}));
}

Wire squeeze_ones(Call& call) {
  const Wire x = call[0];
  Axes axes = call.integers("squeeze_dims");
  if (!axes.empty()) return squeeze(x, axes);
  if (x.shape().is_fixed()) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.shape()[axis] == 1) axes.push_back(axis);
    }
    return squeeze(x, axes);
  }
  // Whether a free axis goes is up to each run.
  const Wire sizes = shape_of(x);
  const Wire kept = emit(ops::NonZero{}, {compare(Relation::not_equal, sizes, 1)});
  return emit(ops::Reshape{}, {x, take(sizes, reshape(kept, {-1}))});
}

Wire broadcast_sizes(Call& call) {
  const Wire sum = full(call[0], DType::uint8, 0) + full(call[1], DType::uint8, 0);
  return cast(shape_of(sum), call[0].dtype());
}

Wire line_space(Call& call) {
  const Wire start = call[0];
  const Wire steps = cast(count_to(call[2]), start.dtype());
  const Wire last = cast(call[2], start.dtype()) - 1;
  const Wire inner = start + steps * ((call[1] - start) / maximum(last, last.scalar(1)));
  const Wire is_end =
      both(compare(Relation::equal, steps, last), compare(Relation::greater, steps, 0));
  return select(is_end, call[1], inner);
}

Wire one_hot(Call& call) {
  const std::int64_t axis = call.integer("axis", -1);
  Wire classes = count_to(int64(call[1]));
  if (axis != -1) classes = with_trailing_axes(classes, rank_of(call[0]) - static_cast<int>(axis));
  return select(compare(Relation::equal, unsqueeze(int64(call[0]), {axis}), classes), call[2],
                call[3]);
}

}  // namespace

Table shape_ops() {
  return {
      {"BroadcastArgs", broadcast_sizes},
      {"BroadcastTo",
       +[](Call& c) {
         return emit(ops::Expand{}, {c[0], c[1]});
       }},
      {"Empty", empty},
      {"ExpandDims", +[](Call& c) { return unsqueeze(c[0], {c.known_number(1, "axis")}); }},
      {"FakeParam", unused_result},
      {"Fill", fill},
      {"LinSpace", line_space},
      {"OneHot", one_hot},
      {"OnesLike", like<1>},
      {"Range", +[](Call& c) { return emit(ops::Range{}, c.wires(0, 3)); }},
      {"Rank", +[](Call& c) { return int32(length_of(shape_of(c[0]), 0)); }},
      {"Reshape",
       +[](Call& c) {
         return emit(ops::Reshape{}, {c[0], as_list(c[1])});
       }},
      {"Shape", shape},
      {"ShapeN", shapes},
      {"Size", size},
      {"Squeeze", squeeze_ones},
      {"VariableShape", shape},
      {"ZerosLike", like<0>},
  };
}

}  // namespace netlift::tensorflow
