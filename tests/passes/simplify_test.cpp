#include "passes/simplify.h"

#include <cmath>
#include <random>

#include "compose/einsum.h"
#include "compose/expression.h"
#include "compose/math.h"
#include "eval/evaluate.h"
#include "ops/conv.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/reshape.h"
#include "ops/softmax.h"
#include "support/tensors.h"
#include "tensor/random.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using Build = std::function<Wire(Wire)>;

Wire weight(Wire like, Sizes shape) {
  return like.constant(random_tensor(DType::float32, std::move(shape), like.graph().value_count()));
}

Wire conv(Wire x, std::int64_t filters, std::int64_t size = 1) {
  return emit(ops::Conv{}, {x, weight(x, {size, size, x.shape()[-1].number(), filters})});
}

Wire channels_first_conv(Wire x, std::int64_t filters) {
  return move_axis(conv(move_axis(x, 1, -1), filters), -1, 1);
}

// Simplifies a graph whose batch is free, checks that its answer stays, and names its operators.
std::vector<std::string> simplified(const Sizes& shape, const Build& build) {
  Graph graph;
  const Wire x(graph,
               graph.add_input("x", DType::float32, Shape(shape).with(0, Dim::symbol("batch"))));
  graph.add_output("y", build(x).value());
  const Graph simple = simplify(graph);
  const std::array inputs{random_tensor(DType::float32, shape, 7, -4, 4)};
  const Tensor expected = evaluate(graph, inputs)[0];
  EXPECT_TRUE(agrees(evaluate(simple, inputs)[0], expected, 1e-5));
  EXPECT_TRUE(
      agrees(evaluate(specialize(simple, std::array{Shape(shape)}), inputs)[0], expected, 1e-5));
  std::vector<std::string> names;
  for (const Node& node : simple.nodes()) names.emplace_back(node.op.name());
  return names;
}

TEST(Simplify, FoldsBatchNormAndPaddingIntoAConvolution) {
  const auto build = [](Wire x) {
    const Wire y = weight(x, {4}) + conv(pad(x, {0, 1, 0, 0}, {0, 2, 1, 0}), 4, 3);
    return (y - weight(x, {4})) / (weight(x, {4}) + 2) * weight(x, {1, 1, 1, 4}) + weight(x, {4});
  };
  EXPECT_THAT(simplified({2, 5, 4, 3}, build), ElementsAre("Conv", "Binary"));
}

TEST(Simplify, DropsAProductWithOnesUnlessItBroadcasts) {
  const auto times_ones = [](const Sizes& leading) {
    return [=](Wire x) {
      return x * expand(x.scalar(1), {x.integers(leading), sizes_of(x, 0, 2)});
    };
  };
  EXPECT_THAT(simplified({2, 3}, [&](Wire x) { return relu(times_ones({})(x)); }),
              ElementsAre("Activate"));
  EXPECT_THAT(simplified({2, 3}, times_ones({4})), ::testing::Contains("Binary"));
}

TEST(Simplify, KeepsADivisionOutOfWeightsThatOnlyCount) {
  const auto build = [](Wire x) {
    const Wire count = matmul(x * 0 + 41, x.constant(Tensor::of<float>({1, 1}, {1})));
    return unary(UnaryFunction::floor, count / 41);
  };
  EXPECT_THAT(simplified({2, 1}, build),
              ElementsAre("Binary", "Binary", "MatMul", "Binary", "Unary"));
}

TEST(Simplify, DoesNotRepeatAProductThatIsReadTwice) {
  const auto build = [](Wire x) {
    const Wire y = conv(x, 3);
    return y * weight(x, {3}) + y;
  };
  EXPECT_THAT(simplified({1, 2, 2, 3}, build), ElementsAre("Conv", "Binary", "Binary"));
}

TEST(Simplify, LeavesAScaleThatIsNotPerChannelOrNotFinite) {
  EXPECT_THAT(simplified({1, 3, 3, 3},
                         [](Wire x) {
                           return conv(x, 3) * weight(x, {3, 1});
                         }),
              ElementsAre("Conv", "Binary"));
  EXPECT_THAT(simplified({1, 3, 3, 3}, [](Wire x) { return conv(x, 3) / 0; }),
              ElementsAre("Conv", "Binary"));
}

TEST(Simplify, FoldsABiasAndScaleOfSeveralHeads) {
  const auto build = [](Wire x) {
    return (einsum("abc,cde->abde", {x, weight(x, {4, 2, 3})}) + weight(x, {2, 3})) * 0.5;
  };
  EXPECT_THAT(simplified({2, 5, 4}, build), ElementsAre("MatMul", "Binary", "Reshape"));
}

TEST(Simplify, FoldsAScaleWhereAShapeIsReadForAReshapeThatMayCopyASize) {
  const auto build = [](Wire x) {
    const Wire y = matmul(x, weight(x, {3, 4}));
    return emit(ops::Reshape{.zero_copies = true},
                {y * weight(x, {4}), size_list(x, {2, size_of(y, 0), 2})});
  };
  EXPECT_THAT(simplified({5, 3}, build), ::testing::Not(::testing::Contains("Binary")));
}

TEST(Simplify, FoldsZeroPaddingIntoAMaximumOnlyAfterARectifier) {
  const auto pool = [](Wire x) {
    return emit(ops::Pool{ops::Pool::Kind::max, {3}, {.strides = {2}}},
                {pad(x, {0, 1, 0}, {0, 1, 0})});
  };
  EXPECT_THAT(simplified({2, 7, 3}, pool), ElementsAre("Pad", "Pool"));
  EXPECT_THAT(simplified({2, 7, 3}, [&](Wire x) { return pool(relu(x)); }),
              ElementsAre("Activate", "Pool"));
}

std::vector<std::string> simplified(std::string_view formula) {
  SCOPED_TRACE(formula);
  return simplified({2, 5, 9}, [&](Wire x) {
    return expression(formula, {x}, {weight(x, {9}), weight(x, {9})});
  });
}

TEST(Simplify, RecognizesActivationsThatAreSpelledOut) {
  for (const char* formula :
       {"x * (relu6(x + 3) * (1 / 6))", "relu6(x + 3) * x / 6", "relu6(3 + x) / 6",
        "sigmoid(x) * x", "x * tanh(softplus(x))", "0.5 * x * (1 + erf(x / 1.4142135))",
        "x * (0.5 * (erf(x * sqrt(0.5)) + 1))",
        "0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3)))",
        "0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x * x * x)))", "maximum(0.2 * x, x)",
        "minimum(maximum(x, 0), 2)"}) {
    EXPECT_THAT(simplified(formula), ElementsAre("Activate")) << formula;
  }
  EXPECT_THAT(simplified("relu(x) + -w0 * relu(-x)"), ElementsAre("Binary"));
}

TEST(Simplify, JoinsBoundsInEitherOrderUnlessTheyCross) {
  EXPECT_THAT(simplified("maximum(minimum(x, 1), 0)"), ElementsAre("Activate"));
  EXPECT_THAT(simplified("minimum(maximum(x, 2), 1)"), ElementsAre("Activate"));
  EXPECT_THAT(simplified("maximum(minimum(x, 1), 2)"), ElementsAre("Activate", "Activate"));
}

TEST(Simplify, LeavesWhatOnlyResemblesAnActivation) {
  for (const char* formula : {"x * sigmoid(1.702 * x)", "0.4 * x * (1 + erf(x / sqrt(2)))",
                              "0.5 * x * (1 + erf(x / 1.41))", "maximum(2 * x, x)"}) {
    EXPECT_GT(simplified(formula).size(), 1) << formula;
  }
}

Wire mean(Wire x) { return reduce(ops::Reduce::Kind::mean, x, {-1}, true); }

TEST(Simplify, RecognizesNormalizationsThatAreSpelledOut) {
  const auto variance = [](Wire x) {
    return mean(unary(UnaryFunction::square, x - mean(x))) + 0.1;
  };
  EXPECT_THAT(
      simplified({2, 9},
                 [&](Wire x) { return (x - mean(x)) / unary(UnaryFunction::sqrt, variance(x)); }),
      ElementsAre("Normalize"));
  EXPECT_THAT(simplified({2, 9},
                         [&](Wire x) {
                           const Wire inverse =
                               unary(UnaryFunction::rsqrt, variance(x)) * weight(x, {9});
                           return x * inverse + (weight(x, {9}) - mean(x) * inverse);
                         }),
              ElementsAre("Normalize", "Binary", "Binary"));
  EXPECT_THAT(simplified("x * rsqrt(mean(x * x, -1, true) + 0.1)"), ElementsAre("Normalize"));
  EXPECT_GT(
      simplified("(x - mean(x, 1, true)) / sqrt(mean(square(x - mean(x, 2, true)), 2, true) + 0.1)")
          .size(),
      1);
}

TEST(Simplify, LeavesNoTransposeInsideAChannelsFirstNetwork) {
  const auto build = [](Wire x) {
    const Wire stem = relu(channels_first_conv(x, 4) * weight(x, {4, 1, 1}));
    const Wire gate = channels_first_conv(reduce(ops::Reduce::Kind::mean, stem, {2, 3}, true), 4);
    const Wire joined = concat({stem + channels_first_conv(stem * gate, 4), stem}, 1);
    return reduce(ops::Reduce::Kind::max,
                  channels_first_conv(pad(joined, {0, 0, 1, 0}, {0, 0, 0, 2}), 2), {2, 3});
  };
  EXPECT_EQ(std::ranges::count(simplified({2, 3, 5, 4}, build), "Transpose"), 1);
}

// One random operator of those that transposes sink through, on a tensor of any rank above 1.
Wire random_step(Wire x, std::mt19937& random) {
  const auto axis = static_cast<std::int64_t>(1 + random() % (x.rank() - 1));
  Axes one_side(x.rank());
  one_side[axis] = 1;
  switch (random() % 11) {
    case 0: return x * weight(x, {x.shape()[-1].number()});
    case 1: return concat({x, relu(x)}, axis);
    case 2: return pad(x, one_side, Axes(x.rank()));
    case 3: return slice(x, axis - x.rank(), -1, ops::Slice::before_first, -2);
    case 4: return x - reduce(ops::Reduce::Kind::mean, x, {axis}, true);
    case 5: return x.rank() > 2 ? reduce(ops::Reduce::Kind::max, x, {axis}) : x;
    case 6: return emit(ops::Softmax{axis}, {x});
    case 7: return emit(ops::Normalize{{axis}, 0.5}, {x});
    case 8: return matmul(x, weight(x, {x.shape()[-1].number(), 3})) + weight(x, {3});
    default: return move_axis(x, axis, 1 + random() % (x.rank() - 1));
  }
}

TEST(Simplify, KeepsTheAnswerOfRandomGraphs) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    simplified({2, 3, 1, 4, 2}, [&](Wire x) {
      for (int step = 0; step < 8; ++step) x = random_step(x, random);
      return x;
    });
  }
}

TEST(Specialize, KeepsTheIdentityOfWeights) {
  Graph graph;
  const Wire x(graph, graph.add_input("x", DType::float32, {Dim::unknown(), 100}));
  graph.add_output("y", (matmul(x, weight(x, {100, 100})) * 2).value());
  const Graph simple = simplify(graph);
  const auto weights_at = [&](std::int64_t batch) {
    const Graph fixed = specialize(simple, std::array{Shape{batch, 100}});
    return fixed.fact(fixed.nodes().front().inputs[1]).constant;
  };
  EXPECT_TRUE(weights_at(1) == weights_at(5));
}

}  // namespace
}  // namespace netlift::test
