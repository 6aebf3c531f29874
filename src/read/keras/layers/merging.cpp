#include <algorithm>

#include "read/keras/layers/layers.h"
#include "read/keras/translation/promotion.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

// The inputs cast to one dtype: the layer's if any input is a float, and otherwise the one that
// they promote to.
std::vector<Wire> merged_inputs(LayerCall& call) {
  DType common = call.autocast_input(0).dtype();
  std::vector<Wire> operands;
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    operands.push_back(call.autocast_input(index));
    common = promote_dtypes(common, operands.back().dtype());
  }
  for (Wire& x : operands) x = cast(x, is_float(common) ? call.dtype() : common);
  return operands;
}

// Gives the operands one rank as Keras does, by inserting axes of size 1 after the batch axis.
std::vector<Wire> align_ranks(std::vector<Wire> operands) {
  int rank = 0;
  for (const Wire x : operands) rank = std::max(rank, x.rank());
  for (Wire& x : operands) {
    if (x.rank() > 0) x = unsqueeze(x, axis_range(1, 1 + rank - x.rank()));
  }
  return operands;
}

// True if the inputs' masks are combined with OR, as they are from Keras 3.4. Earlier releases use
// AND.
bool ors_masks(const LayerCall& call) {
  return call.inputs.any_has_mask() && call.dialect().is_since({3, 4});
}

// Keras 3.0 to 3.3 propagate no mask from a list of inputs.
bool drops_masks(const LayerCall& call) { return call.major_version() == 3 && !ors_masks(call); }

Wire merged_mask(const LayerCall& call) {
  if (drops_masks(call)) return {};
  Wire mask = *call.inputs[0].mask;
  for (const KerasTensor& input : std::span(call.inputs).subspan(1)) {
    mask = ors_masks(call) ? or_masks(mask, *input.mask) : and_masks(mask, *input.mask);
  }
  return mask;
}

Wire merge_inputs(LayerCall& call, BinaryFunction function) {
  const std::vector<Wire> operands = align_ranks(merged_inputs(call));
  Wire result = operands[0];
  for (const Wire x : std::span(operands).subspan(1)) {
    result = function == BinaryFunction::add ? keras_add(call.dialect(), result, x)
                                             : binary(function, result, x);
  }
  return result;
}

// From Keras 3.4, Multiply, Minimum and Maximum leave out the inputs that are masked at a time
// step.
Wire merge_unmasked_inputs(LayerCall& call, BinaryFunction function) {
  if (!ors_masks(call)) return merge_inputs(call, function);
  const bool multiplies = function == BinaryFunction::multiply;
  const std::vector<Wire> operands = align_ranks(merged_inputs(call));
  Wire result;
  Wire is_set;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    Wire x = operands[index];
    Wire mask = *call.inputs[index].mask;
    if (mask) mask = unsqueeze(mask, {-1});
    if (mask && (multiplies || result)) x = select(mask, x, multiplies ? x.scalar(1) : result);
    if (is_set && !multiplies) result = select(is_set, result, x);
    is_set = result ? or_masks(is_set, mask) : mask;
    result = result ? binary(function, result, x) : x;
  }
  return multiplies && is_set ? only_where(is_set, result) : result;
}

KerasTensors add(LayerCall& call) {
  return {merge_inputs(call, BinaryFunction::add), merged_mask(call)};
}

KerasTensors subtract(LayerCall& call) {
  require(call.inputs.size() == 2, "it takes two inputs but has ", call.inputs.size());
  return {merge_inputs(call, BinaryFunction::subtract), merged_mask(call)};
}

KerasTensors average(LayerCall& call) {
  const Wire sum = cast(merge_inputs(call, BinaryFunction::add), call.dtype());
  return {sum / static_cast<double>(call.inputs.size()), merged_mask(call)};
}

template <BinaryFunction function>
KerasTensors merge_layer(LayerCall& call) {
  return {merge_unmasked_inputs(call, function), merged_mask(call)};
}

KerasTensors concatenate_along(LayerCall& call, std::int64_t axis) {
  const std::vector<Wire> parts = merged_inputs(call);
  const Wire y = concat(parts, axis);
  if (!call.inputs.any_has_mask() || drops_masks(call)) return y;

  // Each part's mask gets a last axis of size 1. The masks are joined, and that axis is reduced.
  std::vector<Wire> masks;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const Wire x = parts[index];
    const Wire own = *call.inputs[index].mask;
    const Wire mask = own ? own : to_bool(x.scalar(1));
    masks.push_back(expand(with_trailing_axes(mask, x.rank() - mask.rank()),
                           {sizes_of(x, 0, x.rank() - 1), 1}));
  }
  const Reduction reduction = ors_masks(call) ? Reduction::max : Reduction::min;
  return {y, reduce(reduction, concat(masks, axis), {-1})};
}

KerasTensors concatenate(LayerCall& call) {
  return concatenate_along(call, call.settings.integer("axis", -1));
}

// Contracts one axis of each, example by example. A result with no other axis gets one of size 1.
Wire batch_dot(Wire a, Wire b, const Axes& axes) {
  const Wire left = move_axis(a, axes.front(), -1);
  const Wire right = move_axis(b, axes.back(), 1);
  const Wire product =
      matmul(merge_axes(left, 1, left.rank() - 1), merge_axes(right, 2, right.rank()));
  if (a.rank() == 2 && b.rank() == 2) return squeeze(product, {2});
  return reshape(product, {sizes_of(left, 0, left.rank() - 1), sizes_of(right, 2, right.rank())});
}

Axes dot_axes(LayerCall& call, std::string_view key) {
  Axes axes = call.settings[key].integers();
  require(call.inputs.size() == 2 && (axes.size() == 1 || axes.size() == 2),
          "it takes two inputs, and one axis of each");
  return axes;
}

KerasTensors dot(LayerCall& call) {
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
  if (call.settings.flag("normalize")) {
    a = cast(a, call.dtype());
    b = cast(b, call.dtype());
    const double least = call.major_version() == 3 ? 1e-14 : 1e-12;
    a = l2_normalize(a, {axes.front()}, least);
    b = l2_normalize(b, {axes.back()}, least);
  }
  return batch_dot(a, b, axes);
}

KerasTensors keras1_product(LayerCall& call, bool is_cosine) {
  const Axes axes = dot_axes(call, "dot_axes");
  const Wire a = call.input(0);
  const Wire b = call.input(1);
  if (a.rank() > 3 || b.rank() > 3) not_supported("Keras 1's backends disagree above 3 axes");
  if (!is_cosine) return batch_dot(a, b, axes);
  const Wire norms = sqrt(batch_dot(a, a, axes) * batch_dot(b, b, axes));
  return unsqueeze(batch_dot(a, b, axes) / maximum(norms, 1e-7), {1});
}

KerasTensors keras1_merge(LayerCall& call) {
  LayerSettings& settings = call.settings;
  if (settings.string("mode_type", "raw") != "raw") {
    not_supported("its mode is Python code, which netlift never runs");
  }
  settings.ignore(
      "layers concat_axis dot_axes output_shape output_shape_type output_mask output_mask_type "
      "arguments");
  const std::string mode = settings.string("mode", "sum");
  if (mode == "concat") return concatenate_along(call, settings.integer("concat_axis", -1));
  if (mode == "dot" || mode == "cos") return keras1_product(call, mode == "cos");
  return choose<LayerBuilder>("mode", mode,
                              {{"sum", add},
                               {"ave", average},
                               {"mul", merge_layer<BinaryFunction::multiply>},
                               {"max", merge_layer<BinaryFunction::maximum>}})(call);
}

}  // namespace

LayerEntries merging_layers() {
  return {
      {"Add", add},
      {"Average", average},
      {"Concatenate", concatenate},
      {"Dot", dot},
      {"Maximum", merge_layer<BinaryFunction::maximum>},
      {"Merge", keras1_merge},
      {"Minimum", merge_layer<BinaryFunction::minimum>},
      {"Multiply", merge_layer<BinaryFunction::multiply>},
      {"Subtract", subtract},
  };
}

}  // namespace netlift::keras
