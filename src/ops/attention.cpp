#include "ops/attention.h"

#include <algorithm>
#include <cmath>

#include "ops/rules.h"

namespace netlift::ops {
namespace {

Shape in_order(const Shape& shape, const std::vector<std::int64_t>& order) {
  require(shape.rank() == std::ssize(order), "expected ", order.size(), " axes but found ", shape);
  std::vector<Dim> dims;
  dims.reserve(order.size());
  for (const std::int64_t axis : order) dims.push_back(shape[axis]);
  return dims;
}

// Undoes the Transpose of this order on a list that has an entry for each axis.
Extents before_transpose(const Extents& values, const std::vector<std::int64_t>& order) {
  Extents result = values;
  for (int axis = 0; axis < values.size(); ++axis)
    result[static_cast<int>(order[axis])] = values[axis];
  return result;
}

// Turns one query's scores into its weights.
void softmax_in_place(const Attention& op, std::vector<double>& scores) {
  double largest = -HUGE_VAL;
  for (const double score : scores) largest = std::isnan(score) ? score : std::max(largest, score);
  double total = 0;
  for (double& score : scores) total += score = std::exp(score - largest);
  const bool is_zeroed =
      (op.zeroed_rows == Attention::ZeroedRows::unreachable && largest == -HUGE_VAL) ||
      (op.zeroed_rows == Attention::ZeroedRows::not_a_number && std::isnan(total));
  for (double& score : scores) score = is_zeroed ? 0 : score / total;
}

}  // namespace

std::vector<DType> Attention::dtypes(Facts in) const {
  require(common_dtype(in, 0, in.has(bias) ? bias + 1 : bias) == DType::float32,
          "attention takes float32");
  if (in.has(mask)) require_condition(in[mask]);
  return {DType::float32};
}

std::vector<Shape> Attention::shapes(Facts in) const {
  const Shape q = in_order(in[query].shape, input_orders[query]);
  Shape k = in_order(in[key].shape, input_orders[key]);
  Shape v = in_order(in[value].shape, input_orders[value]);
  if (group > 1) {
    k = k.with(-3, k[-3] * group);
    v = v.with(-3, v[-3] * group);
  }
  const auto batch_of = [](const Shape& shape) {
    return shape.part(0, std::max(0, shape.rank() - 2));
  };
  Shape batch = broadcast(batch_of(q), batch_of(k));
  for (const Input input : {bias, mask}) {
    if (!in.has(input)) continue;
    const Shape& shape = in[input].shape;
    const auto broadcasts_to = [&](int axis, const Dim& size) {
      return shape.rank() < -axis || shape[axis] == 1 || may_equal(shape[axis], size);
    };
    // The nodes that this one stands for would also let a mask turn one query or key into many.
    require(broadcasts_to(-2, q[-2]) && broadcasts_to(-1, k[-2]), ErrorKind::unsupported,
            "a mask of shape ", shape, " does not suit ", q[-2], " queries and ", k[-2], " keys");
    batch = broadcast(batch, batch_of(shape));
  }
  require(may_equal(q[-1], k[-1]) && may_equal(k[-2], v[-2]), "the query ", q, ", the key ", k,
          " and the value ", v, " do not suit one another");
  return {in_order(join(broadcast(batch, batch_of(v)), {q[-2], v[-1]}), output_order)};
}

Dim Attention::macs(Facts in, const Shape& output) const {
  const Shape k = in_order(in[key].shape, input_orders[key]);
  return output.part(0, output.rank() - 1).size() * k[-2] * (k[-1] + output[-1]);
}

Extents Attention::input_strides(Input input, std::span<const std::int64_t> sizes) const {
  const Extents strides = broadcast_strides(sizes, static_cast<int>(output_order.size()));
  if (input == bias || input == mask) return strides;
  Extents standard;
  for (const std::int64_t axis : input_orders[input])
    standard.push_back(strides[static_cast<int>(axis)]);
  return standard;
}

Extents Attention::standard_sizes(std::span<const std::int64_t> output) const {
  return before_transpose(output, output_order);
}

Extents Attention::output_strides(std::span<const std::int64_t> output) const {
  return before_transpose(strides_of(output), output_order);
}

void Attention::run(Inputs in, Outputs out) const {
  Extents rows = standard_sizes(out[0].shape());
  const int last = rows.size() - 1;
  const std::int64_t value_depth = std::exchange(rows[last], 1);
  const std::int64_t depth = in[query].shape().back();
  std::array<Extents, mask + 1> strides;
  for (const Input input : {query, key, value, bias, mask}) {
    strides[input] = has_input(in, input) ? input_strides(input, in[input].shape())
                                          : Extents::zeros(rows.size());
  }
  const Extents result_strides = output_strides(out[0].shape());
  std::vector<double> weights(in[key].shape()[input_orders[key][last - 1]]);

  for_each_position(rows, [&](const Extents& row) {
    const auto score_at = [&](Input input, std::int64_t index) {
      return offset_of(row, strides[input]) + index * strides[input][last];
    };
    const auto is_masked = [&](std::int64_t index) {
      return has_input(in, mask) && !in[mask].values<bool>()[score_at(mask, index)];
    };
    // The key's or the value's row of this number.
    const auto row_of = [&](Input input, std::int64_t index) {
      Extents position = row;
      position[last - 1] = index;
      if (group > 1) position[last - 2] /= group;
      return in[input].values<float>().data() + offset_of(position, strides[input]);
    };

    const float* const q = in[query].values<float>().data() + offset_of(row, strides[query]);
    for (std::int64_t index = 0; index < std::ssize(weights); ++index) {
      const float* const k = row_of(key, index);
      double sum = 0;
      for (std::int64_t at = 0; at < depth; ++at) sum += static_cast<double>(q[at]) * k[at];
      // A huge bias swallows the score in float32, and a row that is all masked relies on that.
      auto score = static_cast<float>(is_masked(index) ? masked_score : sum * scale);
      if (has_input(in, bias)) score += in[bias].values<float>()[score_at(bias, index)];
      weights[index] = score;
    }
    softmax_in_place(*this, weights);

    std::vector<double> sums(value_depth);
    for (std::int64_t index = 0; index < std::ssize(weights); ++index) {
      const double weight = zeroes_masked_weights && is_masked(index) ? 0 : weights[index];
      const float* const v = row_of(value, index);
      for (std::int64_t at = 0; at < value_depth; ++at) sums[at] += weight * v[at];
    }
    std::ranges::copy(sums, out[0].values<float>().begin() + offset_of(row, result_strides));
  });
}

}  // namespace netlift::ops
