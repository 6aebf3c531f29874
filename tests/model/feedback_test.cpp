#include "compose/gather.h"
#include "compose/reductions.h"
#include "netlift/session.h"
#include "ops/control_flow.h"
#include "support/allocations.h"
#include "support/model_builder.h"
#include "support/tensors.h"
#include "tensor/random.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

const Shape token_shape{batch, 2, Dim::symbol("new"), 4};

Wire attend(Wire query, Wire cache) {
  return matmul(softmax(matmul(query, transpose(cache, {0, 1, 3, 2})), -1), cache);
}

// Tokens attend to a cache of all tokens so far.
Model decoder() {
  ModelBuilder builder;
  const Wire x = builder.input("x", token_shape);
  const Wire past = builder.input("past.0", {batch, 2, Dim::symbol("past"), 4});
  const Wire present = concat({past, x}, 2);
  return builder.finish({{"y", attend(x, present)}, {"present.0", present}});
}

// As Whisper's: the first run fills both caches. Later ones append to one, and return an empty
// tensor in place of the other.
Model merged_decoder() {
  ModelBuilder builder;
  const std::vector<Wire> inputs{builder.input("uses_cache", {1}, DType::boolean),
                                 builder.input("x", token_shape),
                                 builder.input("past.own", {batch, 2, Dim::symbol("past"), 4}),
                                 builder.input("past.cross", {batch, 2, Dim::symbol("frames"), 4})};
  const auto branch = [&](bool uses_cache) {
    auto graph = std::make_shared<Graph>();
    const auto operand = [&](const char* name) {
      return Wire(*graph, graph->add_input(name, DType::float32, token_shape.without_symbols()));
    };
    const Wire x = operand("x");
    const Wire own = operand("own");
    const Wire cross = operand("cross");
    const Wire present = uses_cache ? concat({own, x}, 2) : x;
    graph->add_output("y", attend(attend(x, present), uses_cache ? cross : x * 2).value());
    graph->add_output("own", present.value());
    graph->add_output(
        "cross", (uses_cache ? x.constant(Tensor(DType::float32, {0, 2, 1, 4})) : x * 2).value());
    return graph;
  };
  const std::vector<Wire> out = emit_all(ops::If{branch(true), branch(false)}, inputs);
  return builder.finish({{"y", out[0]}, {"present.own", out[1]}, {"present.cross", out[2]}});
}

// As Silero's: no size has a name, and the state's batch is its second axis.
Model accumulator() {
  ModelBuilder builder;
  const Wire ids = builder.input("ids", {Dim::unknown()}, DType::int64);
  const Wire total = builder.input("total", {1, Dim::unknown()});
  const Wire next = total + take(ids.constant(floats({3}, {1, 10, 100})), ids);
  return builder.finish({{"before", total}, {"next", next}});
}

Tensor tokens(std::int64_t rows, std::int64_t count, std::uint64_t seed) {
  return random_tensor(DType::float32, {rows, 2, count, 4}, seed, -1, 1);
}

class Feedback : public ::testing::TestWithParam<bool> {
 protected:
  static Session session_of(const Model& model) {
    return Session(model, {.threads = 1, .reference = GetParam()});
  }
};
INSTANTIATE_TEST_SUITE_P(FastAndReference, Feedback, ::testing::Bool());

TEST_P(Feedback, GivesWhatFeedingTheCacheByHandDoes) {
  const Model model = decoder();
  Session by_hand(model, {.reference = true});
  Session session = session_of(model.with_feedback({{"past.*", "present.*"}}));
  for (const std::int64_t rows : {1, 3}) {
    Tensor past = tokens(rows, 0, 0);
    for (int step = 0; step < 20; ++step) {
      const Tensor x = tokens(rows, step % 7 == 0 ? 3 : 1, step);
      const Results expected = by_hand.run({x, past});
      past = expected[1];
      ASSERT_TRUE(agrees(session.run(x)[0], expected[0], 1e-5)) << step;
    }
    EXPECT_REFUSED(session.run(tokens(2, 1, 0)), "the size \"batch\" is 2 in input \"x\"");
    session.reset();
  }
}

TEST_P(Feedback, KeepsACacheForWhichABranchReturnsAnEmptyBatch) {
  const Model model = merged_decoder();
  Session by_hand(model, {.reference = true});
  Session session = session_of(model.with_feedback({{"past.*", "present.*"}}));
  for (const std::int64_t rows : {2, 1}) {
    Tensor own = tokens(rows, 0, 0);
    Tensor cross = own;
    for (int step = 0; step < 12; ++step) {
      const Tensor uses_cache = Tensor::of<bool>({1}, {step > 0});
      const Tensor x = tokens(rows, step == 0 ? 3 : 1, step);
      const Results expected = by_hand.run({uses_cache, x, own, cross});
      own = expected[1];
      if (step == 0) cross = expected[2];
      ASSERT_TRUE(agrees(session.run({uses_cache, x})[0], expected[0], 1e-5)) << step;
    }
    session.reset();
  }
}

TEST_P(Feedback, StartsFromZerosAndSurvivesAFailedRun) {
  const Model model = accumulator().with_feedback({{"total", "next"}});
  EXPECT_THAT(model.notes(), ElementsAre(HasSubstr("is taken to be the batch")));
  Session session = session_of(model);
  EXPECT_REFUSED(session.run(integers({3}, {0, 0, 7})), "7");
  EXPECT_TRUE(agrees(session.run(integers({2}, {0, 1}))[0], floats({1, 2}, {0, 0})));
  EXPECT_REFUSED(session.run(integers({2}, {0, 7})), "7");
  EXPECT_TRUE(agrees(session.run(integers({2}, {2, 2}))[0], floats({1, 2}, {1, 10})));
  EXPECT_TRUE(agrees(session.run(integers({2}, {0, 0}))[0], floats({1, 2}, {101, 110})));
}

TEST(WithFeedback, HidesTheInputsAndOutputsThatAreFedBack) {
  const Model model = decoder().with_feedback({{"past.0", "present.0"}});
  EXPECT_TRUE(model.is_stateful());
  EXPECT_THAT(model.inputs(), ElementsAre(Field(&TensorInfo::name, "x")));
  EXPECT_THAT(model.outputs(), ElementsAre(Field(&TensorInfo::name, "y")));
}

TEST(WithFeedback, RefusesNamesAndTypesThatDoNotMatch) {
  const Model model = accumulator();
  EXPECT_REFUSED(model.with_feedback({{"totl", "next"}}), "did you mean \"total\"");
  EXPECT_REFUSED(model.with_feedback({{"total", "nxt"}}), "no output named \"nxt\"");
  EXPECT_REFUSED(model.with_feedback({{"past*", "next*"}}), "no input matches \"past*\"");
  EXPECT_REFUSED(model.with_feedback({{"ids", "next"}}), "but would become float32");
}

TEST(WithFeedback, AStateOfSteadyShapeAllocatesNothing) {
  Session session(accumulator().with_feedback({{"total", "next"}}));
  const Tensor ids = integers({2}, {0, 1});
  session.run(ids);
  EXPECT_EQ(allocations_in([&] {
              session.run(ids);
              session.run(ids);
              session.reset();
              session.run(ids);
            }),
            0);
}

}  // namespace
}  // namespace netlift::test
