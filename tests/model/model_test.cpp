#include "netlift/netlift.h"
#include "ops/gather.h"
#include "ops/unsupported.h"
#include "support/model_builder.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "tensor/elements.h"

namespace netlift {
namespace {

using namespace test;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Model projection(const Shape& input, const LoadOptions& options = {}) {
  ModelBuilder builder(options);
  return builder.finish({{"y", builder.dense("y", builder.input("x", input), counting({3, 4}))}});
}

Wire unsupported_layer(ModelBuilder& builder, const std::string& name, Wire x) {
  return builder.layer(name, {}, [&] {
    return emit(ops::Unsupported{"it is code", {x.fact()}}, {x});
  });
}

TEST(Model, SaysWhyAFileCannotBeOpened) {
  const Scratch scratch;
  EXPECT_THAT(refusal_of([&] { Model::load(scratch / "a.h5"); }),
              AllOf(StartsWith("a.h5: cannot open"), HasSubstr("No such file")));
  EXPECT_REFUSED(Model::load(scratch.write("b.h5", "")), "is empty");
  EXPECT_REFUSED(Model::load(scratch.write("c.h5", "version https://git-lfs")), "git lfs pull");
  EXPECT_REFUSED(Model::load(scratch.write("d.h5", "words")), "d.h5: this is not a model");
  EXPECT_REFUSED(Model::load(scratch / "d.h5", {.weights = scratch / "w.h5"}), "w.h5: No such");
  EXPECT_REFUSED(Model::load(""), "path is empty");
}

TEST(Model, DescribesFreeSizesAndUnknownRanks) {
  ModelBuilder builder;
  const Wire x = builder.input("x", {batch, 3}, DType::int32);
  const Model model = builder.finish({{"y", builder.input("any", Shape::unranked())}, {"z", x}});
  EXPECT_EQ(model.inputs()[0].dtype, DType::int32);
  EXPECT_EQ(model.inputs()[0].shape, (Sizes{free_size, 3}));
  EXPECT_EQ(model.outputs()[0].name, "y");
  EXPECT_FALSE(model.outputs()[0].shape);
}

TEST(Model, CountsAFreeBatchAsOneAndNoOtherFreeSize) {
  EXPECT_EQ(projection({batch, 5, 3}).macs(), 60);
  EXPECT_EQ(projection({2, 5, 3}).macs(), 120);
  const Shape free_steps{batch, Dim::symbol("steps"), 3};
  EXPECT_EQ(projection(free_steps).macs(), std::nullopt);
  EXPECT_EQ(projection(free_steps).layers()[0].macs, std::nullopt);
  EXPECT_EQ(projection(free_steps, {.shapes = {{"x", {free_size, 7, 3}}}}).layers()[0].macs, 84);
}

TEST(Model, CountsASharedWeightOnceAndOnlyTheWorkThatIsNeeded) {
  ModelBuilder builder({.outputs = {"a"}});
  const Constant kernel = counting({3, 3});
  const Wire a = builder.dense("a", builder.input("x", {batch, 3}), kernel);
  const Model model = builder.finish({{"b", builder.dense("b", a, kernel)}});
  EXPECT_EQ(model.parameters(), 9);
  EXPECT_EQ(model.layers()[1].parameters, 9);
  EXPECT_EQ(model.macs(), 9);
}

TEST(Model, CannotBeChangedThroughItsWeights) {
  const Weight weight = projection({batch, 3}).layers()[0].weights[0];
  weight.values().values<float>()[0] = 99;
  EXPECT_EQ(weight.name(), "kernel");
  EXPECT_TRUE(agrees(weight.values(), counting({3, 4}), 0));
}

TEST(Model, InspectsWhatItCannotRunAndListsEveryCause) {
  ModelBuilder builder;
  const Wire x = unsupported_layer(
      builder, "second", unsupported_layer(builder, "first", builder.input("x", {batch, 3})));
  const Model model =
      builder.finish({{"y", builder.dense("y", x, Constant::shape_only(DType::float32, {3, 4}))}});
  EXPECT_EQ(model.unsupported().size(), 2);
  EXPECT_FALSE(model.has_weights());
  EXPECT_EQ(model.macs(), 12);
  EXPECT_EQ(model.layers()[0].macs, std::nullopt);
  for (const bool reference : {false, true}) {
    EXPECT_THAT(refusal_of([&] { Session(model, {.reference = reference}); }),
                AllOf(StartsWith("test.model: 3 things"), HasSubstr("\"first\""),
                      HasSubstr("\"second\""), HasSubstr("options.weights")));
  }
}

TEST(Model, MakesRandomIdsThatAreValidInEveryEmbeddingTable) {
  ModelBuilder builder;
  const Wire ids = cast(builder.input("ids", {batch, 500}), DType::int32);
  const Wire shifted = builder.input("shifted", {batch, 500}, DType::int64) + 8;
  const auto look_up = [](Wire indices, std::int64_t rows) {
    return emit(ops::Gather{}, {indices.constant(counting({rows, 2})), indices});
  };
  const Model model = builder.finish(
      {{"a", look_up(ids, 1000)}, {"b", look_up(ids, 7)}, {"c", look_up(shifted, 10)}});

  const Tensor values = model.random_input("ids", 1, 2);
  EXPECT_EQ(values.shape(), (Sizes{2, 500}));
  EXPECT_THAT(std::set(values.values<float>().begin(), values.values<float>().end()),
              ElementsAre(0, 1, 2, 3, 4, 5, 6));
  EXPECT_THAT(integers_of(model.random_input("shifted")), Each(::testing::Lt(2)));
  EXPECT_TRUE(agrees(model.random_input("ids", 1, 2), values, 0));
  EXPECT_FALSE(agrees(model.random_input("ids", 2, 2), values, 0));
}

TEST(Model, MakesNoRandomInputOfAFreeSize) {
  EXPECT_REFUSED(
      projection({batch, Dim::symbol("steps"), 3}).random_input("x"),
      "test.model: input \"x\" has the free shape [batch, steps, 3]; fix it with options.shapes");
}

}  // namespace
}  // namespace netlift
