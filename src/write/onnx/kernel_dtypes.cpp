// The dtypes that ONNX Runtime's CPU kernels take, from its kernel registry. It cannot load a model
// that has an op of any other dtype, so the writer refuses to write one.
#include <algorithm>
#include <map>
#include <sstream>

#include "write/onnx/dialect.h"

namespace netlift::write::onnx {
namespace {

using DTypes = std::vector<DType>;

// An operator that is not listed only moves elements, and takes every dtype.
std::map<std::string, DTypes, std::less<>> kernel_table() {
  using enum DType;
  std::map<std::string, DTypes, std::less<>> table;
  const auto add = [&](const char* types, const DTypes& dtypes) {
    std::istringstream names(types);
    for (std::string name; names >> name;) table[name] = dtypes;
  };
  add("Erf Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh PRelu LeakyRelu Elu Selu HardSigmoid "
      "HardSwish Gelu Softplus Softsign Mish Conv ConvTranspose AveragePool GlobalAveragePool "
      "InstanceNormalization Resize RNN GRU LSTM Det MaxRoiPool NonMaxSuppression",
      {float32});
  add("Floor Ceil Round Sqrt Reciprocal Exp Log Sin Cos Relu Sigmoid Tanh MaxPool RoiAlign Gemm "
      "BatchNormalization LayerNormalization Softmax LogSoftmax DFT",
      {float32, float64});
  add("Neg Pow Where Range ReduceSum ReduceMean ReduceProd ReduceMin ReduceMax CumSum TopK ArgMax "
      "ArgMin",
      {float32, float64, int32, int64});
  add("Abs Sign Add Sub Mul Div Mod Min Max Clip Equal Less Greater LessOrEqual GreaterOrEqual "
      "MatMul Pad BitwiseAnd BitwiseOr BitwiseXor",
      {float32, float64, int32, int64, uint32, uint64});
  add("Unique", {float32, float64, int64});
  add("SplitToSequence", {float32, float64, int32, int64, boolean});
  return table;
}

}  // namespace

bool has_kernel(std::string_view type, DType dtype) {
  static const auto table = kernel_table();
  const auto found = table.find(type);
  // ONNX Runtime runs a float16 op on the float32 kernel, between casts of its own.
  return found == table.end() ||
         std::ranges::count(found->second, dtype == DType::float16 ? DType::float32 : dtype) > 0;
}

}  // namespace netlift::write::onnx
