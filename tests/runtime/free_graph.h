#pragma once

#include <functional>
#include <vector>

#include "eval/evaluate.h"
#include "ops/control_flow.h"
#include "passes/simplify.h"
#include "trial.h"

// For tests of graphs that have free sizes, branches or loops.
namespace netlift::test {

using Wires = std::vector<Wire>;
using GraphMaker = std::function<Wires(const Wires&)>;

inline const Dim any_size = Dim::unknown();

inline Wire free_input(Graph& graph, const Shape& shape, DType dtype = DType::float32) {
  return {graph, graph.add_input(text("input", graph.inputs().size()), dtype, shape)};
}

inline Wire index_in(Wire like, std::int64_t value) { return like.constant(integers({}, {value})); }

/// A subgraph that takes values like these.
inline Subgraph subgraph_for(const Wires& operands, const GraphMaker& make) {
  const auto graph = std::make_shared<Graph>();
  Wires inputs;
  for (const Wire x : operands) {
    inputs.push_back(free_input(*graph, x.shape().without_symbols(), x.dtype()));
  }
  for (const Wire result : make(inputs)) graph->add_output("result", result.value());
  return graph;
}

inline Wires branch(Wire condition, Wires operands, const GraphMaker& then_branch,
                    const GraphMaker& else_branch) {
  const ops::If op{subgraph_for(operands, then_branch), subgraph_for(operands, else_branch)};
  operands.insert(operands.begin(), condition);
  return emit_all(op, operands);
}

/// Runs `body(round, operands)` `count` times. It gives the next values of the leading operands.
inline Wires repeat(Wire count, Wires operands,
                    const std::function<Wires(Wire, const Wires&)>& body) {
  operands.insert(operands.begin(), index_in(count, 0));
  operands.push_back(count);
  const auto goes_on = [](const Wires& in) {
    return Wires{compare(ops::Compare::Relation::less, in[0], in.back())};
  };
  const auto round = [&](const Wires& in) {
    Wires next = body(in[0], {in.begin() + 1, in.end() - 1});
    next.insert(next.begin(), in[0] + 1);
    return next;
  };
  const Wires last = emit_all(
      ops::While{subgraph_for(operands, goes_on), subgraph_for(operands, round)}, operands);
  return {last.begin() + 1, last.end()};
}

/// An engine for the graph as a session would make it.
inline runtime::Engine simplified_engine(const Graph& graph, int threads = 1) {
  return engine_for(std::make_shared<const runtime::Program>(simplify(graph), Precision::as_saved),
                    threads);
}

/// Succeeds if the engine gives what the interpreter does.
inline ::testing::AssertionResult runs_like(const Graph& graph, runtime::Engine& engine,
                                            const std::vector<Tensor>& inputs) {
  const std::vector<Tensor> expected = evaluate(graph, inputs);
  const std::span<const Tensor> outputs = engine.run(inputs);
  for (std::size_t index = 0; index < expected.size(); ++index) {
    auto result = agrees(outputs[index], expected[index], 1e-4);
    if (!result) return result << " in output " << index;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace netlift::test
