#include "ops/control_flow.h"

#include "compose/math.h"
#include "eval/evaluate.h"
#include "ops/lists.h"
#include "passes/simplify.h"
#include "support/tensors.h"
#include "tensor/random.h"

namespace netlift::test {
namespace {

using Wires = std::vector<Wire>;
using enum ops::Compare::Relation;

Subgraph subgraph(const Wires& operands, const std::function<Wires(const Wires&)>& build) {
  const auto graph = std::make_shared<Graph>();
  Wires inputs;
  for (const Wire operand : operands) {
    const std::string name = "operand" + std::to_string(inputs.size());
    inputs.emplace_back(*graph,
                        graph->add_input(name, operand.dtype(), operand.shape().without_symbols()));
  }
  for (const Wire output : build(inputs)) graph->add_output("result", output.value());
  return graph;
}

// The running totals of x's rows, each halved first, written as a loop over lists.
Graph running_totals() {
  Graph graph;
  const Wire x(graph, graph.add_input("x", DType::float32, {Dim::unknown(), 2}));
  const Wire rows = emit(ops::ListFromTensor{}, {x});
  const Wire count = emit(ops::ListLength{}, {rows});
  const Wires operands{count.scalar(0),
                       x.constant(floats({2}, {0, 0})),
                       emit(ops::ListCreate{}, {count}),
                       x.scalar(0.5),
                       rows,
                       count};
  const ops::While loop{
      subgraph(operands, [](const Wires& in) { return Wires{compare(less, in[0], in[5])}; }),
      subgraph(operands, [](const Wires& in) {
        const Wire total = in[1] + emit(ops::ListGet{DType::float32, {2}}, {in[4], in[0]}) * in[3];
        return Wires{in[0] + 1, total, emit(ops::ListSet{}, {in[2], in[0], total}), in[3]};
      })};
  graph.add_output("y",
                   emit(ops::ListJoin{DType::float32, {2}}, {emit_all(loop, operands)[2]}).value());
  return graph;
}

TEST(While, GivesOneAnswerInterpretedSimplifiedAndUnrolled) {
  const std::array inputs{counting({3, 2})};
  const Tensor expected = floats({3, 2}, {0, 0.5F, 1, 2, 3, 4.5F});
  const Graph simple = simplify(running_totals());
  const Graph unrolled = specialize(simple, std::array{Shape{3, 2}});
  EXPECT_TRUE(agrees(evaluate(running_totals(), inputs)[0], expected));
  EXPECT_TRUE(agrees(evaluate(simple, inputs)[0], expected));
  EXPECT_TRUE(agrees(evaluate(unrolled, inputs)[0], expected));
  for (const Node& node : unrolled.nodes()) {
    EXPECT_TRUE(unrolled.shape(node.outputs[0]).is_fixed()) << node.op.name();
  }
}

TEST(While, MayRunNoRounds) {
  EXPECT_EQ(evaluate(running_totals(), std::array{counting({0, 2})})[0].shape(), (Sizes{0, 2}));
}

TEST(While, RefusesToChangeAShapeThatItsBodyDeclares) {
  Graph graph;
  const Wires operands{{graph, graph.add_input("x", DType::float32, {1})}};
  const ops::While loop{
      subgraph(operands, [](const Wires& in) { return Wires{compare(equal, in[0], in[0])}; }),
      subgraph(operands, [](const Wires& in) {
        return Wires{concat({in[0], in[0]}, 0)};
      })};
  graph.add_output("y", emit(loop, operands).value());
  EXPECT_REFUSED(evaluate(graph, std::array{counting({1})}),
                 "changes the shape of \"operand0\" from [1] to [2]");
}

Wire cell_weight(Wire like, Sizes shape) {
  return like.constant(random_tensor(DType::float32, std::move(shape), like.graph().value_count()));
}

using Cell = std::function<Wires(Wire x, const Wires& states)>;

// Loops a cell of 3 units over rows of 2 features, and checks that simplifying keeps the answer.
bool becomes_recurrent(std::size_t state_count, const Cell& cell) {
  Graph graph;
  const Wire rows(graph, graph.add_input("x", DType::float32, {Dim::unknown(), 4, 2}));
  const Wire count = squeeze(size_of(rows, 0), {0});
  Wires operands{count.scalar(0), emit(ops::ListCreate{}, {count})};
  while (operands.size() < 2 + state_count) operands.push_back(cell_weight(rows, {4, 3}));
  operands.insert(operands.end(), {emit(ops::ListFromTensor{}, {rows}), count});
  const auto round = [&](const Wires& in) {
    const Wire x = emit(ops::ListGet{DType::float32, {4, 2}}, {in[2 + state_count], in[0]});
    Wires next = cell(x, {in.begin() + 2, in.end() - 2});
    next.insert(next.begin(), {in[0] + 1, emit(ops::ListSet{}, {in[1], in[0], next.back()})});
    return next;
  };
  const Wires results = emit_all(
      ops::While{subgraph(operands,
                          [](const Wires& in) { return Wires{compare(less, in[0], in.back())}; }),
                 subgraph(operands, round)},
      operands);
  graph.add_output("rounds", results[0].value());
  graph.add_output("sequence", emit(ops::ListJoin{DType::float32, {4, 3}}, {results[1]}).value());
  graph.add_output("state", results[2].value());

  const Graph simple = simplify(graph);
  const std::array inputs{random_tensor(DType::float32, {5, 4, 2}, 1)};
  for (std::size_t output = 0; output < 3; ++output) {
    EXPECT_TRUE(agrees(evaluate(simple, inputs)[output], evaluate(graph, inputs)[output], 1e-5));
  }
  return std::ranges::none_of(simple.nodes(),
                              [](const Node& node) { return node.op.traits().takes_lists; });
}

Wire dense(Wire x, std::int64_t units) {
  return matmul(x, cell_weight(x, {x.shape()[1].number(), units})) + cell_weight(x, {units});
}
Wire part(Wire x, std::int64_t gate) { return slice(x, 1, 3 * gate, 3 * gate + 3); }

TEST(While, AnLstmWithItsGatesInAnyOrderBecomesRecurrent) {
  EXPECT_TRUE(becomes_recurrent(2, [](Wire x, const Wires& states) {
    const Wire z = dense(concat({x, states[1]}, 1), 12);
    const Wire c = states[0] * sigmoid(part(z, 2) + 1) + tanh(part(z, 1)) * sigmoid(part(z, 0));
    return Wires{c, tanh(c) * sigmoid(part(z, 3))};
  }));
}

TEST(While, BothKindsOfGruBecomeRecurrent) {
  for (const bool resets_after : {false, true}) {
    EXPECT_TRUE(becomes_recurrent(1, [&](Wire x, const Wires& states) {
      const Wire h = states[0];
      const Wire input = dense(x, 9);
      const Wire state = dense(h, 9);
      const Wire z = activate(Activation::relu(1), (part(input, 0) + part(state, 0)) * 0.2 + 0.5);
      const Wire r = activate(Activation::relu(1), part(input, 1) + part(state, 1));
      return Wires{z * h + (1 - z) * tanh(part(input, 2) +
                                          (resets_after ? r * part(state, 2) : dense(r * h, 3)))};
    }));
  }
}

TEST(While, AnotherCellStaysALoop) {
  EXPECT_TRUE(becomes_recurrent(
      1, [](Wire x, const Wires& h) { return Wires{tanh(dense(x, 3) + dense(h[0], 3))}; }));
  EXPECT_FALSE(becomes_recurrent(
      1, [](Wire x, const Wires& h) { return Wires{tanh(dense(x, 3) + dense(tanh(h[0]), 3))}; }));
}

TEST(If, RunsOneBranchAndVanishesWhenShapesDecideIt) {
  Graph graph;
  const Wire x(graph, graph.add_input("x", DType::float32, Shape::unknown(1)));
  const Wire size = size_of(x, 0);
  const ops::If choice{subgraph({x}, [](const Wires& in) { return Wires{pick(in[0], 0, 2)}; }),
                       subgraph({x}, [](const Wires& in) { return Wires{-in[0]}; })};
  graph.add_output("y", emit(choice, {compare(greater, size, size.scalar(2)), x}).value());
  EXPECT_TRUE(agrees(evaluate(graph, std::array{counting({3})})[0], floats({}, {2})));
  const Graph fixed = specialize(simplify(graph), std::array{Shape{2}});
  ASSERT_EQ(fixed.nodes().size(), 1);
  EXPECT_TRUE(agrees(evaluate(fixed, std::array{counting({2})})[0], floats({2}, {0, -1})));
}

TEST(Lists, AreNotTensors) {
  Graph graph;
  const Wire x(graph, graph.add_input("x", DType::float32, {2}));
  EXPECT_REFUSED(reshape(emit(ops::ListFromTensor{}, {x}), {-1}),
                 "expected a tensor but found a list");
}

}  // namespace
}  // namespace netlift::test
