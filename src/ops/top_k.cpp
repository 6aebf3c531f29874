#include "ops/top_k.h"

#include <cmath>

#include "ops/rules.h"
#include "ops/top_k_order.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

template <class T>
bool is_greater(T a, T b) {
  return a > b || (std::isnan(a) && !std::isnan(b));
}

template <class T>
void select_top(const TopK& op, const Tensor& input, Outputs out) {
  const int axis = resolve_axis(op.axis, input.rank());
  const AxisSplit from = split_at(input.shape(), axis);
  const AxisSplit to = split_at(out[0].shape(), axis);
  const ElementReader<T> x(input);
  const ElementWriter<T> values(out[0]);
  const std::span<std::int64_t> indices = out[1].values<std::int64_t>();
  // An argmax needs no list, and so allocates nothing.
  const bool is_stable = op.ties == TopK::Ties::first;
  std::vector<std::int64_t> order(to.length > 1 || !is_stable ? from.length : 0);
  for (std::int64_t lane = 0; lane < from.lanes() && to.length > 0; ++lane) {
    const auto precedes = [&](std::int64_t i, std::int64_t j) {
      const T a = x[from.at(lane, op.largest ? i : j)];
      const T b = x[from.at(lane, op.largest ? j : i)];
      return is_greater(a, b) || (is_stable && !is_greater(b, a) && i < j);
    };
    std::int64_t best = 0;
    if (order.empty()) {
      for (std::int64_t i = 1; i < from.length; ++i) best = precedes(i, best) ? i : best;
    } else {
      order_best(order, to.length, op.ties, precedes);
    }
    for (std::int64_t place = 0; place < to.length; ++place) {
      const std::int64_t index = order.empty() ? best : order[place];
      indices[to.at(lane, place)] = index;
      values.set(to.at(lane, place), x[from.at(lane, index)]);
    }
  }
}

}  // namespace

std::vector<DType> TopK::dtypes(Facts in) const {
  require(in[0].dtype != DType::complex64, "complex numbers have no order");
  return {in[0].dtype, DType::int64};
}

std::vector<Shape> TopK::shapes(Facts in) const {
  const Dim k = sizes_in(in[1], 1, "count")[0];
  const Dim& length = in[0].shape[axis];
  if (k.is_number() && length.is_number()) {
    require(k.number() <= length.number(), "cannot take ", k, " of ", length, " elements");
  }
  return std::vector<Shape>(2, in[0].shape.with(axis, k));
}

void TopK::run(Inputs in, Outputs out) const {
  if (is_float(in[0].dtype())) return select_top<double>(*this, in[0], out);
  if (is_unsigned(in[0].dtype())) return select_top<std::uint64_t>(*this, in[0], out);
  select_top<std::int64_t>(*this, in[0], out);
}

}  // namespace netlift::ops
