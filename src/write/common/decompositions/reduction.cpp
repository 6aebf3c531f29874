#include <algorithm>
#include <numbers>

#include "base/fail.h"
#include "compose/complex.h"
#include "ops/fourier.h"
#include "ops/normalize.h"
#include "ops/softmax.h"
#include "ops/unique.h"
#include "tensor/elements.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// The longest Fourier transform that is written as matrix products. Its two matrices take 32 MB.
constexpr std::int64_t longest_dft = 2048;

// A sum or product as the last element of a cumulative one, which runtimes compute exactly on
// integers.
Wire last_of_cumulative(const ops::Reduce& op, Wire x) {
  const ops::Accumulate::Kind kind =
      op.kind == Reduction::sum ? ops::Accumulate::Kind::sum : ops::Accumulate::Kind::product;
  for (const std::int64_t given : op.axes) {
    const int axis = resolve_axis(given, x.rank());
    if (may_be_zero(x.shape()[axis]))
      x = with_extra_slice(x, axis, x.scalar(op.kind == Reduction::sum ? 0 : 1));
    x = slice(emit(ops::Accumulate{kind, axis}, {x}), axis, -1);
  }
  return op.keeps_axes ? x : squeeze(x, op.axes);
}

Wire decompose_reduce(NodeWriter& node, const ops::Reduce& op) {
  const Wire x = node[0];
  if (op.axes.empty()) return x;
  if (op.kind == Reduction::sum || op.kind == Reduction::product) return last_of_cumulative(op, x);
  if (op.kind != Reduction::mean) return {};
  Wire count = length_of(x, op.axes[0]);
  for (const std::int64_t axis : std::span(op.axes).subspan(1)) count = count * length_of(x, axis);
  const Wire wide = is_float(x.dtype()) || x.dtype() == DType::uint64 ? x : int64(x);
  const Wire total = sum(wide, op.axes, op.keeps_axes);
  return cast(total / cast(count, wide.dtype()), x.dtype());
}

Wire combined(ops::Accumulate::Kind kind, Wire a, Wire b) {
  using enum ops::Accumulate::Kind;
  if (kind == sum) return a + b;
  if (kind == product) return a * b;
  const Wire extreme =
      binary(kind == min ? BinaryFunction::minimum : BinaryFunction::maximum, a, b);
  if (kind != log_sum_exp) return extreme;
  // The difference of two equal infinities would be NaN.
  const Wire gap = masked_fill(abs(a - b), equal(a, b), 0);
  return extreme + activate({Activation::Kind::softplus}, -gap);
}

// A Hillis-Steele scan: each iteration doubles the number of elements that a result covers.
Wire decompose_accumulate(NodeWriter& node, const ops::Accumulate& op) {
  const int axis = resolve_axis(op.axis, node[0].rank());
  const Wire length = length_of(node[0], axis);
  const auto shifted = [&](Wire x, Wire distance) {
    const Wire places = arange(length) + (op.backwards ? distance : 1 - distance);
    return take_nonnegative(
        with_extra_slice(x, axis, x.constant(filled(x.dtype(), {}, op.identity())), !op.backwards),
        clamped(places, length.scalar(0), length), axis);
  };
  const Wire one = length.scalar(1);
  Wire x = op.exclusive ? shifted(node[0], one) : node[0];
  if (const std::optional<double> known = length.fact().scalar()) {
    for (std::int64_t distance = 1; distance < static_cast<std::int64_t>(*known); distance *= 2)
      x = combined(op.kind, x, shifted(x, one.scalar(static_cast<double>(distance))));
    return x;
  }
  const auto iteration = [&](const Wires& now) {
    return Loop::Iteration{now[1] * 2 < length,
                           {combined(op.kind, now[0], shifted(now[0], now[1])), now[1] * 2}};
  };
  return node.target().loop(node, {one < length, {x, one}, {x.shape(), Shape{}}, {}, iteration})[0];
}

Wire decompose_normalize(NodeWriter& node, const ops::Normalize& op) {
  const Wire x = op.centers ? node[0] - mean(node[0], op.axes, true) : node[0];
  return x / sqrt(mean(x * x, op.axes, true) + op.epsilon);
}

Wire decompose_softmax(NodeWriter& node, const ops::Softmax& op) {
  const Wire x = node[0] - reduce(Reduction::max, node[0], {op.axis}, true);
  const Wire powers = exp(x);
  const Wire total = sum(powers, {op.axis}, true);
  return op.log ? x - log(total) : powers / total;
}

// After a stable sort, equal elements are neighbours, and the first of each run is the one that
// occurs first in the input.
Wires decompose_unique(NodeWriter& node, const ops::Unique& /*op*/) {
  const Wire x = node[0];
  const auto [values, order] = sort_along(x, 0);
  const Wire leads = starts_of_runs(values, 0);
  const Wire runs = cumulative_sum(leads, 0) - 1;
  const auto [firsts, by_first] = sort_along(gather_nd(order, nonzero(leads)), 0);
  const Wire numbers = take_nonnegative(argsort(by_first, 0), runs);
  return {take_nonnegative(x, firsts), bincount(order, size_of(x, 0), numbers),
          bincount(numbers, size_of(firsts, 0))};
}

// The real or imaginary part of the DFT matrix, with the sign and scale of the transform.
Wire dft_matrix(Wire size, bool is_sine, bool is_inverse) {
  const Wire places = arange(size);
  const Wire steps = (unsqueeze(places, {1}) * places) % size;
  const Wire count = cast(size, DType::float64);
  const Wire angles =
      cast(steps, DType::float64) * ((is_inverse ? 2 : -2) * std::numbers::pi / count);
  const Wire waves = unary(is_sine ? UnaryFunction::sin : UnaryFunction::cos, angles);
  return cast(is_inverse ? waves / count : waves, DType::float32);
}

// A part of a Fourier transform, as products with the DFT matrix. `without_complex_numbers` has
// removed every other ComplexPart that can be removed.
Wire decompose_fourier(NodeWriter& node, const ops::ComplexPart& op) {
  const auto transform = match<ops::Fourier>(node[0]);
  const auto parts =
      transform ? match<ops::MakeComplex>(transform.inputs[0]) : Match<ops::MakeComplex>{};
  require(bool(parts), "it has no complex numbers");
  const Dim& size = node[0].shape()[transform->axis];
  require(!size.is_number() || size.number() <= longest_dft,
          "it has a Fourier transform only of a size up to ", longest_dft);
  const auto product = [&](Wire x, bool is_sine) {
    return matmul(move_axis(x, transform->axis, -1),
                  dft_matrix(length_of(x, transform->axis), is_sine, transform->is_inverse));
  };
  Wire y = product(parts.inputs[0], op.is_imaginary);
  if (!is_zeros(parts.inputs[1])) {
    const Wire other = product(parts.inputs[1], !op.is_imaginary);
    y = op.is_imaginary ? y + other : y - other;
  }
  return move_axis(y, -1, transform->axis);
}

}  // namespace

bool may_reduce_empty_axis(const NodeWriter& node) {
  const Shape& shape = node[0].shape();
  return std::ranges::any_of(node.op().as<ops::Reduce>()->axes, [&](std::int64_t axis) {
    return !shape.is_ranked() || may_be_zero(shape[axis]);
  });
}

Wire empty_reduction(const NodeWriter& node) {
  return reduce(node.op().as<ops::Reduce>()->kind, node[0].constant(Tensor(node[0].dtype(), {0})),
                {0});
}

Wire with_reduced_nans(const NodeWriter& node, Wire extreme) {
  const ops::Reduce& op = *node.op().as<ops::Reduce>();
  if (!is_float(extreme.dtype())) return extreme;
  return extreme + sum(nan_or_zero(node[0]), op.axes, op.keeps_axes);
}

Wire starts_of_runs(Wire x, int axis) {
  const Wire places = arange(length_of(x, axis));
  const Wire previous = take_nonnegative(x, maximum(places - 1, 0), axis);
  const Wire continues = equal(x, previous) & along(places.scalar(0) < places, axis, x.rank());
  return 1 - int64(continues);
}

void add_reduction_decompositions(TranslationTable& table) {
  table.add_each(decompose_unique, decompose_reduce, decompose_accumulate, decompose_normalize,
                 decompose_softmax, decompose_fourier);
}

}  // namespace netlift::write
