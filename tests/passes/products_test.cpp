#include "compose/wire.h"
#include "eval/evaluate.h"
#include "passes/simplify.h"
#include "support/graphs.h"
#include "support/tensors.h"
#include "tensor/random.h"

namespace netlift::test {
namespace {

Wire dense_of(Wire x, std::int64_t width, DType stored = DType::float32) {
  const auto random = [&](Sizes shape) {
    return cast(x.constant(random_tensor(stored, std::move(shape), x.graph().value_count())),
                x.dtype());
  };
  return matmul(x, random({4, width})) + random({width});
}

// Checks that simplifying keeps the answer, and counts the products that are left.
std::int64_t products_left(const std::function<Wire(Wire)>& build) {
  Graph graph;
  const Wire x(graph, graph.add_input("x", DType::float32, {Dim::unknown(), 4}));
  graph.add_output("y", build(x).value());
  const Graph simple = simplify(graph);
  const std::array inputs{random_tensor(DType::float32, {3, 4}, 7)};
  EXPECT_TRUE(agrees(evaluate(simple, inputs)[0], evaluate(graph, inputs)[0]));
  return std::ranges::count(operators_of(simple), "MatMul");
}

Wire rectified(Wire x) { return activate(Activation::relu(), x); }

TEST(MergeProducts, JoinsThePartsOfASplitLayer) {
  EXPECT_EQ(products_left([](Wire x) {
              return concat({dense_of(x, 2), dense_of(x, 3), dense_of(x, 1)}, 1);
            }),
            1);
  EXPECT_EQ(products_left([](Wire x) {
              return concat({rectified(dense_of(x, 2)), rectified(dense_of(x, 3))}, -1);
            }),
            1);
}

TEST(MergeProducts, LeavesPartsThatAreNotOneLayer) {
  EXPECT_EQ(products_left([](Wire x) { return concat({dense_of(x, 2), dense_of(x, 2)}, 0); }), 2);
  EXPECT_EQ(products_left([](Wire x) { return concat({dense_of(x, 2), dense_of(-x, 2)}, 1); }), 2);
  EXPECT_EQ(products_left([](Wire x) {
              return concat({rectified(dense_of(x, 2)), dense_of(x, 2)}, 1);
            }),
            2);
  EXPECT_EQ(products_left([](Wire x) {
              return concat({dense_of(x, 2, DType::float16), dense_of(x, 2)}, 1);
            }),
            2);
}

TEST(MergeProducts, LeavesAPartThatIsReadElsewhere) {
  const auto build = [](Wire x) {
    const Wire part = dense_of(x, 1);
    return concat({part, dense_of(x, 2)}, 1) * part;
  };
  EXPECT_EQ(products_left(build), 2);
}

}  // namespace
}  // namespace netlift::test
