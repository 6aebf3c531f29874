#include <cmath>

#include "support/model_builder.h"
#include "tables.h"
#include "tools/latency/paddleslim/operation.h"

namespace netlift::test {
namespace {

namespace slim = latency::paddleslim;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

Model digits_model() { return Model::load(NETLIFT_DEMO "/digits.keras"); }

std::vector<std::string> keys_of(const Model& model, LatencyStyle style) {
  std::vector<std::string> keys;
  for (const KernelLatency& kernel : latency_keys(model, style)) {
    if (!kernel.key.empty()) keys.push_back(kernel.key);
  }
  return keys;
}

// A line for each of the demo model's keys, each of 2 ms.
std::string lines_for(LatencyStyle style, const std::string& ending) {
  std::string lines;
  for (const std::string& key : keys_of(digits_model(), style)) lines += key + ending;
  return lines;
}

TEST(PaddleSlim, SpellsAnotherFormatAsItsUnfusedTwin) {
  EXPECT_THAT(
      keys_of(digits_model(), LatencyStyle::light_nas),
      ElementsAre("eltwise 1 1 1 8 8", "conv 0 0 1 1 8 8 16 1 3 1 1 1", "batch_norm None 1 16 8 8",
                  "activation relu 1 16 8 8", "conv 0 0 1 16 8 8 32 1 3 1 1 1",
                  "eltwise 2 1 32 8 8", "activation relu 1 32 8 8", "pooling 0 1 32 8 8 2 0 2 0 3",
                  "conv 0 0 1 512 1 1 10 1 1 0 1 1", "eltwise 2 1 10 1 1", "softmax -1 1 10 1 1"));
  EXPECT_THAT(keys_of(digits_model(), LatencyStyle::paddleslim), Contains("relu,1,16,8,8"));
}

TEST(PaddleSlim, AppendsUnequalSidesWithItsOwnSlip) {
  slim::Operation op{.kind = slim::Operation::Kind::conv,
                     .shape = {3, 9, 8},
                     .filters = 4,
                     .size = {3, 5},
                     .padding = {1, 2},
                     .stride = {2, 7}};
  EXPECT_EQ(key_of(op, slim::Spelling::evaluator), "conv,0,0,1,3,9,8,4,1,3,1,2,1,5,1,7");
  op.kind = slim::Operation::Kind::pooling;
  op.code = 2;
  EXPECT_EQ(key_of(op, slim::Spelling::evaluator), "pooling,0,1,3,9,8,3,1,2,0,2,5,2,7");
}

// As in PaddleOCR's recogniser, which multiplies a learnt number by a picture.
TEST(PaddleSlim, KeysAnEltwiseByItsFirstOperandEvenAWeight) {
  const Scratch scratch;
  scratch.write("__model__", R"(blocks {
    variables { name: 'x' type { kind: 7 dense { tensor { element: 5 sizes: [1, 3, 4, 5] } } } }
    variables { name: 'w' persistable: true
                type { kind: 7 dense { tensor { element: 5 sizes: [1] } } } }
    ops { type: 'feed' inputs { name: 'X' variables: 'feed' } outputs { name: 'Out' variables: 'x' }
          attributes { name: 'col' kind: 0 int_value: 0 } }
    ops { type: 'elementwise_mul' inputs { name: 'X' variables: 'w' }
          inputs { name: 'Y' variables: 'x' } outputs { name: 'Out' variables: 'y' } }
    ops { type: 'elementwise_add' inputs { name: 'X' variables: 'y' }
          inputs { name: 'Y' variables: 'w' } outputs { name: 'Out' variables: 'z' } }
    ops { type: 'fetch' inputs { name: 'X' variables: 'z' } outputs { name: 'Out' variables: 'fetch' }
          attributes { name: 'col' kind: 0 int_value: 0 } } })");
  EXPECT_THAT(keys_of(Model::load(scratch.folder()), LatencyStyle::light_nas),
              ElementsAre("eltwise 1 1 1 1 1", "eltwise 2 1 3 4 5"));
}

TEST(PaddleSlim, ReadsBothFormatsAndBothHeaders) {
  const std::string evaluators = lines_for(LatencyStyle::paddleslim, "\t2.0\r\n\r\n");
  for (const std::string& content :
       {lines_for(LatencyStyle::light_nas, " 2\n"), "lite\tphone\t20190101\n" + evaluators,
        "\uFEFFA title\nphone,lite,20190101\n" + evaluators}) {
    const Latency latency = table_from(content).predict(digits_model());
    EXPECT_EQ(latency.milliseconds, 22);
    EXPECT_EQ(latency.high, 22);
  }
}

TEST(PaddleSlim, MarksAMissingKeyAndNamesABadLine) {
  const Latency latency =
      table_from("CONV2D,0,0,1,1,8,8,16,1,3,1,1,1\t3\n").predict(digits_model());
  EXPECT_EQ(latency.milliseconds, 3);
  EXPECT_EQ(latency.high, HUGE_VAL);
  EXPECT_THAT(latency.notes, Contains(HasSubstr("10 of 11")));
  EXPECT_REFUSED(table_from("relu,1,2,3,4\t1\nrelu,1,2,3,5\tslow\n"), "line 2: expected a number");
}

TEST(PaddleSlim, CountsOpsWithoutAKeyAndNeverTakesThemAllForZero) {
  ModelBuilder builder;
  const Wire x = builder.input("x", {batch, 4});
  const Wire y = builder.layer("sine", {}, [&] { return unary(UnaryFunction::sin, x); });
  const Latency latency = table_from("relu,1,2,3,4\t1\n").predict(builder.finish({{"y", y}}));
  EXPECT_EQ(latency.ops_without_key, 1);
  EXPECT_EQ(latency.high, HUGE_VAL);
}

TEST(PaddleSlim, AddsNoTimesFromHereToAPhonesTable) {
  const LatencyTable table = table_from("anakin\tSD845\t20190101\nrelu,1,2,3,4\t1\n");
  EXPECT_REFUSED(table.with_kernels_of(std::array{digits_model()}), "SD845");
}

TEST(PaddleSlim, WritesATableAsItsEvaluatorReadsIt) {
  const Scratch scratch;
  LatencyTable::calibrate({LatencyStyle::paddleslim, 1})
      .with_kernels_of(std::array{digits_model()})
      .save(scratch / "table");
  EXPECT_THAT(
      content_of(scratch / "table"),
      ::testing::MatchesRegex("[^\t\n]+\t[^\t\n]+\t[0-9]+\n([-a-zN_0-9,]+\t[-0-9.e]+\n){11}"));
  EXPECT_THAT(LatencyTable::load(scratch / "table").predict(digits_model()).kernels,
              Each(Field(&KernelLatency::source, KernelLatency::Source::measured)));
}

}  // namespace
}  // namespace netlift::test
