// Operators that ONNX Runtime cannot run yet, against the examples and formulas of the standard.

#include "read/onnx/element_types.h"
#include "read/onnx/text_models.h"

namespace netlift::test {
namespace {

std::string integer(std::string_view name, std::int64_t value) {
  return text("attribute { name: '", name, "' type: INT i: ", value, " } ");
}

class NewestOpset : public Onnx {
 protected:
  Tensor result(std::string_view type, const std::vector<Tensor>& operands,
                std::string_view attributes = "") const {
    std::string inputs;
    std::vector<std::string> names;
    for (const Tensor& operand : operands) {
      std::string dims;
      for (const std::int64_t size : operand.shape())
        dims += text("dim { dim_value: ", size, " } ");
      names.push_back(text("x", names.size()));
      inputs += input(names.back(), onnx::element_type_of(operand.dtype()), dims);
    }
    return run(inputs + node(type, names, "y", attributes), operands, 29);
  }
};

TEST_F(Onnx, ResizeCopiesItsInputIfTheScalesKeepItsShape) {
  const auto resized = [&](const Tensor& x, const Tensor& scales, std::int64_t antialias) {
    return run(input("x", 1, "dim { dim_param: 'h' } dim { dim_param: 'w' }") +
                   input("scales", 1, "dim { dim_value: 2 }") +
                   node("Resize", {"x", "", "scales"}, "y",
                        "attribute { name: 'mode' type: STRING s: 'linear' } " +
                            integer("antialias", antialias)),
               {x, scales});
  };
  const Tensor row = floats({1, 3}, {1, 2, 4});
  EXPECT_TRUE(agrees(resized(row, floats({2}, {1.7F, 1.2F}), 0), row));
  EXPECT_TRUE(agrees(resized(row, floats({2}, {2, 1.2F}), 1), floats({2, 3}, {1, 2, 4, 1, 2, 4})));
}

TEST_F(NewestOpset, PacksAndUnpacksCodesAcrossWords) {
  const Tensor codes = Tensor::of<std::uint8_t>({2, 3}, {1, 2, 3, 31, 0, 16});
  const Tensor words = Tensor::of<std::uint8_t>({2, 2}, {65, 12, 31, 64});
  EXPECT_TRUE(agrees(result("Pack", {codes}, integer("bits", 5)), words));
  EXPECT_TRUE(agrees(result("Unpack", {words, integers({}, {3})}, integer("bits", 5)), codes));
  EXPECT_REFUSED(result("Unpack", {words, integers({}, {9})}, integer("bits", 5)), "Unpack");
  const Tensor trits = Tensor::of<std::uint8_t>({5}, {0, 1, 2, 0, 1});
  EXPECT_TRUE(agrees(result("Pack", {trits}, integer("radix", 3) + integer("group_size", 5)),
                     Tensor::of<std::uint8_t>({1}, {102})));
  EXPECT_REFUSED(result("Pack", {trits}, integer("radix", 3) + integer("group_size", 1LL << 40)),
                 "Pack");
}

TEST_F(NewestOpset, ScattersMeansThatRoundDownAndDoNotOverflow) {
  const std::string mean = "attribute { name: 'reduction' type: STRING s: 'mean' }";
  EXPECT_TRUE(agrees(result("ScatterElements",
                            {floats({4}, {1, 2, 3, 4}), integers({6}, {0, 1, 0, 1, 2, 1}),
                             floats({6}, {1, 2, 3, 4, 5, 6})},
                            mean),
                     floats({4}, {5.0F / 3, 3.5F, 4, 4})));
  EXPECT_TRUE(agrees(result("ScatterND",
                            {integers({2}, {INT64_MAX, -1}), integers({2, 1}, {0, -1}),
                             integers({2}, {INT64_MAX - 2, -2})},
                            mean),
                     integers({2}, {INT64_MAX - 1, -2})));
}

TEST_F(NewestOpset, MultipliesEachRowByItsChosenGroups) {
  EXPECT_TRUE(agrees(result("GroupedMatMul", {floats({2, 1}, {1, 2}), floats({2, 1, 1}, {3, 5}),
                                              integers({2, 1}, {1, 0}), floats({2, 1}, {10, 20})}),
                     floats({2, 1, 1}, {25, 16})));
}

TEST_F(NewestOpset, GivesGemmABatchOfMatrices) {
  EXPECT_TRUE(
      agrees(result("Gemm", {counting({2, 2, 1}), floats({2, 1}, {1, 10})}, integer("transA", 1)),
             floats({2, 1, 1}, {10, 32})));
}

TEST_F(NewestOpset, KeepsAttentionWithinItsWindow) {
  const Tensor zeros(DType::float32, {1, 1, 4, 1});
  EXPECT_TRUE(agrees(result("Attention", {zeros, zeros, counting({1, 1, 4, 1})},
                            integer("left_window_size", 2) + integer("right_window_size", 1)),
                     floats({1, 1, 4, 1}, {0.5F, 1, 1.5F, 2})));
}

TEST_F(NewestOpset, DilatesACausalConvolution) {
  EXPECT_TRUE(
      agrees(result("CausalConvWithState", {counting({1, 1, 4}), floats({1, 1, 2}, {10, 1})},
                    integer("dilation", 2)),
             floats({1, 1, 4}, {0, 1, 2, 13})));
}

}  // namespace
}  // namespace netlift::test
