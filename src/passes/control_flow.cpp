#include "passes/control_flow.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "compose/deferred.h"
#include "netlift/error.h"
#include "ops/control_flow.h"
#include "passes/simplify.h"

namespace netlift::passes {
namespace {

// Past this many values in the graph, planning a loop would cost more than interpreting it.
constexpr std::size_t most_values_unrolled = 300'000;
// A loop's rounds cost about a microsecond each to start. Unrolling saves that, for memory and time
// at loading that grow with the copies.
constexpr std::size_t most_values_in_short_loop = 8'000;

// How a subgraph's operands are rearranged. Each list holds their old places.
struct Layout {
  std::vector<std::size_t> carried;
  std::vector<std::size_t> passed;  // The carried ones, then the others that are not constant.
};

// `source` simplified, with `operands` laid out anew and the outputs at these places.
Subgraph rebuilt(const Graph& source, const Graph& outer, std::span<const Value> operands,
                 const Layout& layout, const std::vector<std::size_t>& outputs) {
  Graph graph;
  std::vector<Value> inputs(operands.size());
  for (const std::size_t place : layout.passed) {
    const auto& [name, value] = source.inputs()[place];
    inputs[place] = graph.add_input(name, source.dtype(value), source.shape(value));
  }
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    if (!inputs[place]) inputs[place] = graph.add_constant(outer.fact(operands[place]).constant);
  }
  const std::vector<Value> results = splice(graph, source, inputs);
  for (const std::size_t place : outputs)
    graph.add_output(source.outputs()[place].name, results[place]);
  return std::make_shared<const Graph>(simplify(graph));
}

Layout layout_of(const Graph& outer, std::span<const Value> operands,
                 std::vector<std::size_t> carried) {
  Layout layout{carried, std::move(carried)};
  for (std::size_t place = 0; place < operands.size(); ++place) {
    const bool is_carried = std::ranges::binary_search(layout.carried, place);
    if (!is_carried && !outer.fact(operands[place]).constant) layout.passed.push_back(place);
  }
  return layout;
}

std::vector<std::size_t> all_outputs(const Graph& graph) {
  std::vector<std::size_t> places;
  while (places.size() < graph.outputs().size()) places.push_back(places.size());
  return places;
}

std::vector<Value> simplify_if(const RewriteSite& site, const ops::If& op) {
  const std::span<const Value> operands = std::span(site.inputs).subspan(1);
  const Layout layout = layout_of(site.graph, operands, {});
  const auto branch = [&](const Graph& source) {
    return rebuilt(source, site.graph, operands, layout, all_outputs(source));
  };
  std::vector<Value> inputs{site.inputs[0]};
  for (const std::size_t place : layout.passed) inputs.push_back(operands[place]);
  return site.graph.add_node(ops::If{branch(*op.then_branch), branch(*op.else_branch)}, inputs);
}

std::vector<Value> simplify_while(const RewriteSite& site, const ops::While& op) {
  std::vector<std::size_t> carried = all_outputs(*op.body);
  std::erase_if(carried, [&](std::size_t place) {
    return op.body->outputs()[place].value == op.body->inputs()[place].value;
  });
  // With no results the loop would be dropped, although it may be endless.
  if (carried.empty()) carried = all_outputs(*op.body);
  const Layout layout = layout_of(site.graph, site.inputs, carried);
  std::vector<Value> inputs;
  for (const std::size_t place : layout.passed) inputs.push_back(site.inputs[place]);
  const std::vector<Value>& results =
      site.graph.add_node(ops::While{rebuilt(*op.condition, site.graph, site.inputs, layout, {0}),
                                     rebuilt(*op.body, site.graph, site.inputs, layout, carried)},
                          inputs);
  std::vector<Value> outputs(site.inputs.begin(), site.inputs.begin() + std::ssize(site.outputs));
  for (std::size_t index = 0; index < carried.size(); ++index)
    outputs[carried[index]] = results[index];
  return outputs;
}

std::vector<Value> unrolled(const RewriteSite& site, const ops::While& op, const Rule& rule,
                            std::size_t most_values) {
  std::vector<Value> operands = site.inputs;
  for (std::size_t round = 0; round + site.graph.value_count() < most_values; ++round) {
    const std::optional<double> goes_on =
        site.graph.fact(splice(site.graph, *op.condition, operands, rule)[0]).scalar();
    if (!goes_on) break;
    if (*goes_on == 0) return {operands.begin(), operands.begin() + std::ssize(site.outputs)};
    // The interpreter refuses such a loop, if a run reaches it.
    if (std::cmp_equal(round, Budget::maximum(&Limits::rounds))) break;
    std::ranges::copy(splice(site.graph, *op.body, operands, rule), operands.begin());
    // The body was simplified for the shapes that it declares.
    for (std::size_t place = 0; place < site.outputs.size(); ++place) {
      if (!may_equal(site.graph.shape(operands[place]),
                     op.body->shape(op.body->inputs()[place].value)))
        return {};
    }
  }
  return {};
}

// The branch for operands of these ranks, where it was read without knowing them.
Graph with_known_ranks(const Graph& branch, const Graph& outer, std::span<const Value> operands) {
  std::vector<Shape> shapes;
  for (const Port& input : branch.inputs()) {
    const Shape& declared = branch.shape(input.value);
    shapes.push_back(declared.is_ranked() ? declared
                                          : outer.shape(operands[shapes.size()]).without_symbols());
  }
  try {
    return rewrite(branch, nullptr, shapes);
  } catch (const Error&) {
    // The branch may be there for other ranks. A run that does take it reports the fault.
    return branch;
  }
}

}  // namespace

std::vector<Value> simplify_subgraphs(const RewriteSite& site, const Rule& /*rule*/) {
  if (const auto* op = site.op.as<ops::If>()) return simplify_if(site, *op);
  if (const auto* op = site.op.as<ops::While>()) return simplify_while(site, *op);
  return {};
}

std::vector<Value> take_branch(const RewriteSite& site, const Rule& rule) {
  const auto* op = site.op.as<ops::If>();
  const std::optional<double> condition =
      op != nullptr ? site.graph.fact(site.inputs[0]).scalar() : std::nullopt;
  if (!condition) return {};
  return splice(site.graph, *condition != 0 ? *op->then_branch : *op->else_branch,
                std::span(site.inputs).subspan(1), rule);
}

std::vector<Value> unroll_loop(const RewriteSite& site, const Rule& rule) {
  const auto* op = site.op.as<ops::While>();
  return op != nullptr ? unrolled(site, *op, rule, most_values_unrolled) : std::vector<Value>{};
}

std::vector<Value> unroll_short_loop(const RewriteSite& site, const Rule& rule) {
  const auto* op = site.op.as<ops::While>();
  if (op == nullptr) return {};
  const std::size_t most_values = site.graph.value_count() + most_values_in_short_loop;
  try {
    return unrolled(site, *op, rule, std::min(most_values, most_values_unrolled));
  } catch (const Error&) {
    // The loop may lie in a branch that no run takes. A run that does reach it reports the fault.
    return {};
  }
}

std::vector<Value> prepare_subgraphs(const RewriteSite& site, const Rule& /*rule*/) {
  const auto prepared = [](const Graph& graph) {
    return std::make_shared<const Graph>(prepare_to_run(graph));
  };
  if (const auto* op = site.op.as<ops::If>()) {
    const auto branch = [&](const Graph& source) {
      return prepared(with_known_ranks(source, site.graph, std::span(site.inputs).subspan(1)));
    };
    return site.graph.add_node(ops::If{branch(*op->then_branch), branch(*op->else_branch)},
                               site.inputs);
  }
  if (const auto* op = site.op.as<ops::While>()) {
    return site.graph.add_node(ops::While{prepared(*op->condition), prepared(*op->body)},
                               site.inputs);
  }
  return {};
}

std::vector<Value> resolve_deferred(const RewriteSite& site, const Rule& rule) {
  const auto* op = site.op.as<ops::Deferred>();
  if (op == nullptr) return {};
  std::vector<const Fact*> facts;
  std::vector<Value> present;
  for (const Value input : site.inputs) {
    facts.push_back(input ? &site.graph.fact(input) : nullptr);
    if (input) present.push_back(input);
  }
  Graph nodes;
  try {
    nodes = op->graph_for(Facts(facts), site.graph.origin());
  } catch (const Error&) {
    // The run knows more, and reports the fault if there still is one.
    return {};
  }
  return splice(site.graph, nodes, present, rule);
}

std::vector<Value> resolve_settled_deferred(const RewriteSite& site, const Rule& rule) {
  const auto* op = site.op.as<ops::Deferred>();
  const auto is_settled = [&](Value input) {
    if (!input) return true;
    const Shape& shape = site.graph.shape(input);
    return op->needs_only_ranks ? shape.is_ranked() : shape.is_fixed();
  };
  if (op == nullptr || !std::ranges::all_of(site.inputs, is_settled)) return {};
  return resolve_deferred(site, rule);
}

}  // namespace netlift::passes
