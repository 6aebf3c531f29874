#include "read/common/op_recorder.h"

#include <algorithm>
#include <cmath>

#include "base/error_context.h"
#include "base/option.h"
#include "base/text/suggestion.h"
#include "compose/expression.h"
#include "ops/unsupported.h"

namespace netlift {

Wire OpRecorder::add_input(const std::string& variable, DType dtype, const Shape& usual) {
  variables_[variable].keeps_name = true;
  variables_[variable].tensor = variable;
  const bool is_given = options_.shapes.contains(variable) || options_.shapes.contains("");
  const Shape declared = is_given && usual.is_ranked() ? Shape::unknown(usual.rank()) : usual;
  return {graph(), builder_.add_input(variable, dtype, declared)};
}

Wire OpRecorder::add_weight(const std::string& variable, Wire value) {
  Variable& entry = variables_[variable];
  entry.keeps_name = true;
  entry.tensor = variable;
  const Wire named(graph(), builder_.name_tensor(variable, value.value()));
  entry.weight = named.fact().constant;
  return named;
}

Wire OpRecorder::add_state(const std::string& variable, const std::string& next,
                           const Constant& initial) {
  variables_[variable].keeps_name = true;
  variables_[variable].tensor = variable;
  return {graph(),
          builder_.add_state_input(variable, initial.dtype(), initial.shape(), next, initial)};
}

Constant OpRecorder::missing_weight(DType dtype, std::vector<std::int64_t> shape,
                                    std::int64_t fan_in) {
  if (fan_in <= 0) return builder_.missing_weight(dtype, std::move(shape), 0.5, 1);
  const double limit = std::sqrt(3 / static_cast<double>(fan_in));
  return builder_.missing_weight(dtype, std::move(shape), -limit, limit);
}

std::string OpRecorder::next_name(const std::string& variable) {
  const Variable& entry = variables_[variable];
  const bool is_last = entry.writes + 1 == entry.writes_expected;
  return is_last && !entry.keeps_name ? variable : text(variable, "#", entry.writes + 1);
}

void OpRecorder::begin_layer(const std::string& name, const std::string& result,
                             const std::string& type, std::string settings) {
  const std::string own = !name.empty() ? name : result.empty() ? type : next_name(result);
  const auto origin = std::make_shared<const Origin>(Origin{"op", own, type});
  graph().set_origin(origin);
  builder_.network().layers.push_back({origin, std::move(settings)});
}

void OpRecorder::read(const std::string& variable) {
  const Variable& entry = variables_[variable];
  if (entry.weight) {
    layer().weights.push_back({variable, entry.weight});
  } else if (!entry.tensor.empty()) {
    layer().inputs.push_back(entry.tensor);
  }
}

Wire OpRecorder::write(const std::string& variable, Wire value) {
  Variable& entry = variables_[variable];
  entry.tensor = next_name(variable);
  entry.weight = {};
  ++entry.writes;
  const Value named = builder_.name_tensor(entry.tensor, value.value());
  layer().outputs.push_back({entry.tensor, named});
  return {graph(), named};
}

Wire OpRecorder::replacement(const std::vector<Wire>& operands) {
  const auto found = options_.replacements.find(layer().origin->name);
  if (found == options_.replacements.end()) return {};
  std::vector<Wire> inputs;
  std::vector<Wire> weights;
  for (const Wire operand : operands) {
    if (!operand) continue;
    const bool is_weight =
        std::ranges::count(layer().weights, operand.fact().constant, &SourceWeight::values) > 0;
    (is_weight ? weights : inputs).push_back(operand);
  }
  return with_context(to_string(*layer().origin), [&] {
    require(!inputs.empty(), ErrorKind::bad_input, "an op without inputs cannot be replaced");
    return expression(found->second, inputs, weights);
  });
}

Network OpRecorder::finish(const std::vector<Port>& outputs) && {
  std::vector<std::string> names;
  for (const SourceLayer& one : builder_.network().layers) names.push_back(one.origin->name);
  for (const auto& [name, expression] : options_.replacements) {
    if (std::ranges::count(names, name) == 0) {
      fail(ErrorKind::bad_input, "there is no op named \"", name, "\" to replace",
           suggestion(name, names));
    }
  }
  return std::move(builder_).finish(outputs);
}

std::vector<Wire> emit_unsupported(Graph& graph, const Error& reason,
                                   const std::vector<Wire>& operands, std::vector<Fact> outputs) {
  std::vector<Value> inputs;
  for (const Wire operand : operands) {
    if (operand) inputs.push_back(operand.value());
  }
  std::vector<Wire> results;
  if (outputs.empty()) return results;
  const ops::Unsupported op{reason.what(), std::move(outputs), reason.kind()};
  for (const Value value : graph.add_node(op, inputs)) results.emplace_back(graph, value);
  return results;
}

void refuse_unknown_op() {
  fail(ErrorKind::unsupported, "this op is not supported; stop before it with ", option("outputs"),
       ", or spell it out with ", option("replacements"));
}

}  // namespace netlift
