#include "base/fail.h"
#include "files.h"
#include "ops/unsupported.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string tensor_x =
    R"({"class_name": "__keras_tensor__", "config": {"keras_history": ["x", 0, 0]}})";

// The "inbound_nodes" of one call in Keras 3.
std::string called(const std::string& arguments, const std::string& keywords = "") {
  return text(R"("inbound_nodes": [{"args": [)", arguments, R"(], "kwargs": {)", keywords, "}}]");
}

Network model_of(const std::string& entry, const std::string& version = "3.16") {
  return read_json(functional({input("x", "[null, 2]"), entry}, "x", "a"),
                   {.keras_version = version});
}

std::vector<std::string> refusals(const std::string& entry, const std::string& version = "3.16") {
  return ops::blockers(model_of(entry, version).graph);
}

TEST(CallArguments, AnUnreadArgumentIsRefused) {
  EXPECT_THAT(refusals(dense("a", 2, called(tensor_x, R"("training": false, "mask": null)"))),
              IsEmpty());
  EXPECT_THAT(refusals(dense("a", 2, called(tensor_x + ", null, " + tensor_x))),
              ElementsAre(HasSubstr("argument 3")));
  // A setting named "dropout" would be ignored, but an argument of that name must not be.
  EXPECT_THAT(refusals(dense("a", 2, called(tensor_x, R"("dropout": 0.5)"))),
              ElementsAre(HasSubstr(R"("dropout" = )")));
  EXPECT_THAT(refusals(sequential("a", {dense("inner", 2)}, called(tensor_x, R"("gain": 2)"))),
              ElementsAre(HasSubstr(R"("gain" = 2)")));
  EXPECT_THAT(refusals(layer("Add", "a", R"("trainable": true)",
                             called(text('[', tensor_x, R"(, "text"])")))),
              ElementsAre(HasSubstr("where a tensor belongs")));
}

TEST(CallArguments, AScalarAmongTheInputsCounts) {
  const std::string difference =
      layer("Subtract", "a", "",
            R"("inbound_nodes": [[["_CONSTANT_VALUE", -1, 5, {}], ["x", 0, 0, {}]]])");
  EXPECT_TRUE(
      agrees(answer(model_of(difference, "2.15"), counting({1, 2})), floats({1, 2}, {5, 4})));
}

TEST(CallArguments, TrainingReachesIntoNestedModelsWherePredictObeysIt) {
  for (const std::string& inner :
       {layer("Dropout", "inner", R"("rate": 0.5)"), layer("MixUp", "inner")}) {
    const std::string nested = sequential("a", {inner}, called(tensor_x, R"("training": true)"));
    EXPECT_THAT(refusals(nested), ElementsAre(HasSubstr("training=True")));
    EXPECT_THAT(refusals(nested, "3.15"), IsEmpty());
  }
}

TEST(CallArguments, RescalingInIntegersTruncatesItsInputAndItsSettings) {
  const Network network = model_of(layer(
      "Rescaling", "a", R"("scale": 2.5, "offset": 1.5, "dtype": "int32")", called(tensor_x)));
  const Tensor y = answer(network, floats({1, 2}, {1.75, -2.5}));
  ASSERT_EQ(y.dtype(), DType::int32);
  EXPECT_THAT(y.values<std::int32_t>(), ElementsAre(3, -3));
}

TEST(CallArguments, APolicyOrAFunctionFromElsewhereIsARefusal) {
  const auto dense_with = [](const std::string& setting) {
    return refusals(layer("Dense", "a", R"("units": 2, )" + setting, called(tensor_x)));
  };
  EXPECT_THAT(
      dense_with(R"("dtype": {"class_name": "DTypePolicyMap", "config": {"policy_map": {}}})"),
      ElementsAre(HasSubstr("DTypePolicyMap")));
  EXPECT_THAT(dense_with(R"("dtype": "int32")"), ElementsAre(HasSubstr("computes in int32")));
  for (const char* origin : {R"("module": "jax.nn")",
                             R"("module": "keras.activations", "registered_name": "mine>gelu")"}) {
    EXPECT_THAT(dense_with(text(R"("activation": {"class_name": "function", "config": "gelu", )",
                                origin, '}')),
                ElementsAre(HasSubstr("not one of Keras's own")));
  }
}

}  // namespace
}  // namespace netlift::test
