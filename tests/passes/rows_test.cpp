#include "passes/rows.h"

#include <gtest/gtest.h>

#include <functional>

#include "compose/require.h"
#include "ops/binary.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/softmax.h"
#include "ops/transpose.h"
#include "support/tensors.h"

namespace netlift {
namespace {

// For a graph from [batch, 6].
bool can_be_split(const std::function<Value(Graph&, Value)>& build) {
  Graph graph;
  const Value x = graph.add_input("x", DType::float32, Shape({Dim::symbol("n"), 6}));
  graph.add_output("y", build(graph, x));
  return rows_are_independent(graph, std::vector<test::Sizes>{{6}});
}

Value list_in(Graph& graph, const test::Sizes& values) {
  return graph.add_constant(Constant(test::integers({std::ssize(values)}, values)));
}

TEST(Rows, AreIndependentWhereEveryNodeWorksWithinThem) {
  EXPECT_TRUE(can_be_split([](Graph& graph, Value x) {
    const Value steps = graph.add(ops::Reshape{}, {x, list_in(graph, {-1, 3})});
    const Value kernel = graph.add_constant(Constant(test::counting({3, 2})));
    const Value product = graph.add(ops::MatMul{}, {steps, kernel});
    const Value rows = graph.add(ops::Reshape{}, {product, list_in(graph, {-1, 4})});
    return graph.add(ops::Concat{1}, {x, graph.add(ops::Softmax{}, {rows})});
  }));
}

TEST(Rows, AreNotWhereANodeWorksAlongThem) {
  for (const Op& op : {Op(ops::Softmax{0}), Op(ops::Normalize{{0}}),
                       Op(ops::Accumulate{ops::Accumulate::Kind::sum, 0}),
                       Op(ops::Reduce{ops::Reduce::Kind::mean, {0}, true})}) {
    EXPECT_FALSE(can_be_split([&](Graph& graph, Value x) { return graph.add(op, {x}); }))
        << op.name();
  }
  EXPECT_FALSE(can_be_split([](Graph& graph, Value x) {
    return graph.add(ops::Slice{{0}, {-1}},
                     {x, list_in(graph, {-1}), list_in(graph, {ops::Slice::before_first})});
  }));
}

TEST(Rows, AreNotWhereAReshapeDealsThemOutAnew) {
  EXPECT_FALSE(can_be_split([](Graph& graph, Value x) {
    const Value turned = graph.add(ops::Transpose{{1, 0}}, {x});
    return graph.add(ops::Reshape{}, {turned, list_in(graph, {-1, 6})});
  }));
}

Wire is_positive(Wire x) { return compare(ops::Compare::Relation::less, x.scalar(0), x); }

TEST(Rows, AreIndependentOnlyUnderACheckThatEachMustPass) {
  const auto under = [](const std::function<Wire(Wire)>& condition) {
    return can_be_split([&](Graph& graph, Value input) {
      const Wire x(graph, input);
      return with_check(x, condition(is_positive(x)), "it fails").value();
    });
  };
  const auto all = [](Wire flags) { return reduce(ops::Reduce::Kind::min, flags, {0, 1}); };
  EXPECT_TRUE(under([](Wire flags) { return flags; }));
  EXPECT_TRUE(under(all));
  EXPECT_FALSE(under([&](Wire flags) { return unary(UnaryFunction::invert, all(flags)); }));
  EXPECT_FALSE(under([](Wire flags) { return reduce(ops::Reduce::Kind::max, flags, {0, 1}); }));
  // The verdict on a whole batch must not enter a row's answer.
  EXPECT_FALSE(can_be_split([&](Graph& graph, Value input) {
    const Wire flags = is_positive(Wire(graph, input));
    return binary(BinaryFunction::bit_and, flags, all(flags)).value();
  }));
}

TEST(Rows, AreNotWhereTheirCountEntersTheAnswer) {
  EXPECT_FALSE(can_be_split([](Graph& graph, Value x) {
    const Value count =
        graph.add(ops::Gather{}, {graph.add(ops::ShapeOf{}, {x}), list_in(graph, {0})});
    return graph.add(ops::Gather{1}, {x, count});
  }));
}

}  // namespace
}  // namespace netlift
