#include <gmock/gmock.h>

#include "base/text/format.h"
#include "netlift/netlift.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Property;

// The models are ONNX in protobuf's text encoding. Their input x is [batch, 2].
Model model_of(const std::string& graph) {
  const std::string model =
      text("ir_version: 8 opset_import { version: 17 } graph { ", graph,
           " input { name: 'x' type { tensor_type { elem_type: 1"
           " shape { dim { dim_param: 'n' } dim { dim_value: 2 } } } } }"
           " input { name: 'flag' type { tensor_type { elem_type: 9 shape { } } } }"
           " input { name: 'count' type { tensor_type { elem_type: 7 shape { } } } }"
           " output { name: 'y' } }");
  return Model::from_bytes(std::as_bytes(std::span(model)));
}

// Nodes that multiply `input` by a 2 by 2 weight named "w", `times` times, and give "out".
std::string products(const std::string& input, int times) {
  std::string nodes =
      "initializer { name: 'w' data_type: 1 dims: [2, 2] float_data: [1, 2, 3, 4] }";
  for (int index = 0; index < times; ++index) {
    nodes += text(" node { op_type: 'MatMul' input: ['", index == 0 ? input : text("p", index),
                  "', 'w'] output: '", index + 1 == times ? "out" : text("p", index + 1), "' }");
  }
  return nodes + " output { name: 'out' }";
}

Model loop_of(const std::string& limit) {
  return model_of(text(
      "initializer { name: 'seven' data_type: 7 int64_data: 7 } node { op_type: 'Loop' input: ['",
      limit, "', '', 'x'] output: ['last', 'y'] attribute { name: 'body' type: GRAPH g {",
      " input { name: 'i' } input { name: 'go' } input { name: 'h' } output { name: 'go' } ",
      products("h", 2), " output { name: 'h' } } } }"));
}

TEST(Cost, AnIfHasTheWeightsOfBothBranchesAndTheWorkOfTheDearer) {
  const Model model = model_of(
      text("node { op_type: 'If' input: 'flag' output: 'y'",
           " attribute { name: 'then_branch' type: GRAPH g { ", products("x", 1), " } }",
           " attribute { name: 'else_branch' type: GRAPH g { ", products("x", 3), " } } }"));
  EXPECT_THAT(model.layers()[0].weights,
              ElementsAre(Property(&Weight::name, "w"), Property(&Weight::name, "w#1")));
  EXPECT_EQ(model.layers()[0].macs, 12);
  for (const Model& each : {model, model.simplified()}) {
    EXPECT_EQ(each.parameters(), 8);
    EXPECT_EQ(each.macs(), 12);
  }
}

TEST(Cost, ALoopCountsEachIteration) {
  const Model model = loop_of("seven");
  EXPECT_EQ(model.parameters(), 4);
  EXPECT_EQ(model.macs(), 7 * 8);
  EXPECT_EQ(model.layers()[0].macs, 7 * 8);
}

TEST(Cost, IsUnknownIfTheDataDecidesHowLongALoopRuns) {
  for (const char* limit : {"count", ""}) EXPECT_EQ(loop_of(limit).macs(), std::nullopt) << limit;
}

}  // namespace
}  // namespace netlift::test
