#include "tools/train/dense_spec.h"

#include <algorithm>
#include <array>

#include "base/text/suggestion.h"
#include "netlift/options.h"
#include "tensor/extents.h"

namespace netlift::train {
namespace {

Activation activation_named(const std::string& name) {
  using Kind = Activation::Kind;
  using Entry = std::pair<std::string_view, Activation>;
  constexpr std::array table{Entry{"linear", {}},
                             Entry{"relu", Activation::relu()},
                             Entry{"softmax", {}},
                             Entry{"sigmoid", {Kind::sigmoid}},
                             Entry{"tanh", {Kind::tanh}},
                             Entry{"gelu", {Kind::gelu}},
                             Entry{"silu", {Kind::swish}},
                             Entry{"swish", {Kind::swish}},
                             Entry{"relu6", Activation::relu(6)},
                             Entry{"leaky_relu", {Kind::leaky_relu, 0.2}},
                             Entry{"elu", {Kind::elu, 1, 1}},
                             Entry{"selu", Activation::selu()},
                             Entry{"softplus", {Kind::softplus}},
                             Entry{"softsign", {Kind::softsign}}};
  std::vector<std::string> names;
  for (const auto& [known, activation] : table) {
    if (known == name) return activation;
    names.emplace_back(known);
  }
  fail("there is no activation named \"", name, "\"", suggestion(name, names));
}

}  // namespace

DenseSpec::DenseSpec(const Dense& dense, const Sizes& input)
    : axis(resolve_axis(dense.axis, static_cast<int>(input.size()))),
      outputs(dense.outputs),
      piece_outputs(outputs),
      activation(activation_named(dense.activation)),
      has_softmax(dense.activation == "softmax") {
  require(outputs > 0, "it needs at least one output, not ", outputs);
  require(axis > 0, "its axis is the batch, which cannot be flattened");
  for (const std::int64_t size : std::span(input).subspan(axis)) {
    require(size > 0, "it flattens ", input, " from axis ", axis, ", where a size is ",
            size == free_size ? "free (-1); fix the model's input shape" : "0");
    inputs = checked_multiply(inputs, size);
  }
  require(outputs <= most_weights / inputs, ErrorKind::limit, "its ", inputs, " x ", outputs,
          " weights are more than the limit of ", most_weights);
  if (!dense.max_elements) return;
  require(*dense.max_elements >= inputs, "the cap of ", *dense.max_elements,
          " elements is below its ", inputs, " inputs, which one output needs");
  piece_outputs = std::min(outputs, *dense.max_elements / inputs);
  require(ceil_div(outputs, piece_outputs) <= most_pieces, "the cap of ", *dense.max_elements,
          " elements would split it into more than ", most_pieces, " pieces");
}

Sizes DenseSpec::output_of(Sizes input) const {
  input.resize(axis);
  input.push_back(outputs);
  return input;
}

}  // namespace netlift::train
