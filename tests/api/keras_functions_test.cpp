// Models that call each function on tensors once, with what Keras computed for every call.
#include "io/load.h"
#include "netlift/netlift.h"
#include "support/tensors.h"

namespace netlift {
namespace {

class KerasFunctions : public ::testing::TestWithParam<std::string> {
 protected:
  static void expect_the_answers_of_keras(const SessionOptions& options) {
    const std::string stem = NETLIFT_FIXTURES "/keras-functions/" + GetParam();
    const auto arrays = [&](const char* suffix) {
      return std::get<std::vector<NamedTensor>>(io::load(stem + suffix));
    };
    Session session(Model::load(stem + ".keras"), options);
    const Results results = session.run(arrays("-inputs.npz"));
    for (const auto& [name, expected] : arrays("-outputs.npz")) {
      EXPECT_TRUE(test::agrees(results[name], expected, 1e-4)) << name;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, KerasFunctions, ::testing::Values("k2", "k3"),
                         [](const auto& tested) { return tested.param; });

TEST_P(KerasFunctions, AgreeOnTheReferenceCode) {
  expect_the_answers_of_keras({.reference = true});
}

TEST_P(KerasFunctions, AgreeOnTheKernels) { expect_the_answers_of_keras({.threads = 2}); }

}  // namespace
}  // namespace netlift
