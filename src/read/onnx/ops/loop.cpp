#include "read/onnx/ops/loop.h"

#include "graph/rewrite.h"
#include "ops/control_flow.h"
#include "ops/lists.h"
#include "read/common/common_shape.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// The While's operands are the iteration number, the condition, the loop-carried values and one
// list for each scan output, all of which it carries. After them come the iteration limit and the
// invariants.
constexpr int first_carried = 2;

Wire add_input(Graph& graph, DType dtype, const Shape& shape) {
  return {graph,
          graph.add_input(text("operand", graph.inputs().size()), dtype, shape.without_symbols())};
}

Wire scalar_in(Graph& graph, DType dtype, std::int64_t value) {
  return {graph, graph.add_constant(Tensor::of<std::int64_t>({}, {value}).cast(dtype))};
}

// The While's operands depend on how many scan outputs the body has, which is known only once the
// body is built. So it is first built into this graph, and then copied into the real one.
struct TrialBody {
  Graph graph;
  std::vector<Fact> scan_outputs;
};

void build_trial_body(const Loop& loop, const std::vector<Shape>& shapes, TrialBody& trial) {
  Graph& graph = trial.graph;
  Loop::Iteration iteration{add_input(graph, DType::int64, {})};
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    const Operand& first = loop.carried[index];
    iteration.carried.push_back(first.as(add_input(graph, first.dtype(), shapes[index])));
    iteration.carried.back().item_type.shape = Shape::unranked();
  }
  for (const Operand& outer : loop.invariants)
    iteration.invariants.push_back(capture_in(graph, outer));
  const Loop::BodyResult body_result = loop.body(iteration);
  require(body_result.carried.size() == shapes.size(), "the body has too few outputs");

  const auto add_output = [&](Wire output) {
    require(bool(output), "a loop cannot carry an empty optional");
    graph.add_output(text("result", graph.outputs().size()), output.value());
  };
  add_output(body_result.keep_going ? as_scalar(body_result.keep_going)
                                    : scalar_in(graph, DType::boolean, 1));
  for (const Operand& next : body_result.carried) add_output(next);
  for (const Wire item : body_result.scan_outputs) {
    add_output(item);
    trial.scan_outputs.push_back({item.dtype(), item.shape().without_symbols()});
  }
}

// Makes free each size of a carried value that the body changes. Returns false if there is none, so
// that the body is valid for every iteration.
bool relax_shapes(std::vector<Shape>& shapes, const Graph& body) {
  bool has_changed = false;
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    const Shape common = common_shape(shapes[index], body.shape(body.outputs()[index + 1].value));
    has_changed = has_changed || to_string(common) != to_string(shapes[index]);
    shapes[index] = common;
  }
  return has_changed;
}

std::vector<Wire> add_inputs(Graph& graph, const std::vector<Wire>& operands,
                             const std::vector<Shape>& shapes) {
  std::vector<Wire> inputs;
  for (const Wire operand : operands) {
    const std::size_t position = inputs.size();
    const bool is_carried = position >= first_carried && position - first_carried < shapes.size();
    inputs.push_back(add_input(graph, operand.dtype(),
                               is_carried ? shapes[position - first_carried] : operand.shape()));
  }
  return inputs;
}

// The While's real body: it advances the counter, runs the trial body and appends each scan output
// to its list.
Subgraph finish_body(const TrialBody& trial, const std::vector<Wire>& operands,
                     const std::vector<Shape>& shapes,
                     const std::shared_ptr<const Origin>& origin) {
  const auto graph = std::make_shared<Graph>();
  graph->set_origin(origin);
  const std::vector<Wire> inputs = add_inputs(*graph, operands, shapes);
  const std::size_t first_list = first_carried + shapes.size();
  const std::size_t limit = first_list + trial.scan_outputs.size();
  std::vector<Value> given{inputs[0].value()};
  for (std::size_t position = first_carried; position < inputs.size(); ++position) {
    if (position < first_list || position > limit) given.push_back(inputs[position].value());
  }
  graph->add_output("round", (inputs[0] + 1).value());
  for (const Value result : splice(*graph, trial.graph, given)) {
    const std::size_t position = graph->outputs().size();
    Wire next(*graph, result);
    if (position >= first_list)
      next = emit(ops::ListSet{.grows = true}, {inputs[position], inputs[0], next});
    graph->add_output(text("result", position), next.value());
  }
  return graph;
}

}  // namespace

Operand capture_in(Graph& subgraph, const Operand& outer) {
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
  TrialBody trial;
  do {
    trial = {};
    trial.graph.set_origin(graph.origin());
    build_trial_body(*this, shapes, trial);
  } while (relax_shapes(shapes, trial.graph));

  std::vector<Wire> operands{
      scalar_in(graph, DType::int64, 0),
      initial_condition ? as_scalar(initial_condition) : scalar_in(graph, DType::boolean, 1)};
  operands.insert(operands.end(), carried.begin(), carried.end());
  const Wire empty_list = emit(ops::ListCreate{}, {scalar_in(graph, DType::int64, 0)});
  operands.insert(operands.end(), trial.scan_outputs.size(), empty_list);
  const std::size_t limit = operands.size();
  operands.push_back(max_iterations ? as_scalar(max_iterations)
                                    : scalar_in(graph, DType::int64, INT64_MAX));
  std::ranges::copy_if(invariants, std::back_inserter(operands), [](Wire x) { return bool(x); });

  const auto condition = std::make_shared<Graph>();
  const std::vector<Wire> inputs = add_inputs(*condition, operands, shapes);
  condition->add_output("goes on", (inputs[1] & (inputs[0] < inputs[limit])).value());
  const std::vector<Wire> last = emit_all(
      ops::While{condition, finish_body(trial, operands, shapes, graph.origin())}, operands);

  Operands results;
  auto next = last.begin() + first_carried;
  for (const Operand& first : carried)
    results.emplace_back(*next++, Fact{first.item_type.dtype, Shape::unranked()});
  for (const Fact& item : trial.scan_outputs) results.emplace_back(*next++, item);
  return results;
}

Wire stacked(const Operand& list, std::int64_t axis) {
  return emit(ops::ListJoin{list.item_type.dtype, list.item_type.shape, true, axis}, {list});
}

}  // namespace netlift::onnx
