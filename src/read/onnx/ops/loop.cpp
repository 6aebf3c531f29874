#include "read/onnx/ops/loop.h"

#include "graph/rewrite.h"
#include "ops/control_flow.h"
#include "ops/lists.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// The While carries the round's number, the condition, the loop's own values and the collected
// sequences, in that order. Then come the limit and the fixed values.
constexpr int first_carried = 2;

Wire add_input(Graph& graph, DType dtype, const Shape& shape) {
  return {graph,
          graph.add_input(text("operand", graph.inputs().size()), dtype, shape.without_symbols())};
}

Wire scalar_in(Graph& graph, DType dtype, std::int64_t value) {
  return {graph, graph.add_constant(Tensor::of<std::int64_t>({}, {value}).cast(dtype))};
}

// The body before it is known how many sequences it collects, and so what its operands are.
struct Draft {
  Graph graph;
  std::vector<Fact> collected;
};

void draft_body(const Loop& loop, const std::vector<Shape>& shapes, Draft& draft) {
  Graph& graph = draft.graph;
  Loop::Round round{add_input(graph, DType::int64, {})};
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    const Operand& first = loop.carried[index];
    round.carried.push_back(first.as(add_input(graph, first.dtype(), shapes[index])));
    round.carried.back().item.shape = Shape::unranked();
  }
  for (const Operand& outer : loop.fixed) round.fixed.push_back(pass_in(graph, outer));
  const Loop::Outcome outcome = loop.body(round);
  require(outcome.carried.size() == shapes.size(), "the body has too few outputs");

  const auto give = [&](Wire output) {
    require(bool(output), "a loop cannot carry an empty optional");
    graph.add_output(text("result", graph.outputs().size()), output.value());
  };
  give(outcome.goes_on ? as_scalar(outcome.goes_on) : scalar_in(graph, DType::boolean, 1));
  for (const Operand& next : outcome.carried) give(next);
  for (const Wire item : outcome.collected) {
    give(item);
    draft.collected.push_back({item.dtype(), item.shape().without_symbols()});
  }
}

// Loosens the shapes that the body changes. Returns false if it changes none.
bool loosen(std::vector<Shape>& shapes, const Graph& body) {
  bool is_looser = false;
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    const Shape common = common_shape(shapes[index], body.shape(body.outputs()[index + 1].value));
    is_looser = is_looser || to_string(common) != to_string(shapes[index]);
    shapes[index] = common;
  }
  return is_looser;
}

std::vector<Wire> add_inputs(Graph& graph, const std::vector<Wire>& operands,
                             const std::vector<Shape>& shapes) {
  std::vector<Wire> inputs;
  for (const Wire operand : operands) {
    const std::size_t place = inputs.size();
    const bool is_carried = place >= first_carried && place - first_carried < shapes.size();
    inputs.push_back(add_input(graph, operand.dtype(),
                               is_carried ? shapes[place - first_carried] : operand.shape()));
  }
  return inputs;
}

Subgraph finish_body(const Draft& draft, const std::vector<Wire>& operands,
                     const std::vector<Shape>& shapes,
                     const std::shared_ptr<const Origin>& origin) {
  const auto graph = std::make_shared<Graph>();
  graph->set_origin(origin);
  const std::vector<Wire> inputs = add_inputs(*graph, operands, shapes);
  const std::size_t first_list = first_carried + shapes.size();
  const std::size_t limit = first_list + draft.collected.size();
  std::vector<Value> given{inputs[0].value()};
  for (std::size_t place = first_carried; place < inputs.size(); ++place) {
    if (place < first_list || place > limit) given.push_back(inputs[place].value());
  }
  graph->add_output("round", (inputs[0] + 1).value());
  for (const Value result : splice(*graph, draft.graph, given)) {
    const std::size_t place = graph->outputs().size();
    Wire next(*graph, result);
    if (place >= first_list)
      next = emit(ops::ListSet{.grows = true}, {inputs[place], inputs[0], next});
    graph->add_output(text("result", place), next.value());
  }
  return graph;
}

}  // namespace

Operand pass_in(Graph& subgraph, const Operand& outer) {
  if (!outer) return {};
  const Wire input = add_input(subgraph, outer.dtype(), outer.shape());
  return outer.as(outer.fact().constant ? input.constant(outer.fact().constant) : input);
}

Operands Loop::add_to(Graph& graph) const {
  std::vector<Shape> shapes;
  for (const Operand& first : carried) {
    require(bool(first), "a loop cannot carry an empty optional");
    shapes.push_back(first.shape().without_symbols());
  }
  Draft draft;
  do {
    draft = {};
    draft.graph.set_origin(graph.origin());
    draft_body(*this, shapes, draft);
  } while (loosen(shapes, draft.graph));

  std::vector<Wire> operands{scalar_in(graph, DType::int64, 0),
                             starts ? as_scalar(starts) : scalar_in(graph, DType::boolean, 1)};
  operands.insert(operands.end(), carried.begin(), carried.end());
  operands.insert(operands.end(), draft.collected.size(), empty_list(graph));
  const std::size_t limit = operands.size();
  operands.push_back(most_rounds ? as_scalar(most_rounds)
                                 : scalar_in(graph, DType::int64, INT64_MAX));
  std::ranges::copy_if(fixed, std::back_inserter(operands), [](Wire x) { return bool(x); });

  const auto condition = std::make_shared<Graph>();
  const std::vector<Wire> inputs = add_inputs(*condition, operands, shapes);
  condition->add_output("goes on",
                        both(inputs[1], compare(Relation::less, inputs[0], inputs[limit])).value());
  const std::vector<Wire> last = emit_all(
      ops::While{condition, finish_body(draft, operands, shapes, graph.origin())}, operands);

  Operands results;
  auto next = last.begin() + first_carried;
  for (const Operand& first : carried)
    results.emplace_back(*next++, Fact{first.item.dtype, Shape::unranked()});
  for (const Fact& item : draft.collected) results.emplace_back(*next++, item);
  return results;
}

Wire empty_list(Graph& graph) {
  return emit(ops::ListCreate{}, {scalar_in(graph, DType::int64, 0)});
}

Wire stacked(const Operand& list, std::int64_t axis) {
  return emit(ops::ListJoin{list.item.dtype, list.item.shape, true, axis}, {list});
}

}  // namespace netlift::onnx
