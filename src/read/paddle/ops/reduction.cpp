#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

// No axes mean all of them.
Axes reduced_axes(OpReader& op, Wire x) {
  const Axes axes = op.known_integers("dim dims axis");
  const bool takes_all = op.flag("reduce_all") || axes.empty() || x.rank() == 0;
  return takes_all ? axis_range(0, x.rank()) : axes;
}

template <Reduction kind>
Wire reduction(OpReader& op) {
  op.ignore("in_dtype");
  Wire x = op.input();
  const bool widens =
      kind == Reduction::sum && (x.dtype() == DType::boolean || x.dtype() == DType::int32);
  x = cast(x, op.dtype("out_dtype dtype").value_or(widens ? DType::int64 : x.dtype()));
  return reduce(kind, x, reduced_axes(op, x), op.keeps_axes());
}

// "sum" reduces one tensor in a JSON program, but adds several tensors in a protobuf one.
Wire sum_of_either_kind(OpReader& op) {
  return op.is_from_json() ? reduction<Reduction::sum>(op)
                           : combine(BinaryFunction::add, op.inputs());
}

template <Reduction kind>
Wire logical_reduction(OpReader& op) {
  op.ignore("in_dtype out_dtype");
  const Wire x = to_bool(op.input());
  return reduce(kind, x, reduced_axes(op, x), op.keeps_axes());
}

// Paddle subtracts the maximum even if it is infinite, which gives NaN where `log_sum_exp` does
// not.
Wire logsumexp(OpReader& op) {
  const Wire x = op.input();
  const Axes axes = reduced_axes(op, x);
  const Wire top = reduce(Reduction::max, x, axes, true);
  const Wire total = sum(exp(x - top), axes, true);
  const Wire y = log(total) + top;
  return op.keeps_axes() ? y : squeeze(y, axes);
}

Wire p_norm(OpReader& op) {
  op.ignore("epsilon");
  const Wire x = op.input();
  const std::int64_t axis = op.integer("axis", -1);
  const bool takes_all = op.flag("asvector") || x.rank() == 0;
  return vector_norm(x, op.number("porder", 2), takes_all ? axis_range(0, x.rank()) : Axes{axis},
                     op.keeps_axes());
}

Wire frobenius_norm(OpReader& op) {
  op.ignore("in_dtype out_dtype");
  return vector_norm(op.input(), 2, reduced_axes(op, op.input()), op.keeps_axes());
}

Wire distance(OpReader& op) {
  const Wire difference = op.input("X") - op.input("Y");
  return vector_norm(difference, op.number("p", 2), axis_range(0, difference.rank()), false);
}

// Shrinks each slice along an axis whose norm is above a limit.
Wire renorm(OpReader& op) {
  const Wire x = op.input();
  Axes others = axis_range(0, x.rank());
  others.erase(others.begin() + resolve_axis(op.integer("axis"), x.rank()));
  const Wire norms = vector_norm(x, op.number("p", 2), others, true);
  const double limit = op.number("max_norm", 1);
  return select(norms > limit, x * (limit / norms), x);
}

// Sums over the axes along which the target would be broadcast.
Wire reduce_as(OpReader& op) {
  const Wire target = op.input("Target");
  Wire x = op.input();
  x = sum(x, axis_range(0, x.rank() - target.rank()));
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Wire size = size_of(target, axis);
    x = slice(select(equal(size, 1), sum(x, {axis}, true), x), axis, 0, size);
  }
  return x;
}

Wire l2_normalize(OpReader& op) {
  const Wire x = op.input();
  const Wire squares = sum(x * x, {op.integer("axis", 1)}, true);
  return x / sqrt(squares + op.number("epsilon", 1e-10));
}

template <ops::Accumulate::Kind kind>
Wire accumulation(OpReader& op) {
  const Wire given = op.input();
  const bool flattens = op.flag("flatten");
  const Wire x = flattens || given.rank() == 0 ? reshape(given, {-1}) : given;
  const Wire y = emit(ops::Accumulate{kind, op.known_integer("axis dim", -1), op.flag("exclusive"),
                                      op.flag("reverse")},
                      {x});
  return flattens || given.rank() > 0 ? y : squeeze(y, {0});
}

}  // namespace

OpFamily reduction_ops() {
  using enum ops::Reduce::Kind;
  return {
      {"sum", sum_of_either_kind, "X axis"},
      {"reduce_sum", reduction<sum>},
      {"reduce_mean mean mean_all", reduction<mean>, "X axis"},
      {"reduce_prod prod", reduction<product>, "X axis"},
      {"reduce_min reduce_amin min amin", reduction<min>, "X axis"},
      {"reduce_max reduce_amax max amax", reduction<max>, "X axis"},
      {"reduce_all all", logical_reduction<min>},
      {"reduce_any any", logical_reduction<max>},
      {"logsumexp", logsumexp},
      {"p_norm", p_norm},
      {"norm", l2_normalize},
      {"frobenius_norm", frobenius_norm, "X axis"},
      {"dist", distance, "X Y"},
      {"renorm", renorm},
      {"reduce_as", reduce_as, "X Target"},
      {"cumsum", accumulation<ops::Accumulate::Kind::sum>, "X axis"},
      {"cumprod", accumulation<ops::Accumulate::Kind::product>},
      {"logcumsumexp", accumulation<ops::Accumulate::Kind::log_sum_exp>},
  };
}

}  // namespace netlift::paddle
