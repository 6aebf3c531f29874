#include "backends/cpu/steps/folding.h"

#include "backends/cpu/kernels/chain.h"
#include "backends/cpu/kernels/half_floats.h"
#include "backends/cpu/kernels/transpose.h"
#include "graph/infer.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/transpose.h"

namespace netlift::cpu {
namespace {

const float* floats_of(const Tensor& tensor) { return tensor.values<float>().data(); }

bool multiplies(const Op& op) {
  const auto* binary = op.as<ops::Binary>();
  return binary != nullptr && binary->function == BinaryFunction::multiply;
}

// No tensor if no kernel suits.
Tensor on_kernels(const Op& op, std::vector<Tensor>& in, const std::vector<std::int64_t>& shape) {
  const auto room = [&] { return Tensor::uninitialized(DType::float32, shape); };
  if (op.as<ops::Cast>() != nullptr && in[0].dtype() == DType::float16) {
    Tensor result = room();
    kernels::widen(in[0].values<Float16>(), result.values<float>().data());
    return result;
  }
  if (const auto* transpose = op.as<ops::Transpose>()) {
    Tensor result = room();
    kernels::ThreadPool alone(1);
    kernels::rearrange(kernels::plan_transposition(in[0].shape(), transpose->order),
                       floats_of(in[0]), result.values<float>().data(), alone);
    return result;
  }
  if (!multiplies(op)) return {};
  Tensor result = room();
  const kernels::Chain chain(
      shape, std::array<kernels::Chain::Operand, 2>{{{in[0].shape()}, {in[1].shape()}}},
      {{BinaryFunction::multiply, {0, 1}}});
  chain.run({floats_of(in[0]), floats_of(in[1])}, result.values<float>().data(),
            {0, result.size()});
  return result;
}

}  // namespace

Tensor fold_on_kernels(const Constant& constant) {
  const auto* folding = constant.recipe().target<FoldingRecipe>();
  if (folding == nullptr) return constant.tensor();
  std::vector<Tensor> sources;
  for (const Constant& source : constant.sources()) {
    sources.push_back(source ? fold_on_kernels(source) : Tensor());
  }
  const Tensor result = constant.dtype() == DType::float32
                            ? on_kernels(folding->op, sources, constant.shape())
                            : Tensor();
  return result ? result : (*folding)(sources);
}

Scaled::Scaled(const Constant& constant) {
  const auto* folding = constant.recipe().target<FoldingRecipe>();
  const std::vector<Constant>& sources = constant.sources();
  if (folding != nullptr && multiplies(folding->op) && sources[0].shape() == constant.shape() &&
      sources[1].shape() == std::vector{constant.shape().back()}) {
    values = fold_on_kernels(sources[0]);
    scales = fold_on_kernels(sources[1]);
  } else {
    values = fold_on_kernels(constant);
  }
}

}  // namespace netlift::cpu
