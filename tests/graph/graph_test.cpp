#include "compose/wire.h"
#include "eval/evaluate.h"
#include "eval/states.h"
#include "graph/network.h"
#include "graph/rewrite.h"
#include "ops/unsupported.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

const Dim batch = Dim::symbol("batch");

Wire input(Graph& graph, const Shape& shape) {
  return {graph, graph.add_input("x", DType::float32, shape)};
}

TEST(Graph, KeepsFreeSizesThroughAComputedShape) {
  Graph graph;
  const Wire x = input(graph, {batch, Dim::symbol("time"), 6});
  const Wire rows = merge_axes(x, 0, 2);
  EXPECT_EQ(to_string(rows.shape()), "[batch*time, 6]");
  EXPECT_EQ(to_string(reshape(rows, {sizes_of(x, 0, 2), 2, -1}).shape()), "[batch, time, 2, 3]");
}

TEST(Graph, RefusesAnInputThatNoTensorFits) {
  Graph graph;
  EXPECT_REFUSED(graph.add_input("x", DType::float32, {batch, -3}), "has a negative size");
  EXPECT_REFUSED(graph.add_input("x", DType::float32, {batch, INT64_MAX}), "the input \"x\"");
  EXPECT_TRUE(graph.inputs().empty());
}

TEST(Graph, AWeightWithoutValuesHasAShapeButCannotRun) {
  Graph graph;
  const Wire x = input(graph, {1, 2});
  const Wire weight = transpose(x.constant(Constant::shape_only(DType::float32, {3, 2})), {1, 0});
  EXPECT_TRUE(weight.fact().constant);
  graph.add_output("y", matmul(x, weight).value());
  EXPECT_EQ(graph.macs(graph.nodes().back()).number(), 6);
  EXPECT_REFUSED(evaluate(graph, std::array{counting({1, 2})}), "has no weights");
}

TEST(Graph, RemembersThatAWidenedWeightFitsFloat16) {
  Graph graph;
  const Wire stored(graph, graph.add_constant(Tensor(DType::float16, {2, 3})));
  const Wire widened = transpose(cast(stored, DType::float32), {1, 0});
  EXPECT_TRUE(widened.fact().constant.fits_float16());
  EXPECT_FALSE((widened * 0.1).fact().constant.fits_float16());
}

TEST(Graph, ALongChainNeedsNoRecursion) {
  Graph graph;
  Wire y = input(graph, {1});
  const Wire one = y.scalar(1);
  for (int step = 0; step < 20000; ++step) y = y + one;
  graph.add_output("y", y.value());
  EXPECT_TRUE(
      agrees(evaluate(prune(graph), std::array{floats({1}, {0})})[0], floats({1}, {20000})));
}

TEST(Graph, ALongChainOfLargeConstantsIsComputedInBoundedSteps) {
  Graph graph;
  Wire y(graph, graph.add_constant(counting({5000})));
  for (int step = 0; step < 100; ++step) y = binary(BinaryFunction::maximum, y, y);
  EXPECT_TRUE(agrees(y.fact().constant.tensor(), counting({5000})));
}

TEST(Rewrite, DropsDeadNodesAndNamesTheLayerThatANewShapeBreaks) {
  Graph graph;
  const Wire x = input(graph, Shape::unknown(2));
  unary(UnaryFunction::exp, x);
  graph.set_origin(std::make_shared<Origin>(Origin{"layer", "scores", "Dense"}));
  graph.add_output("y", matmul(x, x.constant(counting({3, 2}))).value());
  EXPECT_EQ(prune(graph).nodes().size(), 1);
  EXPECT_REFUSED(rewrite(graph, nullptr, std::array{Shape{1, 4}}),
                 "layer \"scores\" (Dense): the input has 4 features but the matrix expects 3");
}

TEST(Evaluate, CarriesStateFromRunToRun) {
  Graph graph;
  const Wire x = input(graph, {1});
  const Wire total(graph, graph.add_state("total", floats({1}, {10})));
  graph.update_state(total.value(), (total + x).value());
  graph.add_output("before", total.value());
  const Graph pruned = prune(graph);
  States states(pruned);
  for (const float expected : {10.0F, 12.0F, 14.0F}) {
    EXPECT_TRUE(
        agrees(evaluate(pruned, std::array{floats({1}, {2})}, states)[0], floats({1}, {expected})));
  }
}

// x -> custom, which netlift cannot run -> doubled
Network read_example(const LoadOptions& options) {
  NetworkBuilder builder(options);
  Graph& graph = builder.graph();
  const Value x = builder.add_input("x", DType::float32, {batch, 2});
  const Value custom =
      graph.add(ops::Unsupported{"unknown", {{DType::float32, Shape::unranked()}}}, {x});
  const Wire named(graph, builder.name_tensor("custom", custom));
  const Value doubled = builder.name_tensor("doubled", (named * 2).value());
  return std::move(builder).finish({{"doubled", doubled}});
}

TEST(NetworkBuilder, WhatTheOutputsDoNotNeedCannotBlockThem) {
  EXPECT_EQ(ops::blockers(read_example({}).graph).size(), 1);
  EXPECT_TRUE(ops::blockers(read_example({.outputs = {"x"}}).graph).empty());
}

TEST(NetworkBuilder, AnInnerTensorWithAShapeBecomesTheInput) {
  const Network network = read_example({.shapes = {{"custom", {1, 3}}}});
  EXPECT_EQ(network.unneeded_inputs, std::vector<std::string>{"x"});
  EXPECT_TRUE(
      agrees(evaluate(network.graph, std::array{counting({1, 3})})[0], floats({1, 3}, {0, 2, 4})));
}

TEST(NetworkBuilder, RefusesNamesAndShapesThatTheFileContradicts) {
  EXPECT_REFUSED(read_example({.outputs = {"dubled"}}), "did you mean \"doubled\"");
  EXPECT_REFUSED(read_example({.shapes = {{"y", {1}}}}), "no tensor named \"y\"");
  EXPECT_REFUSED(read_example({.shapes = {{"", {1, 3}}}}),
                 "\"x\" has the shape [batch, 2] but [1, 3]");
}

}  // namespace
}  // namespace netlift::test
