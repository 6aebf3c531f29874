#include "compose/wire.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "ops/unary.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift {

Wire Wire::scalar(double number) const {
  const Tensor tensor = filled(dtype(), {}, number);
  const bool is_whole = is_integer(dtype()) || dtype() == DType::boolean;
  require(!is_whole || ElementReader<double>(tensor)[0] == number, "the number ", number,
          " cannot be combined with a tensor of ", dtype());
  return constant(tensor);
}

Wire Wire::integers(const std::vector<std::int64_t>& values) const {
  return constant(Tensor::copy_of<std::int64_t>({std::ssize(values)}, values));
}

std::vector<Wire> emit_all(Op op, const std::vector<Wire>& inputs) {
  require(!inputs.empty() && inputs[0], op.name(), " needs an input");
  Graph& graph = inputs[0].graph();
  std::vector<Value> values(inputs.size());
  std::ranges::transform(inputs, values.begin(), &Wire::value);
  std::vector<Wire> outputs;
  for (const Value value : graph.add_node(std::move(op), std::move(values)))
    outputs.emplace_back(graph, value);
  return outputs;
}

Wire emit(Op op, const std::vector<Wire>& inputs) { return emit_all(std::move(op), inputs)[0]; }

Wire unary(UnaryFunction function, Wire x) { return emit(ops::Unary{function}, {x}); }

Wire binary(BinaryFunction function, Wire a, Wire b) { return emit(ops::Binary{function}, {a, b}); }

Wire activate(const Activation& activation, Wire x) {
  return activation.kind == Activation::Kind::identity ? x : emit(ops::Activate{activation}, {x});
}

Wire compare(ops::Compare::Relation relation, Wire a, Wire b) {
  return emit(ops::Compare{relation}, {a, b});
}

Wire select(Wire condition, Wire a, Wire b) { return emit(ops::Select{}, {condition, a, b}); }

Wire cast(Wire x, DType dtype) { return x.dtype() == dtype ? x : emit(ops::Cast{dtype}, {x}); }

Wire reduce(ops::Reduce::Kind kind, Wire x, Axes axes, bool keeps_axes) {
  return axes.empty() ? x : emit(ops::Reduce{kind, std::move(axes), keeps_axes}, {x});
}

Wire matmul(Wire a, Wire b) {
  const auto is_vector = [](Wire x) { return x.shape().is_ranked() && x.rank() == 1; };
  Axes added;
  if (is_vector(a)) added.push_back(-2);
  if (is_vector(b)) added.push_back(-1);
  return squeeze(emit(ops::MatMul{},
                      {is_vector(a) ? unsqueeze(a, {0}) : a, is_vector(b) ? unsqueeze(b, {1}) : b}),
                 added);
}

Wire sizes_of(Wire x, int begin, int end) {
  if (x.shape().is_ranked() && x.shape().part(begin, end).is_fixed()) {
    return x.integers(x.shape().part(begin, end).sizes());
  }
  return slice(emit(ops::ShapeOf{}, {x}), 0, begin, end);
}

Wire size_of(Wire x, std::int64_t axis) {
  if (x.shape().is_ranked() && x.shape()[axis].is_number())
    return x.integers({x.shape()[axis].number()});
  return emit(ops::Gather{}, {emit(ops::ShapeOf{}, {x}), x.integers({axis})});
}

Wire size_list(Wire like, const std::vector<Size>& sizes) {
  std::vector<Wire> parts;
  std::vector<std::int64_t> numbers;
  for (const Size& size : sizes) {
    if (const auto* number = std::get_if<std::int64_t>(&size)) {
      numbers.push_back(*number);
      continue;
    }
    if (!numbers.empty()) parts.push_back(like.integers(std::exchange(numbers, {})));
    const Wire part = std::get<Wire>(size);
    require(is_integer(part.dtype()), "expected integer sizes but found ", part.dtype());
    parts.push_back(cast(part.shape() == Shape{} ? unsqueeze(part, {0}) : part, DType::int64));
  }
  if (!numbers.empty() || parts.empty()) parts.push_back(like.integers(numbers));
  return concat(parts, 0);
}

Wire reshape(Wire x, const std::vector<Size>& sizes) {
  return emit(ops::Reshape{}, {x, size_list(x, sizes)});
}

Wire merge_axes(Wire x, int begin, int end) {
  if (end == begin + 1) return x;
  // Not -1, which is ambiguous for an empty batch.
  const Wire merged = reduce(ops::Reduce::Kind::product, sizes_of(x, begin, end), {0}, true);
  return reshape(x, {sizes_of(x, 0, begin), merged, sizes_of(x, end, x.rank())});
}

Wire squeeze(Wire x, Axes axes) {
  return axes.empty() ? x : emit(ops::Squeeze{std::move(axes)}, {x});
}

Wire unsqueeze(Wire x, Axes axes) {
  return axes.empty() ? x : emit(ops::Unsqueeze{std::move(axes)}, {x});
}

Wire transpose(Wire x, Axes order) {
  const int rank = static_cast<int>(order.size());
  for (std::int64_t& axis : order) axis = resolve_axis(axis, rank);
  if (order == axis_range(0, rank) && may_equal(x.shape(), Shape::unknown(rank))) return x;
  return emit(ops::Transpose{std::move(order)}, {x});
}

Wire move_axis(Wire x, std::int64_t from, std::int64_t to) {
  Axes order = axis_range(0, x.rank());
  const int moved = resolve_axis(from, x.rank());
  order.erase(order.begin() + moved);
  order.insert(order.begin() + resolve_axis(to, x.rank()), moved);
  return transpose(x, std::move(order));
}

Wire slice(Wire x, std::int64_t axis, const Size& begin, const Size& end, std::int64_t step) {
  return emit(ops::Slice{{axis}, {step}}, {x, size_list(x, {begin}), size_list(x, {end})});
}

Wire pick(Wire x, std::int64_t axis, std::int64_t index) {
  return emit(ops::Gather{axis}, {x, x.constant(Tensor::of<std::int64_t>({}, {index}))});
}

Wire reverse(Wire x, std::int64_t axis) { return slice(x, axis, -1, ops::Slice::before_first, -1); }

Wire concat(const std::vector<Wire>& parts, std::int64_t axis) {
  return parts.size() == 1 ? parts[0] : emit(ops::Concat{axis}, parts);
}

Wire stack(const std::vector<Wire>& parts, std::int64_t axis) {
  std::vector<Wire> layers = parts;
  for (Wire& layer : layers) layer = unsqueeze(layer, {axis});
  return concat(layers, axis);
}

Wire pad(Wire x, const Axes& before, const Axes& after, ops::Pad::Mode mode, Wire fill) {
  require(before.size() == after.size(), "the paddings ", before, " and ", after,
          " do not pair up");
  Axes amounts;
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    amounts.insert(amounts.end(), {before[axis], after[axis]});
  }
  const Wire table = x.constant(Tensor::copy_of<std::int64_t>({std::ssize(before), 2}, amounts));
  return emit(ops::Pad{mode}, {x, table, fill});
}

Wire expand(Wire x, const std::vector<Size>& sizes) {
  return emit(ops::Expand{}, {x, size_list(x, sizes)});
}

Axes axis_range(int begin, int end) {
  Axes axes(std::max(end - begin, 0));
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

}  // namespace netlift
