#include "compose/custom.h"

#include <algorithm>

#include "base/error_context.h"
#include "ops/unsupported.h"

namespace netlift {

std::optional<CustomLayer> find_custom_layer(const LoadOptions& options, const std::string& name,
                                             const std::string& type,
                                             const std::function<std::string()>& settings) {
  const auto found = options.custom_layers.find(type);
  if (found == options.custom_layers.end()) return std::nullopt;
  std::optional<CustomLayer> code = with_context(ops::custom_code, [&] {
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
