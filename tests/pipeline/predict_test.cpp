#include "netlift/predict.h"

#include "base/text/format.h"
#include "io/load.h"
#include "pipeline/predict/inputs.h"
#include "support/error_kinds.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Texts = std::vector<std::string>;

constexpr const char* digits = NETLIFT_DEMO "/digits.keras";
constexpr const char* seven = NETLIFT_DEMO "/seven.png";

MemoryFile in_memory(const std::string& content, const std::string& name = "data") {
  return {std::as_bytes(std::span(content)), name};
}

// A model that gives back its input, which has this many columns.
Model identity(int columns) {
  const std::string json =
      text(R"({"class_name": "Sequential", "keras_version": "2.15.0", "config": {"layers": [)",
           R"({"class_name": "Activation", "config": {"name": "y", "activation": "linear", )",
           R"("batch_input_shape": [null, )", columns, "]}}]}}");
  return Model::from_bytes(std::as_bytes(std::span(json)));
}

Table people() {
  return {{{"id", integers({2}, {7, 9})},
           {"name", Texts{"Ada", "Bo"}},
           {"height", floats({2}, {1.5, 1.75})},
           {"weight", Texts{"60", " 72.5"}}}};
}

TEST(Predict, ClassifiesAPictureAsKerasDoes) {
  const Prediction prediction =
      predict(Model::load(digits), seven, {.labels = NETLIFT_DEMO "/labels.txt"});
  const ClassScore best = prediction.top(1).at(0);
  EXPECT_EQ(best.index, 7);
  EXPECT_EQ(best.label, "seven");
  EXPECT_NEAR(best.score, 0.9998, 1e-4);
  ASSERT_EQ(prediction.notes.size(), 1U);
  EXPECT_EQ(prediction.notes[0].kind, Note::Kind::preprocessing);
  EXPECT_REFUSED(prediction.top(1, 1), "there is no row 1");
}

TEST(Predict, ReadsAFileInMemoryAsItDoesOnDisk) {
  Predictor predictor(Model::load(digits));
  const std::string bytes = content_of(seven);
  EXPECT_EQ(predictor.predict(in_memory(bytes)).json(), predictor.predict(seven).json());
}

TEST(Predict, ScoresSeveralPicturesAsOneBatchWithTheirNames) {
  const std::string bytes = content_of(seven);
  Predictor predictor(Model::load(digits));
  const Prediction prediction = predictor.predict({seven, in_memory(bytes, "upload")});
  EXPECT_THAT(prediction.outputs[0].shape(), ElementsAre(2, 10));
  EXPECT_THAT(prediction.ids.rows, ElementsAre(Texts{seven}, Texts{"upload"}));
  EXPECT_EQ(prediction.top(1, 1)[0].label, "7");
}

TEST(Predict, MatchesATableInMemoryAsItDoesACsvFile) {
  const std::string csv = "id,name,height,weight\n7,Ada,1.5,60\n9,Bo,1.75,72.5\n";
  Predictor predictor(identity(2));
  const Prediction prediction = predictor.predict(people());
  EXPECT_TRUE(agrees(prediction.outputs["y"], floats({2, 2}, {1.5, 60, 1.75, 72.5})));
  EXPECT_THAT(prediction.ids.rows, ElementsAre(Texts{"7", "Ada"}, Texts{"9", "Bo"}));
  EXPECT_THAT(prediction.notes.at(0).text, HasSubstr("taken as text or ids"));
  EXPECT_EQ(predictor.predict(in_memory(csv)).json(), prediction.json());
}

TEST(Predict, FeedsTheColumnsThatWereSelectedInTheirOrder) {
  const Prediction prediction = predict(identity(2), people(), {.columns = {"weight", "height"}});
  EXPECT_TRUE(agrees(prediction.outputs[0], floats({2, 2}, {60, 1.5, 72.5, 1.75})));
  EXPECT_TRUE(prediction.ids.rows.empty());
}

TEST(Predict, RefusesABadTableInMemoryAndNamesTheCell) {
  Predictor predictor(identity(1));
  const auto with = [&](std::vector<Column> columns) {
    predictor.predict(Table{std::move(columns)});
  };
  EXPECT_REFUSED(with({{"x", floats({2}, {1, NAN})}}),
                 "table: row 2, column \"x\": the cell is empty");
  EXPECT_REFUSED(with({{"x", Texts{"1,234"}}}), "may be 1234 or 1.234; say options.decimal");
  EXPECT_REFUSED(with({{"x", floats({1}, {1})}, {"y", Texts{}}}), "\"y\" has 0 rows");
  EXPECT_REFUSED(with({{"x", floats({1, 1}, {1})}}), "along one axis");
  EXPECT_REFUSED(with({}), "no columns");
}

TEST(Predict, StreamsALongTableInBatchesAndCanBeStopped) {
  const Table table{{{"x", Tensor(DType::float32, {1000})}}};
  std::vector<double> shares;
  Predictor predictor(identity(1), {.on_progress = [&](double share) { shares.push_back(share); }});
  std::int64_t rows = 0;
  predictor.for_each_batch(table,
                           [&](const Prediction& batch) { rows += batch.outputs[0].shape()[0]; });
  EXPECT_EQ(rows, 1000);
  EXPECT_GT(shares.size(), 1U);
  EXPECT_EQ(shares.back(), 1);

  const auto stop = [](double /*share*/) { throw std::range_error("stop"); };
  EXPECT_THROW(predict(identity(1), table, {.on_progress = stop}), std::range_error);
}

TEST(Predict, SavesByExtensionButNeverOverWhatItReads) {
  const Scratch scratch;
  const std::string table = scratch.write("in.csv", "id,a,b\nx,0.25,0.75\n");
  Predictor predictor(identity(2), {.labels = Texts{"no", "yes"}});
  predictor.save(table, scratch / "out.csv");
  EXPECT_EQ(content_of(scratch / "out.csv"), "id,label,y_0,y_1\nx,yes,0.25,0.75\n");
  predictor.save(table, scratch / "out.npy");
  EXPECT_TRUE(
      agrees(std::get<Tensor>(io::load(scratch / "out.npy")), floats({1, 2}, {0.25, 0.75})));
  EXPECT_REFUSED(predictor.save(table, table), "will not write over it");
}

TEST(Predict, SaysWhatKindOfFaultItMet) {
  const Model model = identity(2);
  EXPECT_KIND(predict(model, "no such file.csv"), ErrorKind::io);
  EXPECT_KIND(predict(model, floats({1, 3}, {1, 2, 3})), ErrorKind::bad_input);
  EXPECT_KIND(predict(model, people(), {.preprocess = "unit"}), ErrorKind::bad_input);
}

TEST(PredictOptions, AreSetFromTheCommandsWords) {
  PredictOptions options;
  options.set("scale", "[1/4, 2]");
  options.set("decimal", "Comma");
  options.set("columns", "left=a..c");
  EXPECT_THAT(options.scale, ElementsAre(0.25, 2));
  EXPECT_EQ(options.decimal, ',');
  EXPECT_EQ(options.columns.at(0).input, "left");
  EXPECT_REFUSED(options.set("mean", "1/0"), "options.mean takes numbers");
  EXPECT_REFUSED(options.set("colums", "a"), "did you mean \"columns\"");
}

TEST(LoadForData, ReadsTheModelOnceWhenAnInnerTensorIsFed) {
  const Model whole = Model::load(digits);
  const TensorInfo& inner = whole.tensors().end()[-2];
  // The data lacks the batch axis.
  const Tensor data(inner.dtype, {inner.shape->begin() + 1, inner.shape->end()});
  const std::vector<Source> sources{{inner.name, data}};
  int loads = 0;
  const auto load = [&](const LoadOptions& options) {
    ++loads;
    return Model::load(digits, options);
  };
  const PredictOptions options;
  const auto loaded = pipeline::load_for_data(load, {}, sources, options);
  EXPECT_EQ(loads, 1);
  EXPECT_THAT(Session(loaded.model).run(loaded.inputs.tensors)[0].shape(), ElementsAre(1, 10));
}

TEST(Predict, LoadsAModelOnceForAPictureOrATableThatFeedsAnInnerTensor) {
  const Table features{std::vector<Column>(512, {"", Tensor(DType::float32, {3})})};
  for (const Source& source : {Source("flatten", features), Source("rescale", seven)}) {
    int loads = 0;
    const auto load = [&](const LoadOptions& options) {
      ++loads;
      return Model::load(digits, options);
    };
    const bool is_table = source.input == "flatten";
    const PredictOptions options{.preprocess = is_table ? "" : "unit"};
    auto loaded = pipeline::load_for_data(load, {}, {&source, 1}, options);
    loaded.inputs.read_all();
    EXPECT_EQ(loads, 1);
    EXPECT_THAT(Session(loaded.model).run(loaded.inputs.tensors)[0].shape(),
                ElementsAre(is_table ? 3 : 1, 10));
  }
}

}  // namespace
}  // namespace netlift
