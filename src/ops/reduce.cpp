#include "ops/reduce.h"

#include <cmath>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using Kind = Reduce::Kind;

// Integers are summed and multiplied unsigned, where overflow wraps.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <class T>
T combine(Kind kind, T a, T b) {
  if constexpr (!std::is_same_v<T, Complex>) {
    if (kind == Kind::min) return a < b || std::isnan(a) ? a : b;
    if (kind == Kind::max) return a > b || std::isnan(a) ? a : b;
  }
  const auto x = static_cast<Wrapping<T>>(a);
  const auto y = static_cast<Wrapping<T>>(b);
  return kind == Kind::product ? x * y : x + y;
}

template <class T>
T mean_of(T sum, std::int64_t count) {
  using Divisor = std::conditional_t<std::is_integral_v<T>, T, double>;
  return sum / static_cast<Divisor>(count);
}

// ElementWriter saturates the infinities to an integer dtype's limits.
double result_of_no_elements(Kind kind, DType dtype) {
  switch (kind) {
    case Kind::sum: return 0;
    case Kind::mean: return NAN;
    case Kind::product: return 1;
    case Kind::min: return HUGE_VAL;
    default: return dtype == DType::boolean ? 0 : -HUGE_VAL;
  }
}

// Log-sum-exp maps to max: it has the same identity, and `extend` adds a correction to the maximum.
Kind reduction_of(Accumulate::Kind kind) {
  switch (kind) {
    case Accumulate::Kind::sum: return Kind::sum;
    case Accumulate::Kind::product: return Kind::product;
    case Accumulate::Kind::min: return Kind::min;
    default: return Kind::max;
  }
}

template <class T>
T extend(Accumulate::Kind kind, T total, T next) {
  const T result = combine(reduction_of(kind), total, next);
  if constexpr (std::is_floating_point_v<T>) {
    if (kind == Accumulate::Kind::log_sum_exp && std::isfinite(result))
      return result + std::log1p(std::exp(-std::abs(total - next)));
  }
  return result;
}

}  // namespace

std::vector<DType> Reduce::dtypes(Facts in) const {
  const bool orders = kind == Kind::min || kind == Kind::max;
  require(in[0].dtype != (orders ? DType::complex64 : DType::boolean),
          "the reduction is not defined on ", in[0].dtype);
  return {in[0].dtype};
}

std::vector<Shape> Reduce::shapes(Facts in) const {
  const Shape& x = in[0].shape;
  const AxisSet reduced = axis_set(axes, x.rank());
  std::vector<Dim> dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis] || keeps_axes) dims.push_back(reduced[axis] ? 1 : x[axis]);
  }
  return {dims};
}

void Reduce::run(Inputs in, Outputs out) const {
  if (in[0].size() == 0) {
    const ElementWriter<double> y(out[0]);
    for (std::int64_t i = 0; i < out[0].size(); ++i)
      y.set(i, result_of_no_elements(kind, in[0].dtype()));
    return;
  }
  const AxisPartition parts = partition(in[0], axes);
  const Extents strides = strides_of(in[0].shape());
  with_wide_type(in[0].dtype(), [&]<class Wide>(Wide) {
    const ElementReader<Wide> x(in[0]);
    const ElementWriter<Wide> y(out[0]);
    std::int64_t y_at = 0;
    for_each_position(parts.kept, [&](const Extents& kept) {
      const std::int64_t first = offset_of(kept, strides);
      Wide result{};
      std::int64_t count = 0;
      for_each_position(parts.taken, [&](const Extents& taken) {
        const Wide value = x[first + offset_of(taken, strides)];
        result = count++ == 0 ? value : combine(kind, result, value);
      });
      y.set(y_at++, kind == Kind::mean ? mean_of(result, count) : result);
    });
  });
}

std::optional<std::vector<Dim>> Reduce::trace(Facts in) const {
  const std::optional<std::vector<Dim>>& elements = in[0].elements;
  if (kind != Kind::product || !elements || in[0].shape.rank() != 1 || axes.empty())
    return std::nullopt;
  return std::vector{Shape(*elements).size()};
}

std::vector<DType> Accumulate::dtypes(Facts in) const {
  require(in[0].dtype != DType::boolean, "a running total is not defined on bool");
  if (kind == Kind::log_sum_exp) return {float_dtype(in, 1)};
  require(in[0].dtype != DType::complex64 || kind == Kind::sum || kind == Kind::product,
          "complex numbers have no order");
  return {in[0].dtype};
}

std::vector<Shape> Accumulate::shapes(Facts in) const {
  resolve_axis(axis, in[0].shape.rank());
  return {in[0].shape};
}

double Accumulate::identity() const {
  return result_of_no_elements(reduction_of(kind), DType::float64);
}

void Accumulate::run(Inputs in, Outputs out) const {
  const AxisSplit split = split_at(in[0].shape(), resolve_axis(axis, in[0].rank()));
  if (out[0].size() == 0) return;
  // Writing the identity to the output and reading it back converts it to the dtype, without the
  // allocation that a temporary tensor would need.
  ElementWriter<double>(out[0]).set(0, identity());
  with_wide_type(in[0].dtype(), [&]<class Wide>(Wide) {
    const ElementReader<Wide> x(in[0]);
    const ElementWriter<Wide> y(out[0]);
    const Wide start = ElementReader<Wide>(out[0])[0];
    for (std::int64_t lane = 0; lane < split.lanes(); ++lane) {
      Wide total = start;
      for (std::int64_t step = 0; step < split.length; ++step) {
        const std::int64_t at = split.at(lane, backwards ? split.length - 1 - step : step);
        const Wide before = std::exchange(total, extend(kind, total, x[at]));
        y.set(at, exclusive ? before : total);
      }
    }
  });
}

}  // namespace netlift::ops
