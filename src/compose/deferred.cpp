#include "compose/deferred.h"

#include "eval/evaluate.h"
#include "ops/rules.h"

namespace netlift::ops {

Graph Deferred::graph_for(Facts in, std::shared_ptr<const Origin> origin) const {
  Graph graph;
  graph.set_origin(std::move(origin));
  std::vector<Wire> operands(in.size());
  for (int index = 0; index < in.size(); ++index) {
    if (!in.has(index)) continue;
    const Fact& fact = in[index];
    const Value input =
        graph.add_input(text("operand", index), fact.dtype, fact.shape.without_symbols());
    operands[index] = {graph, fact.constant ? graph.add_constant(fact.constant) : input};
  }
  const std::vector<Wire> results = build(graph, operands);
  require(results.size() == outputs.size(), "expected ", outputs.size(), " results but there are ",
          results.size());
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const Wire result = results[index];
    require(
        result.dtype() == outputs[index].dtype && may_equal(result.shape(), outputs[index].shape),
        "expected a result of ", outputs[index].dtype, " ", outputs[index].shape, " but it is ",
        result.dtype(), " ", result.shape());
    graph.add_output(text("result", index), result.value());
  }
  return graph;
}

std::vector<DType> Deferred::dtypes(Facts /*in*/) const {
  std::vector<DType> result;
  result.reserve(outputs.size());
  for (const Fact& output : outputs) result.push_back(output.dtype);
  return result;
}

std::vector<Shape> Deferred::shapes(Facts /*in*/) const {
  std::vector<Shape> result;
  result.reserve(outputs.size());
  for (const Fact& output : outputs) result.push_back(output.shape.without_symbols());
  return result;
}

void Deferred::run(Inputs in, Outputs out) const {
  std::vector<Fact> facts(in.size());
  std::vector<const Fact*> operands(in.size());
  std::vector<Tensor> present;
  for (std::size_t index = 0; index < in.size(); ++index) {
    if (!in[index]) continue;
    operands[index] = &(facts[index] = Fact::of(in[index]));
    present.push_back(in[index]);
  }
  const std::vector<Tensor> results = evaluate(graph_for(Facts(operands)), present);
  for (std::size_t index = 0; index < out.size(); ++index) set_output(results[index], out[index]);
}

}  // namespace netlift::ops

namespace netlift {

Wire once_known(bool is_known, const std::vector<Wire>& operands, const Fact& outline,
                const std::function<Wire(const std::vector<Wire>&)>& build) {
  if (is_known) return build(operands);
  const auto later = [build](Graph&, const std::vector<Wire>& known) {
    return std::vector{build(known)};
  };
  return emit(ops::Deferred{later, {outline}}, operands);
}

Wire once_ranked(Wire x, const std::function<Wire(Wire)>& build) {
  if (x.shape().is_ranked()) return build(x);
  const auto later = [build](Graph&, const std::vector<Wire>& known) {
    return std::vector{build(known[0])};
  };
  return emit(ops::Deferred{later, {{x.dtype(), Shape::unranked()}}, true}, {x});
}

}  // namespace netlift
