// Rewrites that turn arithmetic into looking rows up in a constant table.
#include <algorithm>
#include <cmath>

#include "compose/gather.h"
#include "compose/math.h"
#include "graph/infer.h"
#include "ops/activate.h"
#include "ops/cast.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/repeat.h"
#include "ops/unary.h"
#include "passes/match.h"
#include "passes/rules.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift::passes {
namespace {

bool has_last_size(Wire x, const Dim& size) {
  return x.shape().is_ranked() && x.rank() > 0 && x.shape()[-1] == size;
}

// If `y` is x reshaped so that its last axis stays as it is, that x.
Wire before_reshaping_rows(Wire y) {
  const Node* node = y.graph().producer(y.value());
  if (node == nullptr || !node->op.traits().reshapes) return {};
  const Wire x(y.graph(), node->inputs[0]);
  return has_last_size(x, y.shape()[-1]) ? x : Wire();
}

// `indices`, which has one element for each row of `rows`, in the shape of those rows.
Wire shaped_as_rows_of(Wire indices, Wire rows) {
  const int axes = rows.rank() - 1;
  if (indices.shape() == rows.shape().part(0, axes)) return indices;
  return reshape(indices, {sizes_of(rows, 0, axes)});
}

// Looks back from a tensor of zeros and ones, through all that keeps those values and the last
// axis, for the bools that it is made from.
Wire mask_behind(Wire x) {
  for (;;) {
    const auto choice = match<ops::Select>(x);
    if (const Wire reshaped = before_reshaping_rows(x)) {
      x = reshaped;
    } else if (const auto conversion = match<ops::Cast>(x)) {
      x = conversion.inputs[0];
    } else if (choice && scalar_beside(choice.inputs[1], choice.inputs[0]) == 1 &&
               scalar_beside(choice.inputs[2], choice.inputs[0]) == 0) {
      x = choice.inputs[0];
    } else {
      return x;
    }
  }
}

// True for a constant that holds 0, 1, ... depth - 1 along its last axis, and nothing else.
bool counts_up_to(Wire classes, std::int64_t depth) {
  const Constant& constant = classes.fact().constant;
  if (!constant.has_values() || !has_last_size(classes, depth) ||
      product(constant.shape()) != depth) {
    return false;
  }
  const Tensor values = constant.tensor();
  const ElementReader<double> value(values);
  for (std::int64_t index = 0; index < depth; ++index) {
    if (value[index] != static_cast<double>(index)) return false;
  }
  return true;
}

// If `mask` is `indices == [0, 1, ... depth - 1]`, those indices, one for each of the mask's rows.
Wire one_hot_indices(Wire mask, std::int64_t depth) {
  const auto equality = match<ops::Compare>(mask);
  if (!equality || equality->relation != Relation::equal) return {};
  return Operands{equality.inputs[0], equality.inputs[1]}.either_way([&](Wire indices,
                                                                         Wire classes) -> Wire {
    if (indices.dtype() == DType::complex64 || !counts_up_to(classes, depth)) return {};
    if (has_last_size(indices, 1)) return squeeze(indices, {-1});
    if (indices.shape() == Shape{}) return indices;
    // Some exporters first repeat each index along the axis of the classes.
    const auto repeated = match<ops::Expand>(indices);
    if (!repeated || !has_last_size(repeated.inputs[0], 1)) return {};
    return expand(squeeze(repeated.inputs[0], {-1}), {sizes_of(indices, 0, indices.rank() - 1)});
  });
}

// A model without weights cannot run, and is planned as though they were ordinary ones.
bool is_finite(const Constant& matrix) {
  if (!matrix.has_values()) return true;
  const Tensor values = matrix.tensor();
  return std::ranges::all_of(values.values<float>(), [](float x) { return std::isfinite(x); });
}

// Each index as an int64, or `depth` if it equals none of 0, 1, ... depth - 1.
Wire class_or_depth(Wire indices, std::int64_t depth) {
  const Wire whole = int64(indices);
  Wire is_class = (whole >= 0) & (whole < static_cast<double>(depth));
  if (is_float(indices.dtype())) is_class = is_class & equal(floor(indices), indices);
  return select(is_class, whole, whole.scalar(static_cast<double>(depth)));
}

// Rows that are gathered from a small constant matrix of floats, and perhaps reshaped since.
struct TableLookup {
  Constant table;
  Wire indices;
  bool wraps_negative;
};

std::optional<TableLookup> lookup_behind(Wire x) {
  // A table this small stays in the cache, and applying a function to it delays loading little.
  constexpr std::int64_t most_elements = 1 << 16;
  if (!x.shape().is_ranked() || x.rank() == 0) return std::nullopt;
  while (const Wire reshaped = before_reshaping_rows(x)) x = reshaped;
  const auto gather = match<ops::Gather>(x);
  if (!gather || !is_constant(gather.inputs[0])) return std::nullopt;
  const Constant& table = gather.inputs[0].fact().constant;
  if (table.dtype() != DType::float32 || table.shape().size() != 2 ||
      resolve_axis(gather->axis, 2) != 0 || product(table.shape()) > most_elements) {
    return std::nullopt;
  }
  return TableLookup{table, gather.inputs[1], gather->wraps_negative};
}

// True for a constant that is the same for every row of `rows`, and leaves their shape as it is.
bool is_row_constant(Wire x, Wire rows, std::int64_t width) {
  if (!is_constant(x) || x.rank() > rows.rank()) return false;
  const std::int64_t size = product(x.fact().constant.shape());
  return size == 1 || (size == width && has_last_size(x, width));
}

// The result is computed at once. Left to constant folding, a table that is used twice by each
// function in a series would be computed again for every use.
Constant apply_to_table(const Op& op, const std::vector<Constant>& operands,
                        const std::vector<std::int64_t>& shape) {
  if (!std::ranges::all_of(operands, &Constant::has_values)) {
    return Constant::shape_only(DType::float32, shape);
  }
  std::vector<Tensor> inputs;
  inputs.reserve(operands.size());
  for (const Constant& operand : operands) inputs.push_back(operand.tensor());
  return run_op(op, inputs)[0].reshaped(shape);
}

}  // namespace

// An index that is out of range gives a row of zeros, so the table gets one more row for it. If the
// matrix held an infinity or a NaN, the product would spread NaN to the rows that do not select it.
Wire gather_one_hot_product(const RewriteSite& site) {
  const auto product = match<ops::MatMul>(site);
  if (!product) return {};
  const Wire rows = product.inputs[0];
  const Wire matrix = product.inputs[1];
  if (!is_constant(matrix) || matrix.dtype() != DType::float32 || matrix.rank() != 2) return {};
  const std::int64_t depth = matrix.shape()[0].number();
  if (depth == 0 || !has_last_size(rows, depth)) return {};
  const Wire indices = one_hot_indices(mask_behind(rows), depth);
  if (!indices || !is_finite(matrix.fact().constant)) return {};
  return take_nonnegative(pad(matrix, {0, 0}, {1, 0}),
                          shaped_as_rows_of(class_or_depth(indices, depth), rows), 0);
}

Wire fold_into_table(const RewriteSite& site) {
  if (!site.op.as<ops::Activate>() && !site.op.as<ops::Unary>() && !site.op.as<ops::Binary>())
    return {};
  const std::vector<Wire> inputs = wires(site.graph, site.inputs);
  const Wire rows = is_constant(inputs.front()) ? inputs.back() : inputs.front();
  const std::optional<TableLookup> lookup = lookup_behind(rows);
  if (!lookup) return {};
  const std::vector<std::int64_t>& shape = lookup->table.shape();

  std::vector<Constant> operands;
  for (const Wire input : inputs) {
    const std::optional<TableLookup> other = lookup_behind(input);
    if (other && same(other->indices, lookup->indices) && input.shape() == rows.shape() &&
        other->table.shape() == shape && other->wraps_negative == lookup->wraps_negative) {
      operands.push_back(other->table);
    } else if (is_row_constant(input, rows, shape[1])) {
      operands.push_back(input.fact().constant);
    } else {
      return {};
    }
  }
  return emit(ops::Gather{.wraps_negative = lookup->wraps_negative},
              {rows.constant(apply_to_table(site.op, operands, shape)),
               shaped_as_rows_of(lookup->indices, rows)});
}

}  // namespace netlift::passes
