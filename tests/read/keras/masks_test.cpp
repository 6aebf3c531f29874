#include "base/fail.h"
#include "files.h"
#include "ops/unsupported.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Each model averages the steps 2, 4 and 0, of which Masking hides the last.
class Masks : public ::testing::Test {
 protected:
  Network read(std::vector<std::string> layers, LoadOptions options = {}) {
    layers.insert(layers.begin(),
                  {input("x", "[null, 3, 1]"), layer("Masking", "masked", "", reading({"x"}))});
    options.weights = scratch_ / "model.weights.h5";
    if (options.keras_version.empty()) options.keras_version = "2.15";
    write_weights_h5(options.weights, {{"vars/0", counting({1})}});
    return read_json(functional(layers, "x", "mean"), options);
  }

  // The layer "a" comes between the two.
  Network replaced(const std::string& type, const std::string& settings,
                   decltype(LoadOptions::replacements) replacements) {
    return read({layer(type, "a", settings, reading({"masked"})), mean(reading({"a"}))},
                {.replacements = std::move(replacements)});
  }

  static std::string mean(const std::string& call) {
    return layer("GlobalAveragePooling1D", "mean", "", call);
  }

  static float result(const Network& network) {
    return answer(network, floats({1, 3, 1}, {2, 4, 0})).values<float>()[0];
  }

  Scratch scratch_;
};

TEST_F(Masks, NoneSwitchesThemOffInKeras2Only) {
  const std::string told_none = reading({"masked"}, R"("mask": null)");
  EXPECT_FLOAT_EQ(result(read({mean(reading({"masked"}))})), 3);
  EXPECT_FLOAT_EQ(result(read({mean(told_none)})), 2);
  EXPECT_FLOAT_EQ(result(read({mean(told_none)}, {.keras_version = "3.16"})), 3);
  EXPECT_FLOAT_EQ(
      result(read({sequential("mean", {layer("GlobalAveragePooling1D", "inner")}, told_none)})), 2);
}

TEST_F(Masks, NumbersWeighTheStepsBeforeKeras315) {
  const std::string weighed = mean(reading({"x"}, R"("mask": [[3.0, 1.0, 0.0]])"));
  EXPECT_FLOAT_EQ(result(read({weighed})), 2.5);
  EXPECT_FLOAT_EQ(result(read({weighed}, {.keras_version = "3.14"})), 2.5);
  EXPECT_FLOAT_EQ(result(read({weighed}, {.keras_version = "3.15"})), 3);
}

TEST_F(Masks, OnlyZerosAndOnesPropagateBetweenLayers) {
  const auto nested = [&](const std::string& mask) {
    return result(read({sequential("mean", {layer("GlobalAveragePooling1D", "inner")},
                                   reading({"x"}, R"("mask": )" + mask))}));
  };
  EXPECT_FLOAT_EQ(nested("[[1.0, 1.0, 0.0]]"), 3);
  EXPECT_REFUSED(nested("[[3.0, 1.0, 0.0]]"), "only zeros and ones");
}

TEST_F(Masks, AReplacedLayersMaskIsAskedForWhereItIsUsed) {
  const auto asks = ElementsAre(HasSubstr(R"(options.replacements["a:mask"] = input)"));
  EXPECT_THAT(ops::blockers(replaced("Mine", "", {{"a", "x * 2"}}).graph), asks);
  EXPECT_THAT(ops::blockers(replaced("Lambda", R"("mask": "code")", {{"a", "x * 2"}}).graph), asks);
  EXPECT_THAT(ops::blockers(replaced("Lambda", "", {{"a", "x"}}).graph), asks);
  EXPECT_FLOAT_EQ(result(replaced("Lambda", "", {{"a", "x * 2"}})), 4);

  const Network unused = read({layer("Mine", "a", "", reading({"masked"})),
                               layer("GlobalMaxPooling1D", "mean", "", reading({"a"}))},
                              {.replacements = {{"a", "x * 2"}}});
  EXPECT_THAT(ops::blockers(unused.graph), IsEmpty());
}

TEST_F(Masks, TheUserMaySayWhichMaskALayerOutputs) {
  const auto with_mask = [&](const std::string& mask) {
    return result(replaced("Mine", "", {{"a", "x * 2"}, {"a:mask", mask}}));
  };
  EXPECT_FLOAT_EQ(with_mask("input"), 6);
  EXPECT_FLOAT_EQ(with_mask("none"), 4);
  EXPECT_FLOAT_EQ(with_mask("x[:, :, 0] == 4"), 8);
  EXPECT_REFUSED(replaced("Mine", "", {{"b:mask", "none"}}), R"(no layer named "b")");
}

}  // namespace
}  // namespace netlift::test
