#include "tools/convert/samples.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/fail.h"
#include "graph/infer.h"
#include "model/input_index.h"
#include "model/random_input.h"
#include "ops/control_flow.h"
#include "ops/gather.h"
#include "tensor/elements.h"
#include "tensor/random.h"

namespace netlift::converter {
namespace {

// Adds a missing batch axis, as a run would.
Tensor with_batch_axis(const Tensor& tensor, const Shape& shape) {
  std::vector<std::int64_t> sizes = tensor.shape();
  if (shape.rank() == tensor.rank() + 1) sizes.insert(sizes.begin(), 1);
  return tensor.reshaped(sizes);
}

// The numbers from 0 up to `count`, each divided by `repeats` and then taken modulo `period`.
Tensor counted(std::int64_t count, std::int64_t repeats, std::int64_t period) {
  Tensor numbers(DType::int64, {count});
  for (std::int64_t at = 0; std::int64_t & number : numbers.values<std::int64_t>())
    number = at++ / repeats % period;
  return numbers;
}

Tensor cut_or_repeated(Tensor tensor, const Shape& shape) {
  tensor = with_batch_axis(tensor, shape);
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const std::int64_t size = tensor.shape()[axis];
    if (size == shape[axis].number()) continue;
    require(size > 0, "an empty input cannot be repeated");
    tensor =
        run_op(ops::Gather{axis}, std::array{tensor, counted(shape[axis].number(), 1, size)})[0];
  }
  return tensor;
}

// `usual`, or other values of its dtype and shape if this kind applies to it.
Tensor values_of_kind(const Tensor& usual, ValueKind kind, std::uint64_t seed) {
  const DType dtype = usual.dtype();
  const auto between = [&](double low, double high) {
    return random_tensor(dtype, usual.shape(), seed, low, high);
  };
  if (is_float(dtype)) {
    if (kind == ValueKind::unit_scalars && usual.size() == 1)
      return filled(dtype, usual.shape(), 1);
    if (kind == ValueKind::above_one) return between(1, 3);
    return kind == ValueKind::of_either_sign ? between(-1, 1) : usual;
  }
  const bool is_off = dtype == DType::boolean && kind == ValueKind::unit_scalars;
  if (kind == ValueKind::zeros || is_off) return {dtype, usual.shape()};
  if (!is_integer(dtype)) return usual;
  if (kind == ValueKind::ones) return filled(dtype, usual.shape(), 1);
  if (kind == ValueKind::above_one) return between(1, 4);
  if (kind == ValueKind::rising)
    return counted(usual.size(), std::max<std::int64_t>(usual.size() / 2, 1), usual.size())
        .reshaped(usual.shape())
        .cast(dtype);
  return usual;
}

// For each input of the graph, the tensor that was given for it, if any.
std::vector<Tensor> by_position(const Graph& graph, const std::vector<NamedTensor>& given) {
  const InputIndex index(graph);
  std::vector<Tensor> tensors(graph.inputs().size());
  for (const auto& [name, tensor] : given) tensors[index[name]] = tensor;
  return tensors;
}

}  // namespace

std::span<const SampleSizes> likely_sizes() {
  // Unequal sizes expose axes that a conversion has mixed up.
  static const std::vector<SampleSizes> sizes{
      {2, 32, 32}, {2, 32},    {2, 24, 12},   {1, 64},       {1, 224},      {1, 256},
      {1, 512},    {1, 16000}, {1, 32, 0, 2}, {1, 32, 0, 3}, {1, 32, 0, 4}, {12, 60},
      {5, 5},      {4, 4},     {3, 3},        {2, 2},        {1, 1}};
  return sizes;
}

std::vector<SampleSizes> edge_case_sizes(const SampleSizes& usual) {
  return {{1, 1}, {1, 2, 1}, {3, 7, 2}, {1, usual.size + 5, usual.step == 0 ? 0 : 6, usual.growth}};
}

std::vector<Shape> sample_shapes(const Graph& graph, const std::vector<NamedTensor>& fixing,
                                 const SampleSizes& choice) {
  std::map<std::string, std::int64_t> chosen;
  const InputIndex index(graph);
  for (const auto& [name, tensor] : fixing) {
    const Shape& shape = graph.shape(graph.inputs()[index[name]].value);
    const std::vector<std::int64_t> sizes = with_batch_axis(tensor, shape).shape();
    for (int axis = 0; axis < std::min<int>(shape.rank(), std::ssize(sizes)); ++axis)
      chosen.emplace(to_string(shape[axis]), sizes[axis]);
  }
  const std::vector<Tensor> fixed = by_position(graph, fixing);
  std::vector<Shape> shapes;
  for (const auto& [name, value] : graph.inputs()) {
    if (const Tensor& own = fixed[shapes.size()]) {
      shapes.emplace_back(with_batch_axis(own, graph.shape(value)).shape());
      continue;
    }
    const std::int64_t size = shapes.empty() ? choice.size : choice.size * choice.growth;
    std::vector<std::int64_t> sizes;
    for (const Dim& dim : graph.shape(value).dims()) {
      const std::int64_t free =
          sizes.empty() ? choice.batch : size + choice.step * (std::ssize(sizes) % 2);
      sizes.push_back(dim.is_number() ? dim.number()
                                      : chosen.emplace(to_string(dim), free).first->second);
    }
    shapes.emplace_back(sizes);
  }
  return shapes;
}

std::vector<NamedTensor> sample_inputs(const Graph& graph, const std::vector<NamedTensor>& given,
                                       ValueKind kind) {
  const std::vector<Tensor> tensors = by_position(graph, given);
  const RandomInputs random(graph);
  std::vector<NamedTensor> inputs;
  for (const auto& [name, value] : graph.inputs()) {
    const Tensor& own = tensors[inputs.size()];
    const std::uint64_t seed = inputs.size();
    inputs.push_back({name, own ? cut_or_repeated(own, graph.shape(value))
                                : values_of_kind(random.make(inputs.size(), seed, 1), kind, seed)});
  }
  return inputs;
}

std::vector<ValueKind> value_kinds_for(const Graph& graph, const std::vector<NamedTensor>& given) {
  bool has_integers = false;
  bool has_flags = false;
  bool has_floats = false;
  bool has_scalars = false;
  const std::vector<Tensor> tensors = by_position(graph, given);
  for (auto own = tensors.begin(); const auto& [name, value] : graph.inputs()) {
    if (*own++) continue;
    has_integers |= is_integer(graph.dtype(value));
    has_flags |= graph.dtype(value) == DType::boolean;
    has_floats |= is_float(graph.dtype(value));
    has_scalars |= is_float(graph.dtype(value)) && graph.shape(value).size() == 1;
  }
  const bool has_loop = std::ranges::any_of(
      graph.nodes(), [](const Node& node) { return node.op.as<ops::While>() != nullptr; });
  std::vector<ValueKind> kinds{ValueKind::usual};
  // A loop that multiplies by a float scalar may only end if the scalar is below 1.
  const bool may_vary_floats = !has_scalars || !has_loop;
  if (has_scalars && may_vary_floats) kinds.push_back(ValueKind::unit_scalars);
  if ((has_integers || has_floats) && may_vary_floats) kinds.push_back(ValueKind::above_one);
  if (has_integers) kinds.insert(kinds.end(), {ValueKind::ones, ValueKind::rising});
  if (has_integers || has_flags) kinds.push_back(ValueKind::zeros);
  if (has_floats && may_vary_floats) kinds.push_back(ValueKind::of_either_sign);
  return kinds;
}

}  // namespace netlift::converter
