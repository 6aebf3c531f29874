#include "write/common/node_writer.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "compose/complex.h"
#include "graph/rewrite.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::writing {
namespace {

// Spellings use few others, so only a node that never settles gets this deep.
constexpr int deepest_translation = 200;
// Constants up to this size are compared by value while steps are, and the rest only at the end.
constexpr std::int64_t most_elements_compared = 64;

std::vector<Value> values_of(const Wires& wires) {
  std::vector<Value> values(wires.size());
  std::ranges::transform(wires, values.begin(), &Wire::value);
  return values;
}

bool is_within_float16(const Tensor& tensor) {
  return std::ranges::all_of(tensor.values<float>(),
                             [](float value) { return std::abs(value) <= 65504; });
}

}  // namespace

// Every block's values live in one graph, which grows as nodes are translated.
class Translator {
 public:
  Translator(Graph source, const Target& to, Precision storage)
      : graph(std::move(source)), target(to), precision(storage) {}

  struct Scope {
    Block block;
    std::map<std::tuple<std::string, Attributes, std::vector<Value>>, std::vector<Value>> written;
    std::map<Value, std::size_t> producers;
  };

  void translate_from(std::size_t first_node, std::size_t first_value, const Wires& kept) {
    const std::size_t end = graph.nodes().size();
    const auto count = [&](Value value) {
      if (value && std::cmp_greater_equal(value.index, first_value)) ++uses[value];
    };
    for (std::size_t index = first_node; index < end; ++index)
      std::ranges::for_each(graph.nodes()[index].inputs, count);
    std::ranges::for_each(values_of(kept), count);
    const std::shared_ptr<const Origin> origin = graph.origin();
    for (std::size_t index = first_node; index < end; ++index) translate(graph.nodes()[index]);
    graph.set_origin(origin);
  }

  // The input, constant or output of a step that stands for a value.
  Value resolve(Value value) {
    while (value && !graph.fact(value).constant && stand_ins.contains(value))
      value = stand_ins[value];
    const Constant constant = value ? graph.fact(value).constant : Constant();
    if (!constant) return value;
    if (product(constant.shape()) > most_elements_compared)
      return large_constants_.emplace(constant, value).first->second;
    const Tensor tensor = constant.tensor();
    const std::vector<std::byte> bytes(tensor.bytes().begin(), tensor.bytes().end());
    return small_constants_.emplace(std::tuple(tensor.dtype(), tensor.shape(), bytes), value)
        .first->second;
  }

  Value add_value(const Fact& fact) {
    return graph.add_input(text("?", graph.value_count()), fact.dtype, fact.shape);
  }

  std::vector<Value> append(Step step, const std::vector<Fact>& results) {
    Scope& scope = scopes.back();
    step.origin = graph.origin();
    step.outputs.clear();
    for (const Fact& result : results) {
      step.outputs.push_back(add_value(result));
      scope.producers[step.outputs.back()] = scope.block.steps.size();
    }
    return scope.block.steps.emplace_back(std::move(step)).outputs;
  }

  Value copy_of(Value value) {
    Step step = target.copy();
    step.inputs = {value};
    return append(std::move(step), {graph.fact(value)})[0];
  }

  void add_output(Value value) {
    value = resolve(value);
    Scope& scope = scopes.back();
    const bool is_own =
        scope.producers.contains(value) && std::ranges::count(scope.block.outputs, value) == 0;
    scope.block.outputs.push_back(is_own ? value : copy_of(value));
  }

  Graph graph;
  const Target& target;
  Precision precision;
  std::deque<Scope> scopes{1};
  std::map<Value, Value> stand_ins;
  std::map<Value, int> uses;
  std::map<Constant, Constant> halves;
  std::vector<std::string> notes;

 private:
  Wires outputs_of(Call& call) const {
    require(depth_ < deepest_translation,
            "what it computes depends on sizes or values that are not known; try --shape");
    Wires outputs = tidy(call);
    if (!outputs.empty()) return outputs;
    const DType dtype = element_dtype(call);
    const bool is_complex = dtype == DType::complex64 || call.result().dtype() == DType::complex64;
    require(!is_complex || call.op().as<ops::ComplexPart>() != nullptr,
            "it has no complex numbers");
    const DType working =
        has_own_dtypes(call.op()) ? dtype : target.working_dtype(call.op(), dtype);
    if (working != dtype) return computed_in(call, working);
    outputs = target.translate(call);
    return outputs.empty() ? spell(call) : outputs;
  }

  void translate(const Node& node) {
    const auto is_fixed = [&](Value value) { return bool(graph.fact(value).constant); };
    if (std::ranges::all_of(node.outputs, is_fixed)) return;
    if (node.origin) graph.set_origin(node.origin);
    const std::size_t open_scopes = scopes.size();
    Call call(*this, node);
    Wires outputs;
    ++depth_;
    try {
      outputs = outputs_of(call);
      require(!outputs.empty(), "there is no operator for its ", node.op.name());
      call.flush(outputs);
    } catch (const Error& error) {
      scopes.resize(open_scopes);
      Step placeholder{.obstacle = text(node, ": ", error.what())};
      for (const Value input : node.inputs) placeholder.inputs.push_back(resolve(input));
      outputs = passes::wires(graph, append(std::move(placeholder), call.result_facts()));
    }
    --depth_;
    for (std::size_t index = 0; index < node.outputs.size(); ++index)
      stand_ins[node.outputs[index]] = outputs[index].value();
  }

  int depth_ = 0;
  std::map<Constant, Value> large_constants_;
  std::map<std::tuple<DType, Axes, std::vector<std::byte>>, Value> small_constants_;
};

Call::Call(Translator& translator, const Node& node)
    : translator_(translator),
      node_(node),
      inputs_(passes::wires(translator.graph, node.inputs)),
      next_node_(translator.graph.nodes().size()),
      next_value_(translator.graph.value_count()) {}

const Target& Call::target() const { return translator_.target; }

Wire Call::result(std::size_t index) const { return {translator_.graph, node_.outputs[index]}; }

std::vector<Fact> Call::result_facts() const {
  std::vector<Fact> facts;
  facts.reserve(node_.outputs.size());
  for (const Value output : node_.outputs) facts.push_back(translator_.graph.fact(output));
  return facts;
}

void Call::flush(const Wires& kept) {
  translator_.translate_from(next_node_, next_value_, kept);
  next_node_ = translator_.graph.nodes().size();
  next_value_ = translator_.graph.value_count();
}

Wires Call::write(Step step, const Wires& inputs, const std::vector<Fact>& results) {
  flush(inputs);
  step.inputs.clear();
  for (const Wire input : inputs) step.inputs.push_back(translator_.resolve(input.value()));
  if (!step.blocks.empty())
    return passes::wires(translator_.graph, translator_.append(std::move(step), results));
  const std::tuple key(step.type, step.attributes, step.inputs);
  for (const Translator::Scope& scope : translator_.scopes) {
    if (const auto found = scope.written.find(key); found != scope.written.end())
      return passes::wires(translator_.graph, found->second);
  }
  const std::vector<Value> outputs = translator_.append(std::move(step), results);
  translator_.scopes.back().written[key] = outputs;
  return passes::wires(translator_.graph, outputs);
}

Block Call::block(const std::vector<Fact>& inputs,
                  const std::function<Wires(const Wires&)>& build) {
  flush({});
  Block& block = translator_.scopes.emplace_back().block;
  for (const Fact& input : inputs) block.inputs.push_back(translator_.add_value(input));
  const Wires outputs = build(passes::wires(translator_.graph, block.inputs));
  flush(outputs);
  for (const Wire output : outputs) translator_.add_output(output.value());
  Block finished = std::move(block);
  translator_.scopes.pop_back();
  return finished;
}

Wire Call::weight(Wire values) {
  const Constant constant = values.fact().constant;
  if (!constant || values.dtype() != DType::float32) return values;
  const bool is_asked = translator_.precision == Precision::fp16;
  const bool is_kept = translator_.precision == Precision::as_saved && constant.fits_float16();
  if (!is_asked && !is_kept) return values;
  Constant& stored = translator_.halves[constant];
  if (!stored) {
    const Tensor tensor = constant.tensor();
    stored = is_within_float16(tensor) ? tensor.cast(DType::float16) : tensor;
  }
  if (stored.dtype() == DType::float32) {
    note("weights that are too large for float16 stay float32");
    return values;
  }
  return write(target().widen(), {values.constant(stored)}, {values.fact()})[0];
}

void Call::note(std::string line) {
  if (std::ranges::count(translator_.notes, line) == 0)
    translator_.notes.push_back(std::move(line));
}

std::pair<Step, Wires> Call::step_behind(Wire x) const {
  const Translator::Scope& scope = translator_.scopes.back();
  const auto found = scope.producers.find(translator_.resolve(x.value()));
  if (found == scope.producers.end()) return {};
  const Step& step = scope.block.steps[found->second];
  if (!step.blocks.empty()) return {};
  return {step, passes::wires(translator_.graph, step.inputs)};
}

Wires Call::stand_ins(Wire x) const {
  Wires chain{x};
  while (translator_.stand_ins.contains(chain.back().value()))
    chain.emplace_back(x.graph(), translator_.stand_ins.at(chain.back().value()));
  return chain;
}

Wire Call::model_input() const {
  const std::vector<Value>& inputs = translator_.scopes[0].block.inputs;
  require(!inputs.empty(), "the model has no input");
  return {translator_.graph, inputs[0]};
}

int Call::uses(Wire x) const {
  const auto found = translator_.uses.find(x.value());
  return found == translator_.uses.end() ? 0 : found->second;
}

Program translate(Graph graph, const Target& target, Precision precision) {
  const std::vector<Port> inputs = graph.inputs();
  const std::vector<Port> outputs = graph.outputs();
  Translator translator(std::move(graph), target, precision);
  Block& main = translator.scopes[0].block;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  Wires results;
  for (const auto& [name, value] : inputs) {
    input_names.push_back(name);
    main.inputs.push_back(value);
  }
  for (const auto& [name, value] : outputs) {
    output_names.push_back(name);
    results.emplace_back(translator.graph, value);
  }
  translator.translate_from(0, 0, results);
  for (const auto& [name, value] : outputs) {
    const auto namesake = std::ranges::find(inputs, name, &Port::name);
    if (namesake != inputs.end()) {
      main.outputs.push_back(namesake->value);
    } else {
      translator.add_output(value);
    }
  }

  std::string lines;
  for (const std::string& obstacle : drop_dead_steps(main)) lines += "\n  " + obstacle;
  require(lines.empty(), target.name(), " cannot express:", lines);
  const std::vector<Value> written = main.outputs;
  Program program = name_values(std::move(main), translator.graph, input_names, output_names);
  // The source's nodes may know more about a shape than the steps that they became.
  for (std::size_t index = 0; index < outputs.size(); ++index)
    program.variables[written[index]].shape = translator.graph.shape(outputs[index].value);
  program.notes = std::move(translator.notes);
  return program;
}

}  // namespace netlift::writing
