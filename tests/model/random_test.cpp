#include "compose/random.h"

#include <cmath>
#include <set>

#include "compose/math.h"
#include "compose/shapes.h"
#include "model/loaded_model.h"
#include "model/randomness.h"
#include "model/rows.h"
#include "netlift/session.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using Numbers = std::vector<double>;

// A model of one input x, of any length. Its nodes belong to one layer.
template <class Build>
Model model_with(const Build& build) {
  Network network;
  Graph& graph = network.graph;
  const Wire x(graph, graph.add_input("x", DType::float32, Shape::unknown(1)));
  graph.set_origin(std::make_shared<const Origin>(Origin{"node", "noise", "Noise"}));
  graph.add_output("y", build(x).value());
  return ModelAccess::model_of("model", std::move(network));
}

Model normal_noise(NodeSeed seed = {}) {
  return model_with([&](Wire x) { return x + random_normal(shape_of(x), x.dtype(), seed); });
}

Numbers draw(Session& session, std::int64_t count = 7) {
  const Tensor y = session.run(Tensor(DType::float32, {count}))[0].cast(DType::float64);
  return {y.values<double>().begin(), y.values<double>().end()};
}

Session seeded(const Model& model, std::uint64_t seed, const SessionOptions& options = {}) {
  Session session(model, options);
  session.reseed(seed);
  return session;
}

template <class Build>
Numbers many_samples(const Build& build) {
  Session session = seeded(model_with(build), 1, {.threads = 1});
  return draw(session, 20'000);
}

// The Kolmogorov-Smirnov statistic. A right sampler passes 1.95 once in a thousand seeds.
template <class Cdf>
double distance_from(Numbers samples, const Cdf& cdf) {
  std::ranges::sort(samples);
  const auto count = static_cast<double>(samples.size());
  double rank = 0;
  double largest = 0;
  for (const double sample : samples)
    largest = std::max(largest, std::abs(cdf(sample) - ++rank / count));
  return largest * std::sqrt(count);
}

double normal_cdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }

double share_of(const Numbers& samples, double value) {
  return static_cast<double>(std::ranges::count(samples, value)) /
         static_cast<double>(samples.size());
}

TEST(RandomNumbers, FollowTheirDistributions) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const auto samples = [&](auto sampler) {
      return many_samples([&](Wire x) { return sampler(shape_of(x), dtype, NodeSeed()); });
    };
    const auto truncated_cdf = [](double x) {
      return (normal_cdf(x) - normal_cdf(-2)) / (normal_cdf(2) - normal_cdf(-2));
    };
    EXPECT_LT(distance_from(samples(random_uniform), std::identity()), 1.95);
    EXPECT_LT(distance_from(samples(random_normal), normal_cdf), 1.95);
    EXPECT_LT(distance_from(samples(random_truncated_normal), truncated_cdf), 1.95);
  }
}

TEST(RandomNumbers, StayBelowOneAsHalfFloats) {
  const Numbers samples = many_samples([](Wire x) {
    return cast(random_uniform(shape_of(x), DType::bfloat16, {}), DType::bfloat16);
  });
  EXPECT_EQ(std::ranges::max(samples), 1 - 0x1p-8);
}

TEST(RandomNumbers, GiveEachOutcomeItsShare) {
  const Numbers integers = many_samples(
      [](Wire x) { return random_integers(shape_of(x), x.integers({-1}), x.integers({3}), {}); });
  for (const double value : {-1, 0, 1, 2}) EXPECT_NEAR(share_of(integers, value), 0.25, 0.015);
  EXPECT_NEAR(share_of(many_samples([](Wire x) { return random_bernoulli(x + 0.1, {}); }), 1), 0.1,
              0.01);
  const Numbers classes = many_samples([](Wire x) {
    const Wire logits = log(x.constant(floats({4}, {0, 1, 3, 0}))) + 200;
    return random_categorical(logits, shape_of(x), {});
  });
  EXPECT_NEAR(share_of(classes, 1), 0.25, 0.015);
  EXPECT_EQ(std::set(classes.begin(), classes.end()), (std::set<double>{1, 2}));
}

TEST(RandomNumbers, AreTheSameForOneSeedOnEveryPath) {
  const Model model = normal_noise();
  Session reference = seeded(model, 5, {.reference = true});
  const std::vector<Numbers> expected{draw(reference), draw(reference)};
  EXPECT_NE(expected[0], expected[1]);
  for (const int threads : {1, 3}) {
    Session session = seeded(model, 5, {.threads = threads});
    EXPECT_EQ((std::vector{draw(session), draw(session)}), expected);
    session.reset();
    EXPECT_EQ(draw(session), expected[0]);
    session.reseed(6);
    EXPECT_NE(draw(session), expected[0]);
  }
}

TEST(RandomNumbers, NeverRepeatWithoutASeed) {
  const Model model = normal_noise();
  Session session(model);
  Session other(model);
  const Numbers first = draw(session);
  EXPECT_NE(draw(other), first);
  session.reset();
  EXPECT_NE(draw(session), first);
}

TEST(RandomNumbers, RepeatInEachSessionIfTheNodeHasASeed) {
  const Model model = normal_noise(3);
  Session session(model);
  Session other(model);
  const Numbers first = draw(session);
  EXPECT_EQ(draw(other), first);
  EXPECT_NE(draw(session), first);
  other.reseed(1);
  EXPECT_NE(draw(other), first);
}

TEST(RandomNumbers, AreNeitherFoldedNorShared) {
  Session session(model_with([](Wire x) {
    const Wire sizes = x.integers({1});
    const Wire first = random_normal(sizes, x.dtype(), {});
    return x + (first - random_normal(sizes, x.dtype(), {}));
  }));
  const Numbers first = draw(session);
  EXPECT_NE(first[0], 0);
  EXPECT_NE(draw(session), first);
}

TEST(RandomNumbers, MakeAModelNeitherStatefulNorSplittable) {
  const Model model = normal_noise();
  EXPECT_FALSE(model.is_stateful());
  EXPECT_FALSE(rows_are_independent(model, std::vector<std::vector<std::int64_t>>(1)));
  EXPECT_EQ(random_layer(model), R"(node "noise" (Noise))");
}

}  // namespace
}  // namespace netlift::test
