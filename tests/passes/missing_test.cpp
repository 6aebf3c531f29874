#include "passes/missing.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "compose/wire.h"
#include "support/tensors.h"

namespace netlift {
namespace {

bool fills_gaps(const std::function<Wire(Wire)>& build) {
  Graph graph;
  const Wire x(graph, graph.add_input("x", DType::float32, Shape({Dim::symbol("n"), 2})));
  graph.add_output("y", build(x).value());
  return handles_missing(graph, 0);
}

Wire zero_for_nan(Wire x) {
  return select(compare(ops::Compare::Relation::not_equal, x, x), x.scalar(0), x);
}

Wire mix_columns(Wire x) { return matmul(x, x.constant(Constant(test::counting({2, 2})))); }

TEST(MissingValues, AreHandledWhereEveryNanIsReplacedFirst) {
  EXPECT_TRUE(fills_gaps([](Wire x) { return mix_columns(zero_for_nan(x / 255)); }));
  EXPECT_TRUE(fills_gaps([](Wire x) {
    const Wire magnitude = unary(UnaryFunction::abs, x);
    return select(compare(ops::Compare::Relation::less, magnitude, x.scalar(HUGE_VAL)), x,
                  x.scalar(0));
  }));
}

TEST(MissingValues, AreNotWhereANanIsOnlyHiddenOrSomeAreLeft) {
  EXPECT_FALSE(fills_gaps(mix_columns));
  EXPECT_FALSE(fills_gaps([](Wire x) { return zero_for_nan(mix_columns(x)); }));
  EXPECT_FALSE(fills_gaps([](Wire x) {
    return select(compare(ops::Compare::Relation::greater, x, x.scalar(0)), x, x.scalar(0));
  }));
  EXPECT_FALSE(fills_gaps([](Wire x) {
    return concat({zero_for_nan(slice(x, 1, 0, 1)), slice(x, 1, 1)}, 1);
  }));
}

}  // namespace
}  // namespace netlift
