#include "ops/custom.h"

#include <algorithm>
#include <array>
#include <memory_resource>

#include "ops/unsupported.h"
#include "tensor/blame.h"
#include "tensor/free_sizes.h"

namespace netlift::ops {
namespace {

constexpr std::string_view custom_code = "the custom layer";

TensorType type_of(const Fact& fact) { return {fact.dtype, public_sizes(fact.shape)}; }

std::vector<Fact> custom_outputs(const CustomLayer& code, Facts in) {
  if (!code.types) return {{in[0].dtype, in[0].shape}};
  std::vector<TensorType> inputs;
  for (int index = 0; index < in.size(); ++index) inputs.push_back(type_of(in[index]));
  std::vector<Fact> outputs;
  for (const auto& [dtype, sizes] : blaming(custom_code, [&] { return code.types(inputs); })) {
    require(dtype != DType::list, custom_code, " cannot give a list of tensors");
    outputs.push_back({dtype, from_public_sizes(sizes)});
  }
  require(!outputs.empty(), custom_code, " gives no output");
  return outputs;
}

}  // namespace

std::vector<DType> Custom::dtypes(Facts /*in*/) const { return output_dtypes; }

std::vector<Shape> Custom::shapes(Facts in) const {
  const std::vector<Fact> outputs = custom_outputs(code, in);
  require(std::ranges::equal(outputs, output_dtypes, {}, &Fact::dtype), custom_code,
          " now gives other outputs or dtypes than at loading; fix the model's input shapes");
  std::vector<Shape> result;
  for (const Fact& output : outputs) result.push_back(output.shape);
  return result;
}

// The code gets copies of the handles, so that one which it assigns cannot leave the plan's memory.
void Custom::run(Inputs in, Outputs out) const {
  std::array<std::byte, 16 * sizeof(Tensor)> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::vector<Tensor> results(out.begin(), out.end(), &memory);
  blaming(custom_code, [&] { code.compute(in, results); });

  for (std::size_t index = 0; index < out.size(); ++index) {
    const Tensor& result = results[index];
    require(result && result.dtype() == output_dtypes[index], custom_code, " gave no ",
            output_dtypes[index], " tensor for output ", index);
    if (out[index]) {
      require(result.shape() == out[index].shape(), custom_code, " promised the shape ",
              out[index].shape(), " for output ", index, " but gave ", result.shape());
      if (result.bytes().data() == out[index].bytes().data()) continue;
      std::ranges::copy(result.bytes(), out[index].bytes().begin());
    } else {
      out[index] = result.clone();
    }
  }
}

}  // namespace netlift::ops

namespace netlift {

std::optional<CustomLayer> find_custom_layer(const LoadOptions& options, const std::string& name,
                                             const std::string& type,
                                             const std::function<std::string()>& settings) {
  const auto found = options.custom_layers.find(type);
  if (found == options.custom_layers.end()) return std::nullopt;
  std::optional<CustomLayer> code = blaming(ops::custom_code, [&] {
    return found->second({name, type, settings()});
  });
  require(!code || code->compute, ops::custom_code, " has no function to compute it");
  return code;
}

std::vector<Wire> emit_custom(Graph& graph, const CustomLayer& code,
                              const std::vector<Wire>& operands, std::size_t count) {
  std::vector<Value> inputs;
  for (const Wire operand : operands) {
    inputs.push_back(operand ? operand.value() : graph.add_constant(Tensor(DType::float32, {0})));
  }
  std::vector<const Fact*> facts;
  for (const Value input : inputs) facts.push_back(&graph.fact(input));

  ops::Custom op{code};
  const auto is_ranked = [](const Fact* fact) { return fact->shape.is_ranked(); };
  if (code.types && !std::ranges::all_of(facts, is_ranked)) {
    op.output_dtypes.assign(std::max<std::size_t>(count, 1), facts[0]->dtype);
  } else {
    for (const Fact& output : ops::custom_outputs(code, Facts(facts))) {
      op.output_dtypes.push_back(output.dtype);
    }
  }
  std::vector<Wire> outputs;
  for (const Value value : graph.add_node(std::move(op), inputs))
    outputs.emplace_back(graph, value);
  while (outputs.size() < count) {
    const ops::Unsupported missing{text(ops::custom_code, " gives no output ", outputs.size()),
                                   {{DType::float32, Shape::unranked()}}};
    outputs.push_back(emit(missing, {outputs[0]}));
  }
  return outputs;
}

}  // namespace netlift
