#include "compose/reductions.h"
#include "eval/states.h"
#include "free_graph.h"
#include "ops/transpose.h"
#include "runtime/output_buffer.h"

namespace netlift::test {
namespace {

TEST(OutputBuffer, ExtendsItsOwnLastResultInPlace) {
  runtime::OutputBuffer buffer;
  Tensor last = buffer.take(DType::float32, Sizes{1});
  int moves = 0;
  for (std::int64_t size = 2; size <= 1000; ++size) {
    const Tensor longer = buffer.take_longer(last, Sizes{size});
    ASSERT_EQ(last.size(), size - 1);
    moves += longer.bytes().data() != last.bytes().data() ? 1 : 0;
    last = longer;
  }
  EXPECT_LE(moves, 10);
}

TEST(OutputBuffer, NeverHandsOutMemoryThatAnotherViewStillUses) {
  runtime::OutputBuffer buffer;
  Tensor last = buffer.take(DType::float32, Sizes{10});
  last = buffer.take_longer(last, Sizes{11});
  const void* shared = last.bytes().data();
  const Tensor longer = buffer.take_longer(last, Sizes{12});
  ASSERT_EQ(longer.bytes().data(), shared);
  EXPECT_NE(buffer.take_longer(last, Sizes{12}).bytes().data(), shared);
  last = {};
  EXPECT_NE(buffer.take(DType::float32, Sizes{2}).bytes().data(), shared);
}

// Attention over a cache of shape [batch, heads, time, features] that each run appends to.
Trial cached_attention() {
  Trial trial;
  const Dim rows = Dim::symbol("batch");
  const Wire x = free_input(trial.graph, {rows, 2, any_size, 16});
  const Wire past(trial.graph, trial.graph.add_state("past", Tensor(DType::float32, {0, 2, 0, 16}),
                                                     {rows, 2, any_size, 16}));
  const Wire present = concat({past, x}, 2);
  trial.graph.update_state(past.value(), present.value());
  trial.output(matmul(softmax(matmul(x, transpose(present, {0, 1, 3, 2})), -1), present));
  return trial;
}

TEST(GrowingStates, OnlyTheNewPartOfACacheIsTransposed) {
  const runtime::Program program(simplify(cached_attention().graph), Precision::as_saved);
  const Graph& graph = *program.graph();
  for (const Node& node : graph.nodes()) {
    if (node.op.as<ops::Transpose>() == nullptr) continue;
    EXPECT_EQ(node.inputs[0], graph.inputs()[0].value);
  }
  EXPECT_EQ(graph.shape(graph.inputs()[1].value)[1], Dim::symbol("batch"));
}

TEST(GrowingStates, ARunThatFailsAfterAppendingLeavesTheCacheAsItWas) {
  Trial trial = cached_attention();
  runtime::Engine engine = simplified_engine(trial.graph);
  States states(trial.graph);
  const std::vector<Tensor> misshapen{Tensor(DType::float32, {1})};
  for (int step = 0; step < 12; ++step) {
    const std::vector<Tensor> inputs{trial.random({2, 2, 1, 16})};
    ASSERT_TRUE(agrees(engine.run(inputs)[0], evaluate(trial.graph, inputs, states)[0], 1e-5));
    EXPECT_REFUSED(engine.run(std::vector{trial.random({2, 2, 2, 16})}, misshapen), "its buffer");
  }
}

}  // namespace
}  // namespace netlift::test
