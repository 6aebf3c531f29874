#pragma once

#include <functional>

#include "compose/wire.h"
#include "eval/evaluate.h"
#include "support/tensors.h"

namespace netlift::test {

/// What a recipe gives for x. It also checks that the result is the same when x's sizes are free.
inline Tensor composed(const Tensor& x, const std::function<Wire(Wire)>& recipe) {
  const auto run_as = [&](const Shape& shape) {
    Graph graph;
    graph.add_output("y", recipe({graph, graph.add_input("x", x.dtype(), shape)}).value());
    return evaluate(graph, std::vector{x})[0];
  };
  Tensor y = run_as(x.shape());
  EXPECT_TRUE(agrees(run_as(Shape::unknown(x.rank())), y));
  return y;
}

}  // namespace netlift::test
