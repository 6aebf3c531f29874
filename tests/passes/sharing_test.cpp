#include "compose/math.h"
#include "eval/evaluate.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "passes/simplify.h"
#include "support/graphs.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

Wire free_input(Graph& graph, const std::string& name, int rank) {
  return {graph, graph.add_input(name, DType::float32, Shape::unknown(rank))};
}

// Each layer adds the same mask, and reads its own input's sizes to split and join the features.
Graph layers_that_read_their_sizes(int count) {
  Graph graph;
  Wire x(graph, graph.add_input("x", DType::float32, {Dim::unknown(), Dim::unknown(), 4}));
  const Wire mask = free_input(graph, "mask", 2);
  for (int layer = 0; layer < count; ++layer) {
    x = x + unsqueeze(mask * 2, {2});
    const Wire split = tanh(reshape(x, {size_of(x, 0), size_of(x, 1), 2, 2}));
    x = reshape(split, {size_of(split, 0), size_of(split, 1), 4});
  }
  graph.add_output("y", x.value());
  return graph;
}

TEST(Sharing, FurtherLayersAddNoShapeArithmeticAndNoMasks) {
  const auto nodes_in = [](int layers) {
    return prepare_to_run(layers_that_read_their_sizes(layers)).nodes().size();
  };
  // The addition, the two reshapes and the tanh.
  EXPECT_EQ(nodes_in(5) - nodes_in(4), 4);

  const Graph graph = layers_that_read_their_sizes(3);
  for (const auto& [x, mask] :
       {std::pair{Sizes{2, 3, 4}, Sizes{2, 3}}, {{1, 3, 4}, {2, 1}}, {{2, 0, 4}, {1, 1}}}) {
    const std::array inputs{counting(x), counting(mask)};
    EXPECT_TRUE(agrees(evaluate(prepare_to_run(graph), inputs)[0], evaluate(graph, inputs)[0], 0));
  }
}

TEST(Sharing, DropsPyTorchsTestOfASizeForMinusOne) {
  Graph graph;
  const Wire x = free_input(graph, "x", 1);
  const Wire sizes = size_list(x, {3, size_of(x, 0)});
  graph.add_output("y", emit(ops::Expand{}, {x, select(netlift::equal(sizes, sizes.scalar(-1)),
                                                       sizes.scalar(1), sizes)})
                            .value());
  const Graph prepared = prepare_to_run(graph);
  EXPECT_EQ(prepared.shape(prepared.outputs()[0].value), (Shape{3, x.shape()[0]}));
}

TEST(Sharing, DeclinesWhereAComputedZeroWouldCopyAnotherSize) {
  Graph graph;
  const Wire x = free_input(graph, "x", 2);
  const Wire y = emit(ops::Reshape{.zero_copies = true}, {x, size_list(x, {size_of(x, 1), -1})});
  graph.add_output("rows", size_of(y, 0).value());
  graph.add_output("y", y.value());
  const Graph prepared = prepare_to_run(graph);
  EXPECT_TRUE(agrees(evaluate(prepared, std::array{counting({3, 2})})[0], integers({1}, {2})));
  EXPECT_REFUSED(evaluate(prepared, std::array{counting({3, 0})}), "a computed size of 0");
}

}  // namespace
}  // namespace netlift::test
