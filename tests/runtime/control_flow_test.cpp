#include "base/budget.h"
#include "base/host.h"
#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "free_graph.h"
#include "ops/lists.h"
#include "ops/shape_of.h"
#include "support/error_kinds.h"

namespace netlift::test {
namespace {

using Inputs = std::vector<Tensor>;

std::int64_t allocations_of_run(runtime::Engine& engine, const Inputs& inputs) {
  return allocations_in([&] { engine.run(inputs); });
}

// h = tanh(h w + x[t]) for each row of x, which `read_row` takes out. Gives every h, and the last.
Trial scan(const std::function<Wire(Wire x, Wire rows, Wire round)>& read_row) {
  Trial trial;
  const Wire x = free_input(trial.graph, {any_size, 1, 8});
  const Tensor w = trial.random({8, 8});
  const Wires last = repeat(
      length_of(x, 0),
      {trial.weight({1, 8}), emit(ops::ListCreate{}, {length_of(x, 0)}), x,
       emit(ops::ListFromTensor{}, {x})},
      [&](Wire round, const Wires& in) {
        const Wire h = tanh(matmul(in[0], round.constant(w)) * 0.2 + read_row(in[2], in[3], round));
        return Wires{h, emit(ops::ListSet{}, {in[1], round, h})};
      });
  trial.output(emit(ops::ListJoin{DType::float32, {1, 8}}, {last[1]}));
  trial.output(last[0]);
  return trial;
}

Trial scan_over_list() {
  return scan([](Wire, Wire rows, Wire round) {
    return emit(ops::ListGet{DType::float32, {1, 8}}, {rows, round});
  });
}

void expect_rounds_allocate_nothing(Trial trial) {
  runtime::Engine engine = simplified_engine(trial.graph);
  for (const std::int64_t length : {3, 0, 100, 1}) {
    const Inputs inputs{trial.random({length, 1, 8})};
    EXPECT_TRUE(runs_like(trial.graph, engine, inputs)) << length;
    EXPECT_EQ(allocations_of_run(engine, inputs), 0) << length;
  }
}

TEST(Loops, ReadAndWriteListsWithoutAllocating) {
  expect_rounds_allocate_nothing(scan_over_list());
}

TEST(Loops, SliceByTheirCounterWithoutANewPlan) {
  expect_rounds_allocate_nothing(scan([](Wire x, Wire, Wire round) {
    return reshape(slice(x, 0, round, round + 1), {1, 8});
  }));
}

TEST(Loops, TakeSlicesThatGrowAndRunOffTheEnd) {
  Trial trial;
  const Wire x = free_input(trial.graph, {any_size, 2});
  trial.output(repeat(length_of(x, 0) + 2, {trial.weight({2}), x}, [](Wire round, const Wires& in) {
    return Wires{in[0] + reduce(ops::Reduce::Kind::sum, slice(in[1], 0, round, round * 2), {0})};
  })[0]);
  runtime::Engine engine = simplified_engine(trial.graph);
  EXPECT_TRUE(runs_like(trial.graph, engine, {trial.random({40, 2})}));
}

TEST(Loops, AppendToACarriedTensorWithoutChangingEarlierResults) {
  Trial trial;
  const Wire x = free_input(trial.graph, {any_size, 3});
  const Wire count = free_input(trial.graph, {}, DType::int64);
  const Wires last = repeat(count, {x, x}, [](Wire, const Wires& in) {
    return Wires{concat({in[0], slice(in[0], 0, -1) + 1}, 0), in[0]};
  });
  trial.output(last[0]);
  trial.output(last[1]);
  runtime::Engine engine = simplified_engine(trial.graph);
  const Inputs first{trial.random({2, 3}), integers({}, {50})};
  const Tensor kept = engine.run(first)[0];
  for (const std::int64_t rounds : {70, 0, 1, 9}) {
    EXPECT_TRUE(runs_like(trial.graph, engine, {trial.random({1, 3}), integers({}, {rounds})}));
  }
  EXPECT_TRUE(agrees(kept, evaluate(trial.graph, first)[0]));
}

TEST(Loops, WriteOneListFromInnerLoopsAndBranches) {
  Trial trial;
  const Wire x = free_input(trial.graph, {2});
  const Wire count = free_input(trial.graph, {}, DType::int64);
  const auto append_if_even = [](Wire round, const Wires& in) {
    return branch(
        equal(round % index_in(round, 2), index_in(round, 0)), in,
        [](const Wires& own) {
          return Wires{emit(ops::ListSplice{}, {own[0], emit(ops::ListLength{}, {own[0]}), own[1]}),
                       own[1] + 1};
        },
        [](const Wires& own) { return own; });
  };
  const Wires last =
      repeat(count, {emit(ops::ListCreate{}, {index_in(x, 0)}), x},
             [&](Wire round, const Wires& in) { return repeat(round, in, append_if_even); });
  trial.output(emit(ops::ListJoin{DType::float32, {2}, true, 1}, {last[0]}));
  runtime::Engine engine = simplified_engine(trial.graph);
  const Inputs inputs{floats({2}, {0, 10}), integers({}, {4})};
  EXPECT_TRUE(agrees(engine.run(inputs)[0], floats({2, 4}, {0, 1, 2, 3, 10, 11, 12, 13})));
  EXPECT_TRUE(runs_like(trial.graph, engine, inputs));
  EXPECT_EQ(allocations_of_run(engine, inputs), 0);
}

TEST(Loops, ThatCountPastTheLimitAreRefusedBeforeTheirFirstRound) {
  Trial trial = scan_over_list();
  runtime::Engine engine = simplified_engine(trial.graph);
  const Limits limits{.rounds = 20};
  {
    const Budget budget(limits);
    engine.run(Inputs{trial.random({20, 1, 8})});
  }
  const Budget budget(limits);
  const Inputs inputs{trial.random({21, 1, 8})};
  EXPECT_KIND(engine.run(inputs), ErrorKind::limit);
  EXPECT_REFUSED(evaluate(trial.graph, inputs), "rounds is past the limit of 20");
  // Neither spent a round.
  Budget::spend(&Limits::rounds, 20, "the rest");
}

TEST(Loops, RunAgainAfterTheHostStoppedOne) {
  Trial trial = scan_over_list();
  runtime::Engine engine = simplified_engine(trial.graph);
  const Inputs inputs{trial.random({30, 1, 8})};
  struct Stopped {};
  static int polls = 0;
  {
    const Host host({.poll = [] {
      if (++polls % 40 == 0) throw Stopped();
    }});
    EXPECT_THROW(engine.run(inputs), Stopped);
  }
  EXPECT_TRUE(inputs[0].is_sole_handle());
  EXPECT_TRUE(runs_like(trial.graph, engine, inputs));
}

TEST(Branches, RunOnKernelsAndNeverReturnTheirOperands) {
  Trial trial;
  const Wire x = free_input(trial.graph, {any_size, 8});
  const Wire condition = free_input(trial.graph, {}, DType::boolean);
  const Tensor w = trial.random({8, 8});
  trial.output(branch(
      condition, {x}, [&](const Wires& in) { return Wires{matmul(in[0], in[0].constant(w))}; },
      [](const Wires& in) { return in; })[0]);
  runtime::Engine engine = simplified_engine(trial.graph);
  for (const bool holds : {false, true}) {
    const Inputs inputs{trial.random({3, 8}), Tensor::of<bool>({}, {holds})};
    EXPECT_TRUE(runs_like(trial.graph, engine, inputs));
    EXPECT_EQ(allocations_of_run(engine, inputs), 0);
    EXPECT_NE(engine.run(inputs)[0].bytes().data(), inputs[0].bytes().data());
    EXPECT_EQ(engine.profile(inputs).size(), holds ? 1 : 0);
  }
}

// This is how PyTorch exports `squeeze`, and a layer that also takes its input without a batch.
TEST(Branches, ThatDifferInRankAreFollowedByOneGraphForEachRank) {
  Trial trial;
  const Wire x = free_input(trial.graph, {any_size, any_size, 8});
  const auto unchanged = [](const Wires& in) { return in; };
  const Wire squeezed = branch(
      equal(length_of(x, 1), index_in(x, 1)), {x},
      [](const Wires& in) { return Wires{squeeze(in[0], {1})}; }, unchanged)[0];
  const Wire rank = length_of(emit(ops::ShapeOf{}, {squeezed}), 0);
  const Wire y = branch(
      equal(rank, index_in(x, 2)), {squeezed},
      [](const Wires& in) { return Wires{unsqueeze(in[0], {0})}; }, unchanged)[0];
  trial.output(tanh(y) * 2);
  runtime::Engine engine = simplified_engine(trial.graph);
  const std::int64_t at_first_shape = allocations_of_run(engine, {trial.random({2, 1, 8})});
  EXPECT_LT(allocations_of_run(engine, {trial.random({3, 1, 8})}), at_first_shape / 5);
  for (const Sizes& shape : {Sizes{5, 1, 8}, {5, 2, 8}, {0, 1, 8}}) {
    const Inputs inputs{trial.random(shape)};
    EXPECT_TRUE(runs_like(trial.graph, engine, inputs));
    EXPECT_EQ(allocations_of_run(engine, inputs), 0);
  }
}

}  // namespace
}  // namespace netlift::test
