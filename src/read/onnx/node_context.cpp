#include "read/onnx/node_context.h"

#include "read/onnx/element_types.h"
#include "tensor/elements.h"

namespace netlift::onnx {
namespace {

Tensor known_values(Wire x) {
  if (x.shape().is_ranked() && x.shape().size() == 0) return {x.dtype(), {0}};
  if (!x.fact().constant) throw NotKnownYet();
  return x.fact().constant.tensor();
}

template <class T>
T only(const std::vector<T>& values) {
  require(values.size() == 1, "expected one number but found ", values.size());
  return values[0];
}

}  // namespace

std::int64_t known_size(const Dim& size) {
  if (!size.is_number()) throw NotKnownYet();
  return size.number();
}

std::vector<std::int64_t> known_sizes(const Shape& shape) {
  if (!shape.is_fixed()) throw NotKnownYet();
  return shape.sizes();
}

Axes known_integers(Wire x) {
  require(is_integer(x.dtype()), "expected integers but found ", x.dtype());
  return integers_of(known_values(x));
}

std::vector<double> known_numbers(Wire x) {
  const Tensor values = known_values(x).cast(DType::float64);
  return {values.values<double>().begin(), values.values<double>().end()};
}

std::int64_t known_integer(Wire x) { return only(known_integers(x)); }

double known_number(Wire x) { return only(known_numbers(x)); }

NodeContext::NodeContext(Graph& graph, const NodeSettings& settings, Operands inputs)
    : graph_(graph), settings_(settings), inputs_(std::move(inputs)), read_inputs_(inputs_.size()) {
  for (const auto& [name, value] : settings.attributes) set(name, AttributeView(&value));
}

Operand NodeContext::operator[](int index) {
  Operand input = optional(index);
  require(bool(input), "input ", index, " is missing");
  return input;
}

Operand NodeContext::optional(int index) {
  if (index >= input_count()) return {};
  read_inputs_[index] = true;
  return inputs_[index];
}

std::vector<Wire> NodeContext::inputs(int first) {
  std::vector<Wire> wires;
  for (int index = first; index < input_count(); ++index) wires.push_back((*this)[index]);
  return wires;
}

Wire NodeContext::attribute_or_input(std::string_view attribute, int input, std::int64_t since) {
  if (opset() >= since) return optional(input);
  if (!has(attribute)) return {};
  const Axes values = integers(attribute);
  return constant(Tensor::copy_of<std::int64_t>({std::ssize(values)}, values));
}

void NodeContext::declare_outputs(std::vector<Fact> outputs, Fact items) {
  declared_outputs = std::move(outputs);
  declared_items = std::move(items);
}

DType NodeContext::dtype(std::string_view name, std::optional<DType> fallback) {
  return fallback && integer(name, 0) == 0 ? *fallback : dtype_from(integer(name));
}

void NodeContext::require_all_read() const {
  if (const std::optional<std::string> message = refusal()) {
    fail(ErrorKind::unsupported, *message, " in opset ", opset());
  }
  for (int index = 0; index < input_count(); ++index) {
    require(read_inputs_[index] || !inputs_[index], ErrorKind::unsupported, "input ", index,
            " is not supported in opset ", opset());
  }
}

}  // namespace netlift::onnx
