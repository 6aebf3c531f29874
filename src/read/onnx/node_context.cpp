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

Shape common_shape(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked() || a.rank() != b.rank()) return Shape::unranked();
  std::vector<Dim> dims = a.without_symbols().dims();
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis]) dims[axis] = Dim::unknown();
  }
  return dims;
}

NodeContext::NodeContext(Graph& graph, const NodeSettings& settings, Operands inputs)
    : graph_(graph),
      settings_(settings),
      inputs_(std::move(inputs)),
      read_inputs_(inputs_.size()) {}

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

template <class T>
T NodeContext::get(std::string_view name, std::string_view kind, std::optional<T> otherwise) {
  const auto found = settings_.attributes.find(name);
  if (found == settings_.attributes.end()) {
    if (!otherwise) fail("the attribute \"", name, "\" is missing");
    return *std::move(otherwise);
  }
  ignore(name);
  if (const auto* value = std::get_if<T>(&found->second)) return *value;
  const auto* unsupported = std::get_if<UnsupportedValue>(&found->second);
  if (unsupported != nullptr) fail("the attribute \"", name, "\": ", unsupported->reason);
  fail("the attribute \"", name, "\" must be ", kind);
}

std::int64_t NodeContext::integer(std::string_view name, std::optional<std::int64_t> otherwise) {
  return get(name, "an integer", otherwise);
}

float NodeContext::number(std::string_view name, std::optional<float> otherwise) {
  return get(name, "a float", otherwise);
}

std::string NodeContext::string(std::string_view name, std::optional<std::string> otherwise) {
  return get(name, "a string", std::move(otherwise));
}

DType NodeContext::dtype(std::string_view name, std::optional<DType> otherwise) {
  return otherwise && integer(name, 0) == 0 ? *otherwise : dtype_from(integer(name));
}

Constant NodeContext::tensor(std::string_view name) { return get<Constant>(name, "a tensor", {}); }

const GraphDef& NodeContext::subgraph(std::string_view name) {
  return *get<std::shared_ptr<const GraphDef>>(name, "a graph", {});
}

Axes NodeContext::integers(std::string_view name) {
  return get<Axes>(name, "a list of integers", Axes());
}

std::vector<float> NodeContext::numbers(std::string_view name) {
  return get(name, "a list of floats", std::optional(std::vector<float>()));
}

std::vector<std::string> NodeContext::strings(std::string_view name) {
  return get(name, "a list of strings", std::optional(std::vector<std::string>()));
}

std::string NodeContext::unread() const {
  for (const auto& [name, value] : settings_.attributes) {
    if (read_attributes_.contains(name)) continue;
    return text("the attribute \"", name, "\" is not supported in opset ", opset());
  }
  for (int index = 0; index < input_count(); ++index) {
    if (read_inputs_[index] || !inputs_[index]) continue;
    return text("input ", index, " is not supported in opset ", opset());
  }
  return {};
}

}  // namespace netlift::onnx
