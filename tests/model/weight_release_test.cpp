#include "netlift/netlift.h"
#include "support/model_builder.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "tensor/random.h"

namespace netlift::test {
namespace {

// Its one weight is just large enough to be released once it is packed.
class LargeModel : public ::testing::Test {
 protected:
  LargeModel() {
    ModelBuilder builder;
    convert(builder.finish({{"y", builder.dense("y", builder.input("x", {batch, 2048}), kernel_)}}),
            path_);
  }

  const Scratch scratch_;
  const std::string path_ = scratch_ / "model.onnx";
  const Tensor kernel_ = random_tensor(DType::float32, {2048, 2050}, 1);
};

TEST_F(LargeModel, ReadsItsFileAgainOnlyForTheOriginalWeights) {
  const Model kept = Model::load(path_);
  const Model orphan = Model::load(path_);
  const Tensor x = kept.random_input("x", 0, 3);
  const Tensor expected = Session(kept).run(x)[0];
  EXPECT_TRUE(agrees(kept.layers().back().weights.at(0).values(), kernel_, 0));

  std::filesystem::remove(path_);
  Session session(orphan);
  session.run(orphan.random_input("x"));
  EXPECT_TRUE(agrees(session.run(x)[0], expected, 0));
  EXPECT_TRUE(agrees(kept.layers().back().weights.at(0).values(), kernel_, 0));
  EXPECT_REFUSED(orphan.layers().back().weights.at(0).values(), "has changed or gone");
}

}  // namespace
}  // namespace netlift::test
