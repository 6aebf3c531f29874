#include "graph/network.h"

#include "support/tensors.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Key;

std::map<std::string, std::string> metadata_with_shape_for(const std::string& tensor) {
  const LoadOptions options{.shapes = {{tensor, {3}}}};
  NetworkBuilder builder(options);
  builder.network().metadata = {{"Image.NominalPixelRange", "Normalized_0_1"},
                                {"author", "me"},
                                {"netlift.labels", "[]"},
                                {"netlift.preprocess", "none"}};
  const Value inner = builder.name_tensor("inner", builder.add_input("x", DType::float32, {3}));
  return std::move(builder).finish({{"y", inner}}).metadata;
}

TEST(NetworkBuilder, ACutDropsTheStoredPreprocessing) {
  EXPECT_EQ(metadata_with_shape_for("x").size(), 4);
  EXPECT_THAT(metadata_with_shape_for("inner"), ElementsAre(Key("author"), Key("netlift.labels")));
}

}  // namespace
}  // namespace netlift::test
