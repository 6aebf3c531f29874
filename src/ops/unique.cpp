#include "ops/unique.h"

#include <array>
#include <cmath>
#include <unordered_map>

#include "graph/infer.h"
#include "ops/gather.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

template <class Wide>
void find_distinct(const Tensor& input, Outputs out) {
  const ElementReader<Wide> x(input);
  std::unordered_map<Wide, std::int64_t> numbers;
  std::vector<std::int64_t> firsts;
  std::vector<std::int64_t> counts;
  for (std::int64_t at = 0; at < input.size(); ++at) {
    std::int64_t number = std::ssize(firsts);
    if (!std::isnan(x[at])) number = numbers.emplace(x[at], number).first->second;
    if (number == std::ssize(firsts)) firsts.push_back(at);
    counts.resize(firsts.size());
    ++counts[number];
    out[1].values<std::int64_t>()[at] = number;
  }
  const auto tensor_of = [](const std::vector<std::int64_t>& list) {
    return Tensor::copy_of<std::int64_t>({std::ssize(list)}, list);
  };
  out[0] = run_op(Gather{}, std::array{input, tensor_of(firsts)})[0];
  out[2] = tensor_of(counts);
}

}  // namespace

std::vector<DType> Unique::dtypes(Facts in) const {
  require(in[0].dtype != DType::complex64, "complex numbers are not supported");
  return {in[0].dtype, DType::int64, DType::int64};
}

std::vector<Shape> Unique::shapes(Facts in) const {
  require(in[0].shape.rank() == 1, "expected a vector but found the shape ", in[0].shape);
  return {Shape::unknown(1), in[0].shape, Shape::unknown(1)};
}

void Unique::run(Inputs in, Outputs out) const {
  if (is_float(in[0].dtype())) return find_distinct<double>(in[0], out);
  find_distinct<std::uint64_t>(in[0], out);
}

}  // namespace netlift::ops
