#include <random>

#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "free_graph.h"
#include "ops/shape_of.h"

namespace netlift::test {
namespace {

// Grows a graph of float tensors of rank 3. Their sizes are free, so that whether one is 1, and
// broadcasts, or 0, or does not fit at all, shows only in a run.
class RandomGraph {
 public:
  explicit RandomGraph(unsigned seed) : random_(seed) {
    for (int input = 0; input < 2; ++input) {
      values_.push_back(
          free_input(trial.graph, {any_size, any_size, input == 0 ? Dim(4) : any_size}));
    }
    count_ = free_input(trial.graph, {}, DType::int64);
    while (values_.size() < 9) {
      try {
        values_.push_back(
            next_value(values_[values_.size() - 1 - below(2)], values_[below(values_.size())]));
      } catch (const Error&) {
        // The operands' fixed sizes do not suit the operator.
        continue;
      }
    }
    trial.output(values_.back());
    trial.output(values_[below(values_.size())]);
  }

  std::vector<Tensor> random_inputs() {
    const Sizes lengths{0, 1, 1, 2, 3, 4, 4, 17};
    const Sizes first{lengths[below(8)], lengths[below(8)], 4};
    Sizes second = first;
    for (std::int64_t& size : second) size = below(3) == 0 ? 1 : size;
    return {trial.random(first), trial.random(second), integers({}, {below(4)})};
  }

  Trial trial;

 private:
  std::int64_t below(std::size_t bound) { return static_cast<std::int64_t>(random_() % bound); }

  Wire next_value(Wire x, Wire y) {
    const std::int64_t axis = below(3);
    switch (below(16)) {
      case 0: return x + y;
      case 1: return tanh(x * y + trial.weight({}));
      case 2: return select(x > y + 0.1234, x, y + 0.1234);
      case 3: return relu(matmul(x, trial.weight({4, 4})) + trial.weight({4}));
      case 4: return matmul(x, transpose(y, {0, 2, 1}));
      case 5: return softmax(x, axis);
      case 6: return x - reduce(ops::Reduce::Kind::sum, y, {axis}, true);
      case 7: return move_axis(x, axis, (axis + 1) % 3);
      case 8: return concat({x, y}, axis);
      case 9: return slice(x, axis, below(2), count_);
      case 10: return slice(x, axis, below(2), -below(2) - 1);
      case 11: return pad(x, {0, below(2), 0}, {below(2), 0, 0});
      case 12: return expand(x, {emit(ops::ShapeOf{}, {y})});
      case 13: return reshape(x, {size_of(x, 1), size_of(x, 0), size_of(x, 2)});
      case 14:
        return branch(
            length_of(x, axis) > count_, {x, y},
            [](const Wires& in) { return Wires{in[0] * in[1]}; },
            [](const Wires& in) { return Wires{in[1]}; })[0];
      default:
        return repeat(count_, {x, y},
                      [](Wire, const Wires& in) { return Wires{sigmoid(in[0] + in[1])}; })[0];
    }
  }

  std::mt19937 random_;
  Wires values_;
  Wire count_;
};

TEST(ChangingShapes, OneEngineAgreesWithTheReferenceOnRandomGraphs) {
  int answered = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    RandomGraph random(seed);
    const Graph& graph = random.trial.graph;
    runtime::Engine engine = simplified_engine(graph, 1 + static_cast<int>(seed % 2));
    // An earlier result and its copy, to show that later runs leave it alone.
    std::pair<Tensor, Tensor> kept;
    for (int run = 0; run < 16; ++run) {
      const std::vector<Tensor> inputs = random.random_inputs();
      SCOPED_TRACE(text("seed ", seed, ", shapes ", inputs[0].shape(), " and ", inputs[1].shape()));
      try {
        evaluate(graph, inputs);
      } catch (const Error&) {
        // A rewrite may have dropped the node that fails. Either way the engine must go on working.
        refusal_of([&] { engine.run(inputs); });
        continue;
      }
      ++answered;
      ASSERT_NO_THROW(ASSERT_TRUE(runs_like(graph, engine, inputs)));
      ASSERT_TRUE(!kept.first || agrees(kept.first, kept.second, 0));
      kept.first = run % 3 == 0 ? engine.run(inputs)[0] : Tensor();
      if (kept.first) kept.second = kept.first.clone();
    }
  }
  EXPECT_GT(answered, 300);
}

TEST(ChangingShapes, MoreShapesThanPlansAreKeptStillRunRight) {
  Trial trial;
  trial.output(softmax(matmul(free_input(trial.graph, {any_size, 8}), trial.weight({8, 5})), 0));
  runtime::Engine engine = simplified_engine(trial.graph);
  for (std::int64_t run = 0; run < 100; ++run) {
    ASSERT_TRUE(runs_like(trial.graph, engine, {trial.random({run * 7 % 45, 8})}));
  }
}

TEST(ChangingShapes, AnOutputThatTheCallerFeedsBackSharesNoMemoryWithTheNext) {
  Trial trial;
  trial.output(concat({free_input(trial.graph, {any_size}), trial.weight({1})}, 0));
  runtime::Engine engine = simplified_engine(trial.graph);
  Tensor last = counting({20});
  for (int run = 0; run < 8; ++run) {
    const Tensor next = engine.run({&last, 1})[0];
    ASSERT_NE(next.bytes().data(), last.bytes().data());
    last = next;
  }
}

TEST(ChangingShapes, TheMemoryOfOneHugeRunIsGivenBack) {
  Trial trial;
  const Wire x = free_input(trial.graph, {any_size, 8});
  trial.output(softmax(matmul(x, trial.weight({8, 8})), 0));
  runtime::Engine engine = simplified_engine(trial.graph);
  const std::vector<Tensor> huge{Tensor(DType::float32, {100'000, 8})};
  const std::vector<Tensor> small{trial.random({2, 8})};
  engine.run(huge);
  EXPECT_GT(engine.backend().working_bytes(), 3'000'000);
  for (int run = 0; run < 300; ++run) engine.run(small);
  EXPECT_LT(engine.backend().working_bytes(), 100'000);
  EXPECT_TRUE(runs_like(trial.graph, engine, small));
  EXPECT_EQ(allocations_in([&] {
              for (int run = 0; run < 300; ++run) engine.run(small);
            }),
            0);
}

}  // namespace
}  // namespace netlift::test
