#include "write/common/node_writer.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/fail.h"
#include "base/option.h"
#include "compose/complex.h"
#include "graph/ports.h"
#include "ops/random.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// Decompositions nest only a few levels. This depth is reached only by one that keeps producing a
// node like its own, as happens when a size that it needs is unknown.
constexpr int deepest_translation = 200;
// Constants up to this size are compared by value during translation, so that equal ops can be
// merged. Larger ones are compared once, when the program is named.
constexpr std::int64_t most_elements_compared = 64;

bool is_within_float16(const Tensor& tensor) {
  return std::ranges::all_of(tensor.values<float>(),
                             [](float value) { return std::abs(value) <= 65504; });
}

}  // namespace

// The state of one translation. The values of all blocks live in one graph, which grows as nodes
// are translated: an output of a TargetOp is added to it as a graph input.
class Translator {
 public:
  Translator(Graph source, const TargetDialect& to, Precision storage)
      : graph(std::move(source)), target(to), precision(storage) {}

  // A block that is being written.
  struct Scope {
    Block block;
    // The outputs of each op, by its type, attributes and inputs, so that none is written twice.
    std::map<std::tuple<std::string, Attributes, std::vector<Value>>, std::vector<Value>> written;
    // For each value, the index of the op that computes it.
    std::map<Value, std::size_t> producers;
  };

  // Translates the nodes from `first_node` on, after counting the uses of the values from
  // `first_value` on. Each of `kept` counts as one more use.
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

  // The input, constant or op output that a value has been translated to. Equal constants resolve
  // to one value.
  Value resolve(Value value) {
    while (value && !graph.fact(value).constant && replacements.contains(value))
      value = replacements[value];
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

  std::vector<Value> append(TargetOp op, const std::vector<Fact>& results) {
    Scope& scope = scopes.back();
    op.origin = graph.origin();
    op.outputs.clear();
    for (const Fact& result : results) {
      op.outputs.push_back(add_value(result));
      scope.producers[op.outputs.back()] = scope.block.ops.size();
    }
    return scope.block.ops.emplace_back(std::move(op)).outputs;
  }

  Value copy_of(Value value) {
    TargetOp op = target.identity();
    op.inputs = {value};
    return append(std::move(op), {graph.fact(value)})[0];
  }

  // An output that the block does not compute itself, or lists already, goes through an identity
  // op, because the formats need a variable of its own for each output.
  void add_output(Value value) {
    value = resolve(value);
    Scope& scope = scopes.back();
    const bool is_own =
        scope.producers.contains(value) && std::ranges::count(scope.block.outputs, value) == 0;
    scope.block.outputs.push_back(is_own ? value : copy_of(value));
  }

  Graph graph;
  const TargetDialect& target;
  Precision precision;
  std::deque<Scope> scopes{1};
  // For each output of a translated node, the value that its translation returned.
  std::map<Value, Value> replacements;
  std::map<Value, int> uses;
  std::map<Constant, Constant> float16_weights;
  std::vector<std::string> notes;

 private:
  Wires outputs_of(NodeWriter& writer) const {
    if (depth_ >= deepest_translation)
      fail("what it computes depends on sizes or values that are not known; try ",
           option("shapes"));
    require(
        writer.op().as<ops::Random>() == nullptr,
        "it draws random numbers, so a converted model could not be checked; leave it out with ",
        option("outputs"), " or ", option("replacements"));
    Wires outputs = merge_with_previous_move(writer);
    if (!outputs.empty()) return outputs;
    const DType dtype = element_dtype(writer);
    const bool is_complex =
        dtype == DType::complex64 || writer.result().dtype() == DType::complex64;
    require(!is_complex || writer.op().as<ops::ComplexPart>() != nullptr,
            "it has no complex numbers");
    const DType working =
        must_keep_dtype(writer.op()) ? dtype : target.compute_dtype(writer.op(), dtype);
    if (working != dtype) return computed_in(writer, working);
    outputs = target.translate(writer);
    return outputs.empty() ? decompose(writer) : outputs;
  }

  void translate(const Node& node) {
    const auto is_fixed = [&](Value value) { return bool(graph.fact(value).constant); };
    if (std::ranges::all_of(node.outputs, is_fixed)) return;
    if (node.origin) graph.set_origin(node.origin);
    const std::size_t open_scopes = scopes.size();
    NodeWriter writer(*this, node);
    Wires outputs;
    ++depth_;
    try {
      outputs = outputs_of(writer);
      require(!outputs.empty(), "there is no operator for its ", node.op.name());
      writer.translate_new_nodes(outputs);
    } catch (const Error& error) {
      scopes.resize(open_scopes);
      // The failure is only recorded, since the node may turn out to be unused.
      TargetOp placeholder{.error = Error(text(node, ": ", error), error.kind())};
      for (const Value input : node.inputs) placeholder.inputs.push_back(resolve(input));
      outputs = passes::wires(graph, append(std::move(placeholder), writer.result_facts()));
    }
    --depth_;
    for (std::size_t index = 0; index < node.outputs.size(); ++index)
      replacements[node.outputs[index]] = outputs[index].value();
  }

  int depth_ = 0;
  std::map<Constant, Value> large_constants_;
  std::map<std::tuple<DType, Axes, std::vector<std::byte>>, Value> small_constants_;
};

std::vector<Value> values_of(const Wires& wires) {
  std::vector<Value> values(wires.size());
  std::ranges::transform(wires, values.begin(), &Wire::value);
  return values;
}

NodeWriter::NodeWriter(Translator& translator, const Node& node)
    : translator_(translator),
      node_(node),
      inputs_(passes::wires(translator.graph, node.inputs)),
      next_node_(translator.graph.nodes().size()),
      next_value_(translator.graph.value_count()) {}

const TargetDialect& NodeWriter::target() const { return translator_.target; }

Wire NodeWriter::result(std::size_t index) const {
  return {translator_.graph, node_.outputs[index]};
}

std::vector<Fact> NodeWriter::result_facts() const {
  std::vector<Fact> facts;
  facts.reserve(node_.outputs.size());
  for (const Value output : node_.outputs) facts.push_back(translator_.graph.fact(output));
  return facts;
}

void NodeWriter::translate_new_nodes(const Wires& kept) {
  translator_.translate_from(next_node_, next_value_, kept);
  next_node_ = translator_.graph.nodes().size();
  next_value_ = translator_.graph.value_count();
}

Wires NodeWriter::write_op(TargetOp op, const Wires& inputs, const std::vector<Fact>& results) {
  translate_new_nodes(inputs);
  op.inputs.clear();
  for (const Wire input : inputs) op.inputs.push_back(translator_.resolve(input.value()));
  if (!op.blocks.empty())
    return passes::wires(translator_.graph, translator_.append(std::move(op), results));
  const std::tuple key(op.type, op.attributes, op.inputs);
  for (const Translator::Scope& scope : translator_.scopes) {
    if (const auto found = scope.written.find(key); found != scope.written.end())
      return passes::wires(translator_.graph, found->second);
  }
  const std::vector<Value> outputs = translator_.append(std::move(op), results);
  translator_.scopes.back().written[key] = outputs;
  return passes::wires(translator_.graph, outputs);
}

Block NodeWriter::block(const std::vector<Fact>& inputs,
                        const std::function<Wires(const Wires&)>& build) {
  translate_new_nodes({});
  Block& block = translator_.scopes.emplace_back().block;
  for (const Fact& input : inputs) block.inputs.push_back(translator_.add_value(input));
  const Wires outputs = build(passes::wires(translator_.graph, block.inputs));
  translate_new_nodes(outputs);
  for (const Wire output : outputs) translator_.add_output(output.value());
  Block finished = std::move(block);
  translator_.scopes.pop_back();
  return finished;
}

Wire NodeWriter::weight(Wire values) {
  const Constant constant = values.fact().constant;
  if (!constant || values.dtype() != DType::float32) return values;
  const bool is_asked = translator_.precision == Precision::fp16;
  const bool is_kept = translator_.precision == Precision::as_saved && constant.fits_float16();
  if (!is_asked && !is_kept) return values;
  Constant& stored = translator_.float16_weights[constant];
  if (!stored) {
    const Tensor tensor = constant.tensor();
    stored = is_within_float16(tensor) ? tensor.cast(DType::float16) : tensor;
  }
  if (stored.dtype() == DType::float32) {
    note("weights that are too large for float16 stay float32");
    return values;
  }
  return write_op(target().cast_from_float16(), {values.constant(stored)}, {values.fact()})[0];
}

void NodeWriter::note(std::string line) {
  if (std::ranges::count(translator_.notes, line) == 0)
    translator_.notes.push_back(std::move(line));
}

std::pair<TargetOp, Wires> NodeWriter::producer(Wire x) const {
  const Translator::Scope& scope = translator_.scopes.back();
  const auto found = scope.producers.find(translator_.resolve(x.value()));
  if (found == scope.producers.end()) return {};
  const TargetOp& op = scope.block.ops[found->second];
  if (!op.blocks.empty()) return {};
  return {op, passes::wires(translator_.graph, op.inputs)};
}

Wires NodeWriter::replacements(Wire x) const {
  Wires chain{x};
  while (translator_.replacements.contains(chain.back().value()))
    chain.emplace_back(x.graph(), translator_.replacements.at(chain.back().value()));
  return chain;
}

Wire NodeWriter::model_input() const {
  const std::vector<Value>& inputs = translator_.scopes[0].block.inputs;
  require(!inputs.empty(), "the model has no input");
  return {translator_.graph, inputs[0]};
}

int NodeWriter::uses(Wire x) const {
  const auto found = translator_.uses.find(x.value());
  return found == translator_.uses.end() ? 0 : found->second;
}

TargetProgram translate_graph(Graph graph, const TargetDialect& target, Precision precision) {
  const std::vector<Port> inputs = graph.inputs();
  const std::vector<Port> outputs = graph.outputs();
  Translator translator(std::move(graph), target, precision);
  Block& main = translator.scopes[0].block;
  Wires results;
  for (const Port& input : inputs) main.inputs.push_back(input.value);
  for (const Port& output : outputs) results.emplace_back(translator.graph, output.value);
  translator.translate_from(0, 0, results);
  const std::map<std::string, Value> inputs_by_name = by_name(inputs);
  for (const auto& [name, value] : outputs) {
    const auto same_name = inputs_by_name.find(name);
    if (same_name != inputs_by_name.end()) {
      main.outputs.push_back(same_name->second);
    } else {
      translator.add_output(value);
    }
  }

  const std::vector<Error> errors = drop_dead_ops(main);
  std::string lines;
  for (const Error& error : errors) lines += text("\n  ", error);
  if (!errors.empty()) fail(errors[0].kind(), target.name(), " cannot express:", lines);
  const std::vector<Value> written = main.outputs;
  TargetProgram program = name_values(std::move(main), translator.graph, inputs, outputs);
  // The source graph may know an output's shape better than the ops that were written for it.
  for (std::size_t index = 0; index < outputs.size(); ++index)
    program.variables[written[index]].shape = translator.graph.shape(outputs[index].value);
  program.notes = std::move(translator.notes);
  return program;
}

}  // namespace netlift::write
