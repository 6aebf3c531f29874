#include <algorithm>
#include <cmath>

#include "ops/control_flow.h"
#include "ops/lists.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

using Names = std::vector<std::string>;

// The values of the enclosing scope that a block's graph takes as inputs.
struct Captures {
  Names names;
  std::vector<Wire> values;
  /// What is known about each shape every time the block is entered.
  std::vector<Shape> shapes;

  void add(const std::string& name, Wire value, const Shape& shape) {
    names.push_back(name);
    values.push_back(value);
    shapes.push_back(shape.without_symbols());
  }
};

Names variables_in(const Operation& op) {
  Names names = reads_of(op);
  for (const std::string& name : writes_of(op)) names.push_back(name);
  return names;
}

// Captures the other variables that the op uses. Constants are left out: `enter` copies them into
// the block's graph, where the passes and kernels can see their values.
void capture_the_rest(const OpReader& op, Captures& captures) {
  std::set<std::string> seen(captures.names.begin(), captures.names.end());
  for (const std::string& name : variables_in(op.operation())) {
    const Wire value = op.scope().find(name);
    if (value && !value.fact().constant && seen.insert(name).second) {
      captures.add(name, value, value.shape());
    }
  }
}

// The scope of a block whose nodes go into `graph`.
Scope enter(const OpReader& op, const Captures& captures, Graph& graph) {
  Scope scope(op.scope(), graph);
  for (const std::string& name : variables_in(op.operation())) {
    const Wire value = op.scope().find(name);
    if (value && value.fact().constant) scope.bind(name, scope.constant(value.fact().constant));
  }
  for (std::size_t index = 0; index < captures.names.size(); ++index) {
    const std::string& name = captures.names[index];
    scope.bind(name, {graph, graph.add_input(name, captures.values[index].dtype(),
                                             captures.shapes[index])});
  }
  return scope;
}

void write_all(OpReader& op, const Names& names, const std::vector<Wire>& values) {
  for (std::size_t index = 0; index < names.size(); ++index) op.write(names[index], values[index]);
}

// A shape that covers every iteration of a loop: sizes on which the two disagree become unknown.
Shape loop_invariant_shape(const Shape& first, const Shape& declared) {
  if (!declared.is_ranked()) return first;
  if (!first.is_ranked() || first.rank() != declared.rank()) return Shape::unranked();
  std::vector<Dim> dims = declared.dims();
  for (int axis = 0; axis < first.rank(); ++axis) {
    if (dims[axis] != first[axis]) dims[axis] = Dim::unknown();
  }
  return dims;
}

// A value for a variable that one branch leaves unset, and that nothing will read. It has the dtype
// and the fixed sizes of `like`, the other branch's value, so that those stay known after the If.
Wire dummy_like(const Scope& scope, Wire like) {
  if (like.dtype() == DType::list)
    return emit(ops::ListCreate{}, {scope.constant(Tensor(DType::int64, {}))});
  std::vector<Size> sizes;
  for (int axis = 0; like.shape().is_ranked() && axis < like.rank(); ++axis) {
    sizes.emplace_back(like.shape()[axis].is_number() ? like.shape()[axis].number() : 0);
  }
  return expand(scope.constant(Tensor(like.dtype(), {})), sizes);
}

// Paddle's converter from Python marks a variable that has no value yet with this magic number.
bool is_undefined(Wire value) {
  const std::optional<double> number = value.fact().scalar();
  return number && std::abs(*number / 1.77113e27 - 1) < 1e-6;
}

Wire loop(OpReader& op) {
  require(op.operation().blocks.size() == 1, "a loop needs one block");
  op.variables("X");
  op.input("Condition");
  Captures captures;
  for (const std::string& name : writes_of(op.operation())) {
    const Wire first = op.scope().find(name);
    if (first)
      captures.add(name, first,
                   loop_invariant_shape(first.shape(), op.scope().declared(name).shape));
  }
  const Names carried = captures.names;
  require(!carried.empty(), "the loop changes nothing");
  capture_the_rest(op, captures);

  const auto make_body = [&] {
    auto graph = std::make_shared<Graph>();
    Scope scope = enter(op, captures, *graph);
    scope.run(op.operation().blocks[0]);
    for (const std::string& name : carried) graph->add_output(name, scope.result(name).value());
    return graph;
  };
  // A variable that only the body sets takes its dtype and shape from there.
  std::shared_ptr<Graph> body = make_body();
  bool has_changed = false;
  for (std::size_t index = 0; index < carried.size(); ++index) {
    Wire& first = captures.values[index];
    const Wire next(*body, body->outputs()[index].value);
    if (!is_undefined(first) && may_equal(next.shape(), captures.shapes[index])) continue;
    first = is_undefined(first) ? dummy_like(op.scope(), next) : first;
    captures.shapes[index] = loop_invariant_shape(first.shape(), next.shape()).without_symbols();
    has_changed = true;
  }
  if (has_changed) body = make_body();
  const auto condition = std::make_shared<Graph>();
  condition->add_output(
      "condition", enter(op, captures, *condition).result(op.variables("Condition")[0]).value());
  write_all(op, carried, emit_all(ops::While{condition, body}, captures.values));
  return {};
}

bool is_result(const Operation& op, const std::string& variable) {
  return std::ranges::any_of(op.outputs, [&](const Slot& slot) {
    return std::ranges::count(slot.variables, variable) > 0;
  });
}

// A JSON program has one op with two blocks, and a protobuf program one op for each branch. There,
// if the branch is not taken, a variable keeps its earlier value, or has none and is never read.
Wire branch(OpReader& op) {
  const std::vector<Block>& blocks = op.operation().blocks;
  require(op.is_from_json() || op.flag("is_scalar_condition"),
          "only a scalar condition is supported");
  require(blocks.size() == (op.is_from_json() ? 2 : 1), "a branch is missing");
  op.variables("Input");
  Captures captures;
  capture_the_rest(op, captures);
  const auto taken = std::make_shared<Graph>();
  const auto other = std::make_shared<Graph>();
  Scope in_taken = enter(op, captures, *taken);
  Scope in_other = enter(op, captures, *other);
  in_taken.run(blocks[0]);
  if (blocks.size() == 2) in_other.run(blocks[1]);

  Names written;
  for (const std::string& name : writes_of(op.operation())) {
    Wire value = in_taken.find(name);
    if (!value || !(op.scope().find(name) || is_result(op.operation(), name))) continue;
    const Wire otherwise = in_other.find(name);
    if (!otherwise || is_undefined(otherwise)) {
      in_other.bind(name, dummy_like(in_other, value));
    } else if (is_undefined(value)) {
      value = dummy_like(in_taken, otherwise);
    }
    written.push_back(name);
    taken->add_output(name, value.value());
    other->add_output(name, in_other.find(name).value());
  }
  captures.values.insert(captures.values.begin(), op.input("Cond"));
  if (!written.empty()) write_all(op, written, emit_all(ops::If{taken, other}, captures.values));
  return {};
}

Wire select_input(OpReader& op) {
  const Names names = op.variables("X");
  require(names.size() == 2, "a choice among ", names.size(), " inputs is not supported");
  std::vector<Wire> operands{to_bool(op.input("Mask")), op.scope().result(names[0]),
                             op.scope().result(names[1])};
  for (const int index : {1, 2}) {
    if (is_undefined(operands[index]))
      operands[index] = dummy_like(op.scope(), operands[3 - index]);
  }
  const auto choosing = [&](int chosen) {
    auto graph = std::make_shared<Graph>();
    for (int index = 0; index < 2; ++index) {
      const Wire one = operands[index + 1];
      const Value value =
          graph->add_input(text("choice", index), one.dtype(), one.shape().without_symbols());
      if (index == chosen) graph->add_output("chosen", value);
    }
    return graph;
  };
  return emit(ops::If{choosing(1), choosing(0)}, operands);
}

}  // namespace

OpFamily control_ops() {
  return {
      {"while", loop},
      {"if conditional_block conditional_block_infer", branch, "Cond"},
      {"select_input", select_input, "Mask X"},
  };
}

}  // namespace netlift::paddle
