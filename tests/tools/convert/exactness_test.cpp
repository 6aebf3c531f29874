// Edge cases of values and sizes that a conversion must get right. tests/frameworks runs the same
// cases on the real runtimes.
#include <cfloat>
#include <cmath>

#include "compose/deferred.h"
#include "compose/special.h"
#include "netlift/netlift.h"
#include "ops/conv.h"
#include "ops/detections.h"
#include "ops/linear_algebra.h"
#include "ops/lists.h"
#include "ops/pool.h"
#include "ops/repeat.h"
#include "ops/require.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "support/model_builder.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "tensor/random.h"

namespace netlift {
namespace {

using namespace test;

class ExactConversion : public ::testing::TestWithParam<TargetFormat> {
 protected:
  Conversion converted(const Model& model, std::vector<NamedTensor> inputs = {},
                       std::optional<double> tolerance = {}) const {
    return convert(
        model, path_,
        {.to = GetParam(), .inputs = std::move(inputs), .tolerance = tolerance, .threads = 1});
  }

  Results run(const std::vector<NamedTensor>& inputs) const {
    return Session(Model::load(path_), {.threads = 1}).run(inputs);
  }

  bool has_layer(const std::string& type) const {
    const Model model = Model::load(path_);
    return std::ranges::count(model.layers(), type, &Layer::type) > 0;
  }

  bool is_onnx() const { return GetParam() == TargetFormat::onnx; }

  ModelBuilder builder_;
  const Scratch scratch_;
  const std::string path_ = scratch_ / "model";
};

INSTANTIATE_TEST_SUITE_P(, ExactConversion,
                         ::testing::Values(TargetFormat::onnx, TargetFormat::paddle),
                         [](const auto& tested) {
                           return tested.param == TargetFormat::onnx ? "onnx" : "paddle";
                         });

TEST_P(ExactConversion, TheCheckFindsAFaultAtOneSmallSize) {
  const Wire x = builder_.input("x", {1, Dim::symbol("length")});
  const auto guess = [](Graph&, const std::vector<Wire>& known) {
    return std::vector{known[0] + (known[0].shape()[1] == 1 ? 1 : 2)};
  };
  const Model model = builder_.finish({{"y", emit(ops::Deferred{guess, {x.fact()}}, {x})}});
  EXPECT_REFUSED(converted(model), "where \"x\" is [1, 1]");
  EXPECT_REFUSED(converted(model, {{"x", counting({1, 5})}}), "where \"x\" is [1, 1]");
}

TEST_P(ExactConversion, PaddlesOrderOfTiesCountsOnlyInTheUsersInputs) {
  const Wire x = builder_.input("x", {40}, DType::int64);
  const ops::TopK op{.ties = ops::TopK::Ties::as_selection};
  const Model model = builder_.finish({{"places", emit_all(op, {x, x.integers({5})})[1]}});
  EXPECT_EQ(converted(model).notes.size(), is_onnx() ? 1 : 0);
  if (is_onnx()) {
    EXPECT_REFUSED(converted(model, {{"x", Tensor(DType::int64, {40})}}), "failed its check");
  }
}

TEST_P(ExactConversion, TheCheckTriesOtherValuesAfterADivisionByZeroOrOnlyNaN) {
  const Wire n = builder_.input("n", {64}, DType::int32);
  const Wire x = builder_.input("x", {64});
  const Model model =
      builder_.finish({{"share", 12 / n}, {"root", unary(UnaryFunction::sqrt, x - 1)}});
  EXPECT_THAT(converted(model).notes, ::testing::IsEmpty());
}

TEST_P(ExactConversion, TheCheckSwitchesOffAFlagThatTheSourceRefuses) {
  const Wire is_off =
      unary(UnaryFunction::invert, builder_.input("training", {16}, DType::boolean));
  converted(builder_.finish(
      {{"y", emit(ops::Require{"it trains"}, {builder_.input("x", {2}), is_off})}}));
}

TEST_P(ExactConversion, Float64KeepsAllItsDigits) {
  using enum UnaryFunction;
  const Wire x = builder_.input("x", {batch, 5, 2}, DType::float64);
  const Wire kernel = x.constant(random_tensor(DType::float64, {2, 2, 3}, 1));
  std::vector<std::pair<std::string, Wire>> outputs{{"conv", emit(ops::Conv{{{2}}}, {x, kernel})},
                                                    {"acosh", unary(acosh, x + 2)},
                                                    {"tail", unary(erf, x * 9)}};
  for (const UnaryFunction function : {erf, asin, acos, atan, asinh, atanh})
    outputs.emplace_back(std::to_string(outputs.size()), unary(function, x));
  converted(builder_.finish(outputs), {{"x", random_tensor(DType::float64, {2, 5, 2}, 2)}}, 1e-13);
}

TEST_P(ExactConversion, UnsignedIntegersKeepTheirOrderAndWrap) {
  const Wire x = builder_.input("x", {4}, DType::int64);
  std::vector<std::pair<std::string, Wire>> outputs;
  for (const DType dtype : {DType::uint16, DType::uint32, DType::uint64}) {
    const Wire bits = cast(x, dtype);
    for (const Wire y : {reduce(ops::Reduce::Kind::max, bits, {0}),
                         reduce(ops::Reduce::Kind::sum, bits * bits, {0}),
                         emit_all(ops::TopK{}, {bits, x.integers({2})})[1]}) {
      outputs.emplace_back(std::to_string(outputs.size()), cast(y, DType::int64));
    }
  }
  converted(builder_.finish(outputs),
            {{"x", Tensor::of<std::int64_t>({4}, {3, -1, INT64_MAX, -70000})}});
}

TEST_P(ExactConversion, ShiftsByComputedAmountsReachTheLastBit) {
  const Wire x = builder_.input("x", {4}, DType::int32);
  const Wire n = builder_.input("n", {4}, DType::int32);
  converted(builder_.finish({{"left", binary(BinaryFunction::shift_left, x, n)},
                             {"right", binary(BinaryFunction::shift_right, x, n)}}),
            {{"x", Tensor::of<std::int32_t>({4}, {-9, 7, INT32_MIN, 1})},
             {"n", Tensor::of<std::int32_t>({4}, {1, 40, 31, 31})}});
}

TEST_P(ExactConversion, LinearAlgebraIsDecomposedOrRefusedByName) {
  using enum ops::MatrixFunction::Kind;
  const Wire a = builder_.input("a", {batch, 4, 4}, DType::float64);
  const Wire b = a.constant(random_tensor(DType::float64, {4, 2}, 1));
  const auto function = [](ops::MatrixFunction::Kind kind, Wire x) {
    return emit_all(ops::MatrixFunction{kind}, {x});
  };
  const Model model =
      builder_.finish({{"det", function(determinant, a)[0]},
                       {"sign", function(log_determinant, a)[0]},
                       {"log", function(log_determinant, a)[1]},
                       {"inverse", function(inverse, a)[0]},
                       {"cholesky", function(cholesky, matmul(a, move_axis(a, 1, 2)))[0]},
                       {"indefinite", function(cholesky, a - 2)[0]},
                       {"full", emit(ops::Solve{}, {a, b})},
                       {"upper", emit(ops::Solve{ops::Solve::Part::upper, true}, {a, b})}});
  converted(model, {{"a", random_tensor(DType::float64, {2, 4, 4}, 2)}}, 1e-11);

  ModelBuilder other;
  const Wire values = other.layer("svd", {}, [&] {
    return function(singular_values, other.input("a", {2, 2}))[0];
  });
  EXPECT_REFUSED(converted(other.finish({{"y", values}})), "\"svd\"");
}

TEST_P(ExactConversion, GammaFunctionsHoldOnBothSidesOfZero) {
  using enum ops::Special::Function;
  const Wire x = builder_.input("x", {9}, DType::float64);
  converted(builder_.finish({{"lgamma", special(log_gamma, {x})},
                             {"digamma", special(digamma, {x})},
                             {"erfinv", special(inverse_erf, {x})}}),
            {{"x", Tensor::of<double>({9}, {-7.3, -2, -0.999, 0, 0.01, 0.5, 1, 4.5, 90})}}, 1e-12);
}

TEST_P(ExactConversion, RoundsToBFloat16AsTheSourceDoes) {
  const Wire x = builder_.input("x", {5});
  converted(builder_.finish({{"y", cast(cast(x, DType::bfloat16), DType::float32)}}),
            {{"x", floats({5}, {257, 259, -0.3, 511.5, INFINITY})}}, 0);
}

TEST_P(ExactConversion, ABackwardSliceFromBeforeItsAxisIsEmpty) {
  const Wire x = builder_.input("x", {batch});
  converted(builder_.finish({{"y", slice(x, 0, -4, ops::Slice::before_first, -1)}}));
  EXPECT_EQ(run({{"x", counting({2})}})[0].size(), 0);
}

TEST_P(ExactConversion, AnyOfAnEmptyTensorIsFalse) {
  const Wire x = builder_.input("x", {batch}, DType::boolean);
  converted(builder_.finish({{"any", reduce(ops::Reduce::Kind::max, x, {0})}}));
  EXPECT_FALSE(run({{"x", Tensor(DType::boolean, {0})}})[0].values<bool>()[0]);
}

TEST_P(ExactConversion, AnAssertionStillStopsTheRun) {
  const Wire x = builder_.input("x", {2});
  const Wire holds = compare(ops::Compare::Relation::less, x, x.scalar(5));
  converted(builder_.finish({{"y", emit(ops::Require{"too large"}, {x, holds})}}));
  EXPECT_EQ(run({{"x", floats({2}, {1, 4})}})[0].values<float>()[1], 4);
  EXPECT_THROW(run({{"x", floats({2}, {1, 6})}}), Error);
}

TEST_P(ExactConversion, BoxesLessThanAPixelApartDoNotOverlap) {
  const Wire boxes = builder_.input("boxes", {1, 2, 4});
  const Wire scores = builder_.input("scores", {1, 1, 2});
  const Model model = builder_.finish(
      {{"rows", emit(ops::Detections{.iou_threshold = 0.1, .border = 1}, {boxes, scores})}});
  converted(model);
  const Results found = run({{"boxes", floats({1, 2, 4}, {0, 0, 0, 9, 0.25, 0, 0.25, 9})},
                             {"scores", floats({1, 1, 2}, {0.9, 0.8})}});
  EXPECT_EQ(found[0].shape(), (Sizes{2, 6}));
}

TEST_P(ExactConversion, AListIsMeasuredBeforeItGrows) {
  const Wire x = builder_.input("x", {batch, 2});
  const Wire none = emit(ops::ListCreate{}, {x.integers({0})});
  const Wire length = emit(ops::ListLength{}, {none});
  const Wire place = select(compare(ops::Compare::Relation::less, length, length), -length, length);
  const Wire one = emit(ops::ListSet{.grows = true}, {none, place, x});
  converted(builder_.finish({{"y", emit(ops::ListJoin{x.dtype(), Shape::unknown(2)}, {one})}}));
}

class ExactOnnxConversion : public ExactConversion {};

INSTANTIATE_TEST_SUITE_P(, ExactOnnxConversion, ::testing::Values(TargetFormat::onnx));

TEST_P(ExactOnnxConversion, AListOfNoItemsIsJoinedToAnEmptyTensor) {
  const Wire x = builder_.input("x", {batch, 3});
  const Wire rows = emit(ops::ListFromTensor{}, {x});
  converted(builder_.finish({{"y", emit(ops::ListJoin{x.dtype(), {3}}, {rows})}}));
  EXPECT_EQ(run({{"x", counting({0, 3})}})[0].shape(), (Sizes{0, 3}));
}

TEST_P(ExactConversion, AnEmptyAxisStaysEmptyWhenItIsBroadcast) {
  const Wire x = builder_.input("x", {batch});
  const Wire like = builder_.input("like", {Dim::symbol("length")});
  converted(builder_.finish({{"y", expand(x, {size_of(like, 0)})}}));
  EXPECT_EQ(run({{"x", counting({0})}, {"like", counting({1})}})[0].size(), 0);
}

TEST_P(ExactConversion, AMaxPoolingSkipsNaNWhereItsSourceDoes) {
  const Wire x = builder_.input("x", {1, 6, 1});
  converted(builder_.finish(
      {{"y", emit(
                 ops::Pool{
                     .kind = ops::Pool::Kind::max, .size = {2}, .window = {{2}}, .skips_nan = true},
                 {x})}}));
  EXPECT_THAT(run({{"x", floats({1, 6, 1}, {1, NAN, NAN, 2, NAN, -INFINITY})}})[0].values<float>(),
              ::testing::ElementsAre(1, 2, -FLT_MAX));
}

TEST_P(ExactConversion, SevenAxesAreSlicedRepeatedAndRanked) {
  const Wire x = builder_.input("x", {batch, 2, 1, 1, 2, 1, 3});
  converted(builder_.finish({{"first", slice(x, 1, 0, 1)},
                             {"backwards", slice(x, 0, -1, ops::Slice::before_first, -2)},
                             {"tiled", emit(ops::Tile{}, {x, x.integers({2, 1, 3, 1, 1, 1, 2})})},
                             {"expanded", expand(x, {4, 1})},
                             {"softmax", emit(ops::Softmax{4}, {x})},
                             {"argmax", emit_all(ops::TopK{}, {x, x.integers({1})})[1]}}));
}

TEST_P(ExactConversion, PaddingKeepsAllBitsOfALargeInteger) {
  const Wire x = builder_.input("x", {2}, DType::int64);
  const Wire fill = x.constant(Tensor::of<std::int64_t>({}, {(std::int64_t{1} << 60) + 1}));
  converted(
      builder_.finish({{"y", emit(ops::Pad{}, {x, reshape(x.integers({1, 1}), {1, 2}), fill})}}));
}

TEST_P(ExactConversion, ARunningProductTakesAnyLength) {
  const Wire x = builder_.input("x", {batch});
  converted(builder_.finish(
      {{"y", emit(ops::Accumulate{ops::Accumulate::Kind::product, 0, true, true}, {x})}}));
  EXPECT_THAT(run({{"x", floats({3}, {2, 3, 4})}})[0].values<float>(),
              ::testing::ElementsAre(12, 4, 1));
}

TEST_P(ExactConversion, NoOperatorIsWrittenThatWouldDropANaNOrAnInfinity) {
  const Wire x = builder_.input("x", {batch, 3});
  converted(builder_.finish({{"y", activate({Activation::Kind::clip, 0.25, infinity}, x)}}));
  const Results results = run({{"x", floats({1, 3}, {NAN, INFINITY, -INFINITY})}});
  EXPECT_THAT(results[0].values<float>(),
              ::testing::ElementsAre(::testing::IsNan(), INFINITY, 0.25));
  EXPECT_TRUE(has_layer(is_onnx() ? "Clip" : "brelu"));
}

}  // namespace
}  // namespace netlift
