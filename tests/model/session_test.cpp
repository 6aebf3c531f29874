#include <limits>

#include "netlift/netlift.h"
#include "support/model_builder.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;

// Gives a - b and a + b.
Model two_by_two(const LoadOptions& options = {}) {
  ModelBuilder builder(options);
  const Wire a = builder.input("a", {batch, 2});
  const Wire b = builder.input("b", {batch, 2});
  builder.layer("twice", {}, [&] { return a * 2; });
  return builder.finish({{"less", a - b}, {"more", a + b}});
}

Model identity(const Shape& shape, DType dtype = DType::float32) {
  ModelBuilder builder;
  return builder.finish({{"y", builder.input("x", shape, dtype)}});
}

const Tensor a = floats({1, 2}, {5, 7});
const Tensor b = floats({1, 2}, {1, 2});

// The parameter is SessionOptions::reference.
class AnySession : public ::testing::TestWithParam<bool> {
 protected:
  static Session session_of(const Model& model) {
    return Session(model, {.threads = 1, .reference = GetParam()});
  }

  template <class T>
  static Tensor fed_as(DType dtype, T value) {
    return session_of(identity({}, dtype)).run(Tensor::of<T>({}, {value}))[0];
  }
};

INSTANTIATE_TEST_SUITE_P(, AnySession, ::testing::Bool(),
                         [](const auto& way) { return way.param ? "reference" : "fast"; });

TEST_P(AnySession, TakesAndGivesTensorsInOrderOrByName) {
  Session session = session_of(two_by_two());
  for (const Results& results :
       {session.run({a, b}), session.run({{"b", b}, {"a", a}}), session.run(std::vector{a, b})}) {
    ASSERT_EQ(results.size(), 2);
    EXPECT_EQ(results.begin()->name, "less");
    EXPECT_TRUE(agrees(results[0], floats({1, 2}, {4, 5})));
    EXPECT_TRUE(agrees(results["more"], floats({1, 2}, {6, 9})));
    EXPECT_REFUSED(results[2], "no output 2");
    EXPECT_REFUSED(results["mor"], "did you mean \"more\"?");
  }
}

TEST_P(AnySession, LeavesEarlierResultsAlone) {
  Session session = session_of(two_by_two());
  const Results first = session.run({a, b});
  const Tensor second = session.run({b, a})[0];
  session.run({a, a});
  session = session_of(identity({}));
  EXPECT_TRUE(agrees(first[0], floats({1, 2}, {4, 5})));
  EXPECT_TRUE(agrees(second, floats({1, 2}, {-4, -5})));
}

TEST_P(AnySession, SharesNoElementsWithItsInputsAndKeepsNoneOfThem) {
  Session session = session_of(identity({2}));
  Tensor input = counting({2});
  const Results results = session.run(input);
  input.values<float>()[0] = 9;
  EXPECT_TRUE(agrees(results[0], counting({2})));
  EXPECT_TRUE(input.is_sole_handle());
}

TEST_P(AnySession, NamesAWrongInputAndCarriesOn) {
  Session session = session_of(two_by_two());
  EXPECT_REFUSED(session.run(a),
                 "test.model: the model takes 2 inputs (\"a\" and \"b\") but was given 1");
  EXPECT_REFUSED(session.run({{"a", a}}), "nothing was given for input \"b\" (float32 [batch, 2])");
  EXPECT_REFUSED(session.run({a, Tensor()}), "nothing was given for input \"b\"");
  EXPECT_REFUSED(session.run({{"a", a}, {"a", b}}), "input \"a\" was given twice");
  EXPECT_REFUSED(session.run({{"a", a}, {"c", b}}), "no input named \"c\"");
  EXPECT_REFUSED(session.run({a, counting({1, 3})}),
                 "input \"b\" must have the shape [batch, 2] but [1, 3] was given");
  EXPECT_REFUSED(session.run({a, counting({3, 2})}),
                 "\"batch\" is 1 in input \"a\" [1, 2] but 3 in input \"b\" [3, 2]");
  EXPECT_TRUE(agrees(session.run({a, b})[0], floats({1, 2}, {4, 5})));
}

TEST_P(AnySession, WritesIntoTheCallersBuffersAndKeepsNoneOfThem) {
  Session session = session_of(two_by_two());
  std::vector<float> memory(4);
  const Tensor less = Tensor::view(DType::float32, {1, 2}, memory.data());
  const Tensor more = Tensor::view(DType::float32, {1, 2}, memory.data() + 2);
  session.run_into({a, b}, {less, more});
  session.run({b, a});
  EXPECT_THAT(memory, ::testing::ElementsAre(4, 5, 6, 9));
  EXPECT_TRUE(less.is_sole_handle());
}

TEST_P(AnySession, NamesAWrongBuffer) {
  Session session = session_of(two_by_two());
  const Tensor good = counting({1, 2});
  EXPECT_REFUSED(session.run_into({a, b}, {good}), "2 outputs but buffers were given for 1");
  EXPECT_REFUSED(session.run_into({a, b}, {good, Tensor()}),
                 "no buffer was given for output \"more\"");
  EXPECT_REFUSED(session.run_into({a, b}, {good, integers({1, 2}, {0, 0})}),
                 "output \"more\" is float32 but its buffer is int64");
  EXPECT_REFUSED(session.run_into({a, b}, {good, counting({2, 1})}),
                 "output \"more\" has the shape [1, 2] but its buffer has [2, 1]");
  EXPECT_REFUSED(session.run_into({a, b}, {good, good}), "\"more\" overlaps");
  EXPECT_REFUSED(session.run_into({a, good}, {good, counting({1, 2})}), "\"less\" overlaps");
  EXPECT_TRUE(good.is_sole_handle());
}

TEST_P(AnySession, AddsOnlyAMissingBatchOfOne) {
  const auto shape_after = [](const Shape& declared, const Sizes& given) {
    return session_of(identity(declared)).run(counting(given))[0].shape();
  };
  EXPECT_EQ(shape_after({batch, 2, 3}, {2, 3}), (Sizes{1, 2, 3}));
  EXPECT_EQ(shape_after({1, 3}, {3}), (Sizes{1, 3}));
  EXPECT_EQ(shape_after(Shape::unranked(), {3}), (Sizes{3}));
  EXPECT_REFUSED(shape_after({4, 3}, {3}), "must have the shape [4, 3]");
  EXPECT_REFUSED(shape_after({batch, 1}, {5}), "must have the shape [batch, 1]");
  EXPECT_REFUSED(shape_after({batch, 1, 3}, {3}), "but [3] was given");
  EXPECT_REFUSED(shape_after({}, {1}), "must have the shape []");
}

TEST_P(AnySession, ConvertsADtypeIfThatOnlyRoundsAFloat) {
  using enum DType;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(fed_as(float32, 0.1).values<float>()[0], 0.1F);
  EXPECT_EQ(fed_as(float32, -infinity).values<float>()[0], -infinity);
  EXPECT_EQ(fed_as<std::int64_t>(float32, (1 << 24) + 1).values<float>()[0], 1 << 24);
  EXPECT_EQ(fed_as(int32, -3.0).values<std::int32_t>()[0], -3);
  EXPECT_EQ(fed_as(float32, true).values<float>()[0], 1);
  EXPECT_TRUE(fed_as(boolean, 1).values<bool>()[0]);
}

TEST_P(AnySession, RefusesAConversionThatChangesAValue) {
  using enum DType;
  EXPECT_REFUSED(fed_as(int32, 0.5),
                 "input \"x\" must be int32 but float64 was given, and "
                 "converting would change element 0 (0.5)");
  EXPECT_REFUSED(fed_as(float32, 1e300), "would change");
  EXPECT_REFUSED(fed_as(float16, 70000), "(70000)");
  EXPECT_REFUSED(fed_as(int64, 0x1p53), "may have been rounded");
  EXPECT_REFUSED(fed_as(int64, 0x1p63), "would change");
  EXPECT_REFUSED(fed_as(uint64, -1), "would change");
  EXPECT_REFUSED(fed_as(uint8, 256), "would change");
  EXPECT_REFUSED(fed_as(boolean, 2), "would change");
  EXPECT_REFUSED(fed_as(int32, std::numeric_limits<float>::quiet_NaN()), "would change");
  EXPECT_REFUSED(fed_as(float32, std::complex<float>(1, 1)), "a complex number");
}

TEST_P(AnySession, IgnoresAnInputThatTheChosenOutputsDoNotNeed) {
  Session session = session_of(two_by_two({.outputs = {"twice"}}));
  EXPECT_THAT(session.model().unneeded_inputs(), ::testing::ElementsAre("b"));
  EXPECT_TRUE(agrees(session.run({{"a", a}, {"b", counting({9})}})[0], floats({1, 2}, {10, 14})));
  EXPECT_TRUE(agrees(session.run(a)[0], floats({1, 2}, {10, 14})));
}

TEST_P(AnySession, CarriesItsOwnStateUntilReset) {
  ModelBuilder builder;
  const Wire before(builder.graph(), builder.graph().add_state("sum", floats({1, 2}, {0, 100})));
  const Wire sum = before + builder.input("x", {1, 2});
  builder.graph().update_state(before.value(), sum.value());
  const Model model = builder.finish({{"y", sum}});
  EXPECT_TRUE(model.is_stateful());

  Session session = session_of(model);
  session.run(b);
  EXPECT_THROW(session.run(counting({5})), Error);
  EXPECT_THROW(session.run_into({b}, {counting({5})}), Error);
  EXPECT_TRUE(agrees(session.run(b)[0], floats({1, 2}, {2, 104})));
  EXPECT_TRUE(agrees(session_of(model).run(b)[0], floats({1, 2}, {1, 102})));
  session.reset();
  EXPECT_TRUE(agrees(session.run(b)[0], floats({1, 2}, {1, 102})));
}

TEST(Session, TimesTheFilesOwnLayers) {
  ModelBuilder builder;
  const Wire hidden = builder.dense("first", builder.input("x", {batch, 2}), counting({2, 3}));
  const Model model = builder.finish(
      {{"hidden", hidden}, {"y", builder.dense("second", hidden, counting({3, 2}))}});
  const std::vector<NamedTensor> inputs{{"x", a}};
  std::vector<std::string> names;
  for (const LayerTime& layer : Session(model).profile(inputs)) {
    if (!layer.name.empty()) names.push_back(layer.name);
    EXPECT_FALSE(layer.kernels.empty());
  }
  EXPECT_THAT(names, ::testing::ElementsAre("first", "second"));
  EXPECT_REFUSED(Session(model, {.reference = true}).profile(inputs), "a reference session");
}

TEST(Session, UsesTheThreadsAskedFor) {
  EXPECT_EQ(Session(two_by_two(), {.threads = 3}).threads(), 3);
  EXPECT_REFUSED(Session(two_by_two(), {.threads = -1}), "0 to 1024 threads, not -1");
}

TEST(Session, NamesTheFilesOwnShapesAndAxisThoughTheFastPathMovedThem) {
  ModelBuilder builder;
  const auto channels_first = [&](const char* name) {
    return transpose(builder.input(name, {1, Dim::unknown(), 4, 16}), {0, 3, 1, 2});
  };
  const Wire joined = concat({channels_first("a"), channels_first("b")}, 1);
  Session session(builder.finish({{"y", joined}}));
  EXPECT_REFUSED(session.run({counting({1, 3, 4, 16}), counting({1, 2, 4, 16})}),
                 "cannot join [1, 16, 3, 4] and [1, 16, 2, 4] along axis 1");
}

}  // namespace
}  // namespace netlift
