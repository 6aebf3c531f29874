#include "command.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using ::testing::HasSubstr;

constexpr const char* running_total = R"(ir_version: 8 opset_import { version: 17 } graph {
  input { name: 'x' type { tensor_type { elem_type: 1 shape { dim {} dim { dim_value: 1 } } } } }
  input { name: 'total' type { tensor_type { elem_type: 1 shape { dim {} dim { dim_value: 1 } } } } }
  output { name: 'next' }
  node { op_type: 'Add' input: ['total', 'x'] output: 'next' }
})";

TEST(RunWithFeedback, CarriesAnOutputFromEachRowToTheNext) {
  const Scratch scratch;
  const std::string model = scratch.write("total.onnx", running_total);
  const std::string rows = scratch.write("rows.csv", "x\n1\n10\n100\n");
  EXPECT_EQ(output_of({"run", model, "-i", rows, "--feedback", "total=next"}),
            "next\n1\n11\n111\n");
  EXPECT_THAT(refusal({"run", model, "-i", rows, "--feedback", "total"}),
              HasSubstr("INPUT=OUTPUT"));
}

}  // namespace
}  // namespace netlift::test
