#include <algorithm>

#include "compose/deferred.h"
#include "read/onnx/text_models.h"

namespace netlift::test {
namespace {

TEST_F(Onnx, SplitsIntoComputedSizesWithoutWaitingForTheRun) {
  const std::string graph = input("x", 1, "dim { dim_param: 'n' }") +
                            input("sizes", 7, "dim { dim_value: 2 }") +
                            node("Split", {"x", "sizes"}, "first", "output: 'y'");
  const Network network = read(graph);
  EXPECT_TRUE(std::ranges::none_of(network.graph.nodes(), [](const Node& part) {
    return part.op.as<ops::Deferred>() != nullptr;
  }));
  EXPECT_TRUE(agrees(run(graph, {counting({3}), integers({2}, {1, 2})}), floats({2}, {1, 2})));
  EXPECT_REFUSED(run(graph, {counting({3}), integers({2}, {1, 1})}), "cannot split");
  EXPECT_REFUSED(run(graph, {counting({3}), integers({2}, {4, -1})}), "cannot split");
}

}  // namespace
}  // namespace netlift::test
