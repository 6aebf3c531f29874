#include <span>
#include <string>

#include "base/fail.h"
#include "netlift/c.h"
#include "netlift/session.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;

// y = x * -scale, where the input `scale` is [2] unless it is given.
std::string scaling_model(int ir_version = 8) {
  const std::string list = "type { tensor_type { elem_type: 1 shape { dim {} } } }";
  return text("ir_version: ", ir_version, " opset_import { version: 17 } graph { ",
              "input { name: 'scale' ", list, " } input { name: 'x' ", list, " } ",
              "initializer { name: 'scale' dims: 1 data_type: 1 float_data: 2 } ",
              "node { op_type: 'Neg' input: 'scale' output: 'factor' } ",
              "node { op_type: 'Mul' input: ['x', 'factor'] output: 'y' } output { name: 'y' } }");
}

Model from_text(const std::string& model, const LoadOptions& options = {}) {
  return Model::from_bytes(std::as_bytes(std::span(model)), options);
}

TEST(OptionalInput, ReplacesItsDefaultOnlyInTheRunThatGivesIt) {
  const Tensor x = floats({2}, {1, 2});
  for (const bool reference : {false, true}) {
    Session session(from_text(scaling_model(), {.shapes = {{"", {2}}}}), {1, reference});
    for (int round = 0; round < 2; ++round) {
      EXPECT_TRUE(agrees(session.run(x)[0], floats({2}, {-2, -4})));
      EXPECT_TRUE(agrees(session.run({{"x", x}, {"scale", floats({2}, {3, 5})}})[0],
                         floats({2}, {-3, -10})));
    }
    EXPECT_REFUSED(session.run({{"x", x}, {"scale", x}, {"scale", x}}), "was given twice");
  }
}

TEST(OptionalInput, FoldsUnlessItsShapeIsGiven) {
  const Model model = from_text(scaling_model());
  EXPECT_EQ(model.inputs().size(), 1);
  EXPECT_EQ(model.simplified().layers().size(), 1);
  EXPECT_EQ(from_text(scaling_model(), {.shapes = {{"scale", {5}}}}).inputs().size(), 2);
}

TEST(OptionalInput, IsJustAWeightBeforeIrVersion4) {
  const Tensor x = floats({1}, {1});
  EXPECT_REFUSED(Session(from_text(scaling_model(3))).run({{"x", x}, {"scale", x}}),
                 "there is no input named \"scale\"");
}

TEST(OptionalInput, FollowsTheModelsInputsInC) {
  const Scratch scratch;
  netlift_model* model = nullptr;
  netlift_session* session = nullptr;
  ASSERT_EQ(netlift_model_load(scratch.write("model", scaling_model()).c_str(), nullptr, &model),
            nullptr);
  ASSERT_EQ(netlift_session_new(model, 1, &session), nullptr);
  const std::int64_t size = 1;
  float x = 3;
  float scale = 5;
  const std::vector<netlift_tensor> inputs{{nullptr, NETLIFT_FLOAT32, 1, &size, &x},
                                           {"scale", NETLIFT_FLOAT32, 1, &size, &scale}};
  const netlift_tensor* output = nullptr;
  ASSERT_EQ(netlift_session_run(session, inputs.data(), inputs.size(), &output), nullptr);
  EXPECT_EQ(*static_cast<const float*>(output->data), -15);
  netlift_session_free(session);
  netlift_model_free(model);
}

}  // namespace
}  // namespace netlift
