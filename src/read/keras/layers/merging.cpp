#include <algorithm>

#include "read/keras/functions/promotion.h"
#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

// The inputs in one dtype: the layer's if any holds floats, and else the one that holds them all.
std::vector<Wire> merged_inputs(Call& call) {
  DType common = call.moved_input(0).dtype();
  std::vector<Wire> operands;
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    operands.push_back(call.moved_input(index));
    common = least_upper_bound(common, operands.back().dtype());
  }
  for (Wire& x : operands) x = cast(x, is_float(common) ? call.dtype() : common);
  return operands;
}

// Keras lines up the batch axes and the last axes, and adds what is missing between them.
std::vector<Wire> aligned(std::vector<Wire> operands) {
  int rank = 0;
  for (const Wire x : operands) rank = std::max(rank, x.rank());
  for (Wire& x : operands) {
    if (x.rank() > 0) x = unsqueeze(x, axis_range(1, 1 + rank - x.rank()));
  }
  return operands;
}

Wire either_mask(Wire a, Wire b) { return a && b ? binary(BinaryFunction::bit_or, a, b) : Wire(); }

// From Keras 3.4 a step counts if it does in any input, and before that only if it does in all.
bool counts_any(const Call& call) {
  return call.inputs.any_has_mask() && call.dialect().is_since({3, 4});
}

// Keras 3.0 to 3.3 hand on no mask from a list of inputs.
bool drops_masks(const Call& call) { return call.generation() == 3 && !counts_any(call); }

Wire merged_mask(const Call& call) {
  if (drops_masks(call)) return {};
  Wire mask = *call.inputs[0].mask;
  for (const Flow& input : std::span(call.inputs).subspan(1)) {
    mask = counts_any(call) ? either_mask(mask, *input.mask) : both(mask, *input.mask);
  }
  return mask;
}

Wire folded(Call& call, BinaryFunction function) {
  const std::vector<Wire> operands = aligned(merged_inputs(call));
  Wire result = operands[0];
  for (const Wire x : std::span(operands).subspan(1)) {
    result = function == BinaryFunction::add ? keras_add(call.dialect(), result, x)
                                             : binary(function, result, x);
  }
  return result;
}

// Those releases' product, minimum and maximum leave out the inputs that are masked at a step.
Wire folded_unmasked(Call& call, BinaryFunction function) {
  if (!counts_any(call)) return folded(call, function);
  const bool multiplies = function == BinaryFunction::multiply;
  const std::vector<Wire> operands = aligned(merged_inputs(call));
  Wire result;
  Wire is_set;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    Wire x = operands[index];
    Wire mask = *call.inputs[index].mask;
    if (mask) mask = unsqueeze(mask, {-1});
    if (mask && (multiplies || result)) x = select(mask, x, multiplies ? x.scalar(1) : result);
    if (is_set && !multiplies) result = select(is_set, result, x);
    is_set = result ? either_mask(is_set, mask) : mask;
    result = result ? binary(function, result, x) : x;
  }
  return multiplies && is_set ? only_where(is_set, result) : result;
}

Flows add(Call& call) { return {folded(call, BinaryFunction::add), merged_mask(call)}; }

Flows subtract(Call& call) {
  require(call.inputs.size() == 2, "it takes two inputs but has ", call.inputs.size());
  return {folded(call, BinaryFunction::subtract), merged_mask(call)};
}

Flows average(Call& call) {
  const Wire sum = cast(folded(call, BinaryFunction::add), call.dtype());
  return {sum / static_cast<double>(call.inputs.size()), merged_mask(call)};
}

template <BinaryFunction function>
Flows combine(Call& call) {
  return {folded_unmasked(call, function), merged_mask(call)};
}

Flows concatenate_along(Call& call, std::int64_t axis) {
  const std::vector<Wire> parts = merged_inputs(call);
  const Wire y = concat(parts, axis);
  if (!call.inputs.any_has_mask() || drops_masks(call)) return y;

  // Each part's mask gets a last axis of size 1. The masks are joined, and that axis is reduced.
  std::vector<Wire> masks;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const Wire x = parts[index];
    const Wire own = *call.inputs[index].mask;
    const Wire mask = own ? own : cast(x.scalar(1), DType::boolean);
    masks.push_back(expand(with_trailing_axes(mask, x.rank()), {sizes_of(x, 0, x.rank() - 1), 1}));
  }
  const Reduction reduction = counts_any(call) ? Reduction::max : Reduction::min;
  return {y, reduce(reduction, concat(masks, axis), {-1})};
}

Flows concatenate(Call& call) { return concatenate_along(call, call.settings.integer("axis", -1)); }

// Contracts one axis of each, example by example. A result with no other axis gets one of size 1.
Wire batch_dot(Wire a, Wire b, const Axes& axes) {
  const Wire left = move_axis(a, axes.front(), -1);
  const Wire right = move_axis(b, axes.back(), 1);
  const Wire product =
      matmul(merge_axes(left, 1, left.rank() - 1), merge_axes(right, 2, right.rank()));
  if (a.rank() == 2 && b.rank() == 2) return squeeze(product, {2});
  return reshape(product, {sizes_of(left, 0, left.rank() - 1), sizes_of(right, 2, right.rank())});
}

Axes dot_axes(Call& call, std::string_view key) {
  Axes axes = call.settings[key].integers();
  require(call.inputs.size() == 2 && (axes.size() == 1 || axes.size() == 2),
          "it takes two inputs, and one axis of each");
  return axes;
}

Flows dot(Call& call) {
  const Axes axes = dot_axes(call, "axes");
  const std::vector<Wire> operands = merged_inputs(call);
  Wire a = operands[0];
  Wire b = operands[1];
  const Dialect& dialect = call.dialect();
  if (std::max(a.rank(), b.rank()) > 3 &&
      !(dialect.is_standalone() ? dialect.is_since({2, 2, 5})
                                : dialect.is_since_tensorflow({2, 0}))) {
    not_supported("above 3 axes, the product of this release of Keras is not supported");
  }
  if (call.settings.flag("normalize", false)) {
    a = cast(a, call.dtype());
    b = cast(b, call.dtype());
    const double least = call.generation() == 3 ? 1e-14 : 1e-12;
    a = l2_normalized(a, {axes.front()}, least);
    b = l2_normalized(b, {axes.back()}, least);
  }
  return batch_dot(a, b, axes);
}

Flows keras1_product(Call& call, bool is_cosine) {
  const Axes axes = dot_axes(call, "dot_axes");
  const Wire a = call.input(0);
  const Wire b = call.input(1);
  if (a.rank() > 3 || b.rank() > 3) not_supported("Keras 1's backends disagree above 3 axes");
  if (!is_cosine) return batch_dot(a, b, axes);
  const Wire norms = sqrt(batch_dot(a, a, axes) * batch_dot(b, b, axes));
  return unsqueeze(batch_dot(a, b, axes) / maximum(norms, a.scalar(1e-7)), {1});
}

Flows keras1_merge(Call& call) {
  Settings& settings = call.settings;
  if (settings.string("mode_type", "raw") != "raw") {
    not_supported("its mode is Python code, which netlift never runs");
  }
  settings.ignore({"layers", "concat_axis", "dot_axes", "output_shape", "output_shape_type",
                   "output_mask", "output_mask_type", "arguments"});
  const std::string mode = settings.string("mode", "sum");
  if (mode == "concat") return concatenate_along(call, settings.integer("concat_axis", -1));
  if (mode == "dot" || mode == "cos") return keras1_product(call, mode == "cos");
  return choose<LayerFunction>("mode", mode,
                               {{"sum", add},
                                {"ave", average},
                                {"mul", combine<BinaryFunction::multiply>},
                                {"max", combine<BinaryFunction::maximum>}})(call);
}

}  // namespace

LayerTable merging_layers() {
  return {
      {"Add", add},
      {"Average", average},
      {"Concatenate", concatenate},
      {"Dot", dot},
      {"Maximum", combine<BinaryFunction::maximum>},
      {"Merge", keras1_merge},
      {"Minimum", combine<BinaryFunction::minimum>},
      {"Multiply", combine<BinaryFunction::multiply>},
      {"Subtract", subtract},
  };
}

}  // namespace netlift::keras
