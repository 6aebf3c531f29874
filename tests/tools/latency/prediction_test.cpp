#include <cmath>
#include <random>

#include "base/fail.h"
#include "ops/non_zero.h"
#include "ops/unsupported.h"
#include "support/error_kinds.h"
#include "support/model_builder.h"
#include "tables.h"
#include "tools/latency/calibrate.h"
#include "tools/latency/networks.h"

namespace netlift::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Source = KernelLatency::Source;

const kernels::Target wide_machine{"avx512", 16, 32, 48 << 10, 1 << 20, 1};

std::vector<latency::PlannedStep> steps_of_network(std::uint32_t number) {
  const Graph graph = latency::calibration_network(number);
  std::vector<Shape> shapes;
  for (const Port& input : graph.inputs()) shapes.push_back(graph.shape(input.value));
  return latency::plan_steps(graph, shapes, wide_machine, Precision::as_saved);
}

// The time on a machine whose costs are known exactly.
double made_up_time(const latency::Key& key) {
  double milliseconds = 0;
  for (const auto& [kind, amount] : latency::work_of(key, wide_machine)) {
    milliseconds += amount * (kind == "kernel calls" ? 1e-4 : kind.ends_with("adds") ? 2e-7 : 0);
  }
  return milliseconds;
}

const latency::Table& made_up_table() {
  static const latency::Table table = [] {
    latency::Table made{std::string(version()), "A made-up CPU", wide_machine};
    made.noise = 0.01;
    made.spread = 0.1;
    for (std::uint32_t number = 0; number < latency::covering_networks; ++number) {
      for (const auto& [layer, key, part] : steps_of_network(number))
        made.entries[to_string(key)] = made_up_time(key);
    }
    made.fit();
    return made;
  }();
  return table;
}

std::string replaced(std::string content, const std::string& old, const std::string& fresh) {
  return content.replace(content.find(old), old.size(), fresh);
}

Model weightless_chain(const Shape& input) {
  ModelBuilder builder;
  const Wire x = builder.input("x", input);
  const Wire hidden = builder.dense("first", x, Constant::shape_only(DType::float32, {30, 200}));
  return builder.finish(
      {{"y", builder.dense("second", hidden, Constant::shape_only(DType::float32, {200, 7}))}});
}

TEST(Fit, FindsCostsThatAreNotNegativeDespiteOutliers) {
  std::mt19937 random(1);
  std::vector<latency::Sample> samples;
  for (int index = 0; index < 200; ++index) {
    const double a = 1 + random() % 100;
    const double b = 1 + random() % 100;
    samples.push_back({{{"a", a}, {"b", b}, {"idle", 1 + random() % 9}},
                       (2 * a + 0.5 * b) * (index % 10 == 0 ? 3 : 1)});
  }
  const latency::Costs costs = latency::fit_costs(samples);
  EXPECT_NEAR(costs.at("a"), 2, 0.03);
  EXPECT_NEAR(costs.at("b"), 0.5, 0.02);
  EXPECT_GE(costs.at("idle"), 0);
  EXPECT_FALSE(latency::time_for({{"a", 1}, {"unseen", 1}}, costs));
}

TEST(Prediction, EstimatesEveryStepOfOtherNetworksForAnotherMachine) {
  const latency::Table& table = made_up_table();
  for (std::uint32_t number = 100; number < 108; ++number) {
    double estimate = 0;
    double truth = 0;
    for (const auto& [layer, key, part] : steps_of_network(number)) {
      EXPECT_EQ(to_string(latency::Key::parse(to_string(key))), to_string(key));
      estimate += latency::time_for(latency::work_of(key, wide_machine), table.costs).value_or(NAN);
      truth += made_up_time(key);
    }
    EXPECT_NEAR(estimate, truth, 0.02 * truth) << "network " << number;
  }
}

TEST(Prediction, EstimatesNewerKernelsFromAReleasedTable) {
  const auto table =
      latency::Table::parse(content_of(NETLIFT_FIXTURES "/released/6d81564/latency.table"));
  for (const auto& [key, time] : made_up_table().entries) {
    EXPECT_TRUE(
        latency::time_for(latency::work_of(latency::Key::parse(key), table.target), table.costs))
        << key;
  }
}

TEST(Calibration, CoversTheKernelsThatMoveAndIndex) {
  for (const char* kind :
       {"indexed rows", "padded rows", "scanned elements", "ranking comparisons", "fourier terms",
        "select vectors", "integer division vectors", "reference Binary calls"}) {
    EXPECT_TRUE(made_up_table().costs.contains(kind)) << kind;
  }
}

TEST(Prediction, HasTheKernelsThatASessionRuns) {
  const Model model = Model::load(NETLIFT_DEMO "/digits.keras");
  std::vector<std::string> run;
  const std::vector<NamedTensor> inputs{{"picture", model.random_input("picture")}};
  for (const LayerTime& layer : Session(model, {.threads = 1}).profile(inputs)) {
    run.insert(run.end(), layer.kernels.begin(), layer.kernels.end());
  }
  std::vector<std::string> planned;
  for (const KernelLatency& kernel : latency_keys(model, LatencyStyle::netlift, 1)) {
    planned.push_back(kernel.key.substr(0, kernel.key.find(':')));
  }
  EXPECT_EQ(planned, run);
}

TEST(Prediction, LooksUpAnExactEntryAndEstimatesTheRest) {
  const Model model = weightless_chain({batch, 30});
  const Latency estimated = table_from(stored_table()).predict(model);
  ASSERT_THAT(estimated.kernels, ElementsAre(Field(&KernelLatency::layer, "first"),
                                             Field(&KernelLatency::layer, "second")));
  EXPECT_THAT(estimated.kernels, Each(Field(&KernelLatency::source, Source::estimated)));
  EXPECT_LT(estimated.low, estimated.milliseconds);
  EXPECT_GT(estimated.high, estimated.milliseconds);

  const std::string entry = text("\ntime 5 ", estimated.kernels[0].key, "\nend");
  const Latency mixed = table_from(replaced(stored_table(), "\nend", entry)).predict(model);
  EXPECT_EQ(mixed.kernels[0].source, Source::measured);
  EXPECT_NEAR(mixed.milliseconds, 5, 0.01);
}

TEST(Prediction, NeverTakesAnUnknownKernelForZero) {
  ModelBuilder builder;
  const Wire x = builder.input("x", {batch, 30});
  const Wire y = builder.layer("lambda", {}, [&] {
    return emit(ops::Unsupported{"it is code", {x.fact()}}, {x});
  });
  const Latency latency = table_from(stored_table()).predict(builder.finish({{"y", y}}));
  EXPECT_THAT(latency.kernels, ElementsAre(Field(&KernelLatency::milliseconds, std::nullopt)));
  EXPECT_EQ(latency.high, HUGE_VAL);
  EXPECT_THAT(latency.notes, ::testing::Contains(HasSubstr("lower bound")));
}

TEST(Prediction, GivesWorkThatDependsOnDataAKeyOfItsOwn) {
  const auto last_key = [](double threshold) {
    ModelBuilder builder;
    const Wire x = builder.input("x", {1000});
    const Wire found = builder.layer("where", {}, [&] {
      return emit(ops::NonZero{},
                  {compare(ops::Compare::Relation::greater, x, x.scalar(threshold))});
    });
    return latency_keys(builder.finish({{"found", found}})).back().key;
  };
  EXPECT_EQ(last_key(0.5), last_key(0.5));
  EXPECT_NE(last_key(0.5), last_key(0.9));
}

TEST(Prediction, RefusesAFreeSizeAndTimesFromAnotherMachine) {
  const LatencyTable table = table_from(replaced(stored_table(), "\ncpu ", "\ncpu Another "));
  EXPECT_REFUSED(table.predict(weightless_chain({batch, Dim::symbol("time"), 30})),
                 "fix it with options.shapes");
  EXPECT_REFUSED(table.with_kernels_of(std::array{weightless_chain({1, 30})}), "Another");
}

TEST(Table, GivesTheSameAfterAnEditorAndWarnsOfAnotherVersion) {
  const std::string content = stored_table();
  std::string edited = "\uFEFFMy laptop\r\n";
  for (const char letter : content)
    edited += letter == '\n' ? std::string(" \r\n\r\n") : std::string(1, letter);
  const Model model = weightless_chain({64, 30});
  EXPECT_EQ(table_from(edited).predict(model).milliseconds,
            table_from(content).predict(model).milliseconds);

  const Latency older =
      table_from(replaced(content, "\nnetlift ", "\nnetlift 0.0.")).predict(model);
  EXPECT_THAT(older.kernels, Each(Field(&KernelLatency::source, Source::estimated)));
  EXPECT_THAT(older.notes, ElementsAre(HasSubstr("from netlift 0.0.")));
}

TEST(Table, NamesWhatIsWrongWithIt) {
  const std::string content = stored_table();
  EXPECT_REFUSED(table_from(content.substr(0, content.rfind("\ntime "))), "cut short");
  EXPECT_REFUSED(table_from(replaced(content, "format 1", "format 2")), "needs a later one");
  EXPECT_REFUSED(table_from(replaced(content, "\nlanes ", "\nlanes 10")), "lanes must be from 1");
  EXPECT_REFUSED(table_from(replaced(content, "\ncost ", "\ncost x")),
                 "line 16: expected a number");
  EXPECT_REFUSED(table_from("\xFF\xFEn"), "UTF-16");
  EXPECT_REFUSED(table_from("words"), "no latency table");
  EXPECT_EQ(kind_of([&] { table_from("words"); }), "bad_input");
  EXPECT_EQ(kind_of([&] { table_from(replaced(content, "format 1", "format 2")); }), "unsupported");
}

TEST(Table, GainsTheKernelsOfAModelWithoutWeights) {
  latency::Table here{std::string(version()), latency::cpu_name(), kernels::host_target(1)};
  const Model model = weightless_chain({batch, 30});
  const Scratch scratch;
  table_from(here.to_text()).with_kernels_of(std::array{model}).save(scratch / "table");
  const LatencyTable table = LatencyTable::load(scratch / "table");
  EXPECT_EQ(table.size(), 2);
  const Latency latency = table.predict(model);
  EXPECT_THAT(latency.kernels, Each(Field(&KernelLatency::source, Source::measured)));
  EXPECT_THAT(latency.notes, IsEmpty());
}

}  // namespace
}  // namespace netlift::test
