// tests/sql has the tests that need a server or an extension. These also run under the sanitizers.
#include "base/fail.h"
#include "base/host.h"
#include "io/load.h"
#include "support/error_kinds.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "tools/store/catalog/records.h"
#include "tools/store/clients/connect.h"
#include "tools/store/scoring/cache.h"
#include "tools/store/scoring/json_row.h"
#include "tools/store/scoring/madlib_prediction.h"

namespace netlift::store {
namespace {

using namespace netlift::test;
using ::testing::ElementsAre;

std::string fixture(const std::string& name) { return NETLIFT_FIXTURES "/" + name; }

Tensor array_in(const std::string& name) { return std::get<Tensor>(io::load(fixture(name))); }

LoadedPackage madlib_package(const std::string& name) {
  return read_package(fixture("madlib/" + name + "/model_arch.json"),
                      {.weights = fixture("madlib/" + name + "/model_weights")});
}

// A model that gives back its input, which is declared as `shape` in Keras's JSON.
Scorer identity(const std::string& shape, const std::string& dtype = "float32") {
  const std::string json = R"({"class_name": "Sequential", "config": [{"class_name": "Dropout",
      "config": {"name": "y", "rate": 0.5, "dtype": ")" +
                           dtype + R"(", "batch_input_shape": )" + shape + "}}]}";
  return Scorer(Model::from_bytes(std::as_bytes(std::span(json))));
}

std::string answer_to(Scorer& scorer, std::string_view json) {
  JsonRow row(scorer);
  return row.add({}, json) ? row.answer() : "NULL";
}

class Stored : public ::testing::Test {
 protected:
  Scratch scratch_;
  std::unique_ptr<Database> database_ = connect(scratch_ / "models.db", true);
  Store store_{*database_};
};

TEST_F(Stored, AModelInHdf5IsReadInAChildProcessAndGivesKerassAnswer) {
  const Host host;
  const LoadedPackage loaded = read_package(fixture("keras/k2-sequential-h5/model.h5"), {});
  const Entry entry = store_.add("m", "", loaded);
  EXPECT_EQ(Inspection::parse(store_.inspection(entry)).layers.size(),
            loaded.model.layers().size());
  const Tensor input = array_in("keras/k2-sequential-h5/in_0.npy");
  const InputView array = InputView::of({}, input);
  EXPECT_TRUE(agrees(ScorerCache().stored(*database_, "m@1")->score({&array, 1})[0],
                     array_in("keras/k2-sequential-h5/out_0.npy"), 1e-4));
}

TEST_F(Stored, AModelKeepsTheKerasVersionThatWasGiven) {
  store_.add("m", "",
             read_package(fixture("keras/k2-sequential-h5/model.h5"),
                          {.keras_version = "2.1.6", .keras_backend = "theano"}));
  EXPECT_EQ(ScorerCache().stored(*database_, "m@1")->model().saved_with(), "Keras 2.1.6 on Theano");
}

TEST_F(Stored, TheCacheKnowsModelsByContentAndDropsTheLeastRecent) {
  const LoadedPackage classifier = madlib_package("tf114-classifier");
  const LoadedPackage nested = madlib_package("tf114-nested");
  store_.add("a", "", classifier);
  store_.add("twin", "", classifier);
  store_.add("b", "", nested);
  store_.add("c", "", madlib_package("tf114-heads"));
  ScorerCache cache;
  cache.set_capacity(classifier.package.bytes() + nested.package.bytes());
  const std::weak_ptr<Scorer> a = cache.stored(*database_, "a");
  const std::weak_ptr<Scorer> b = cache.stored(*database_, "b");
  EXPECT_EQ(cache.stored(*database_, "twin"), a.lock());
  EXPECT_FALSE(b.expired());
  cache.stored(*database_, "c");
  EXPECT_FALSE(a.expired());
  EXPECT_TRUE(b.expired());
}

TEST_F(Stored, AFailedAddLeavesNothing) {
  store_.add("m", "", madlib_package("tf114-classifier"));
  database_->execute("DROP TABLE netlift_files", {});
  EXPECT_REFUSED(store_.add("m", "", madlib_package("tf114-nested")), "no such table");
  EXPECT_FALSE(database_->is_in_transaction());
  EXPECT_EQ(store_.list().size(), 1U);
}

TEST_F(Stored, EachFailureHasItsKind) {
  const Entry entry = store_.add("m", "", madlib_package("tf114-classifier"));
  EXPECT_EQ(kind_of([&] { store_.find("absent"); }), "bad_input");
  EXPECT_EQ(kind_of([&] { connect(scratch_ / "absent.db"); }), "io");
  EXPECT_EQ(kind_of([&] { require_storable(max_model_bytes + 1); }), "limit");
  database_->execute("UPDATE netlift_files SET content = 'gone'", {});
  EXPECT_EQ(kind_of([&] { store_.fetch(entry); }), "bad_model");
  database_->execute("UPDATE netlift_schema_version SET version = 99", {});
  EXPECT_EQ(kind_of([&] { store_.list(); }), "unsupported");
}

TEST(Scorer, AnExampleMayBeFlatAndABatchKeepsItsAxis) {
  Scorer scorer = identity("[null, null, 2]");
  EXPECT_EQ(answer_to(scorer, "[[1, 2], [3, 0.1]]"), "[[1,2],[3,0.1]]");
  EXPECT_EQ(answer_to(scorer, "[1, 2, 3, 4, 5, 6]"), "[[1,2],[3,4],[5,6]]");
  EXPECT_EQ(answer_to(scorer, "[[[1, 2]]]"), "[[[1,2]]]");
  EXPECT_EQ(answer_to(scorer, R"({"y_input": [true, 2]})"), R"({"y":[[1,2]]})");
  EXPECT_EQ(answer_to(scorer, R"({"y_input:0": [1, 2]})"), R"({"y":[[1,2]]})");
  EXPECT_EQ(answer_to(scorer, R"({"y_input": null})"), "NULL");
  EXPECT_REFUSED(answer_to(scorer, "[1, 2, 3]"), "must have the shape");
  EXPECT_REFUSED(answer_to(scorer, "[[1, 2], 3]"), "differ in length");
}

TEST(Scorer, AFlatListIsRefusedWhereItsShapeIsInDoubt) {
  Scorer scorer = identity("[null, null, null]");
  EXPECT_REFUSED(answer_to(scorer, "[1, 2, 3, 4]"), "must have the shape");
}

TEST(Scorer, TheTopClassOfOneProbabilityDependsOnWhetherItIsAboveAHalf) {
  Scorer scorer = identity("[null, null]");
  const auto top = [&](const Tensor& scores) {
    const InputView array = InputView::of({}, scores);
    return top_class(scorer.score({&array, 1}));
  };
  EXPECT_EQ(top(floats({3}, {1, 7, -2})), 1);
  EXPECT_EQ(top(floats({1}, {0.4F})), 0);
  EXPECT_EQ(top(floats({1}, {0.6F})), 1);
  EXPECT_REFUSED(top(floats({1}, {3})), "no probability");
  EXPECT_REFUSED(top(floats({2, 2}, {1, 2, 3, 4})), "not one list of scores");
  EXPECT_REFUSED(top(floats({2}, {1, NAN})), "NaN");
}

TEST(MadlibPrediction, KeepsOnlyWhatIsStrictlyAboveTheThreshold) {
  Scorer scorer = identity("[null, 3]");
  const auto prediction = MadlibPrediction::parse(
      R"({"table": "t", "threshold": 0.25, "normalizing_const": 4, "class_values": [["a", "b", null]]})");
  const Tensor input = floats({3}, {2, 1, 3});
  const InputView array = InputView::of({}, input);
  std::vector<std::string> rows;
  for (const auto& kept : prediction.classes(scorer, {&array, 1})) {
    rows.push_back(
        text(kept.class_value.value_or("NULL"), ' ', kept.prob, ' ', kept.rank.value_or(0)));
  }
  EXPECT_THAT(rows, ElementsAre("NULL 0.75 1", "a 0.5 2"));
}

TEST(JoinedWeights, AreRefusedWhereReleasesOfKerasOrderThemDifferently) {
  EXPECT_REFUSED(madlib_package("k224-nested"), "different orders");
  EXPECT_REFUSED(madlib_package("tf113-nested"), "different orders");
}

}  // namespace
}  // namespace netlift::store
