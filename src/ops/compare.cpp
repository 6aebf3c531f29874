#include "ops/compare.h"

#include <cstring>

#include "ops/broadcast.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using enum Compare::Relation;

template <class T>
bool holds(Compare::Relation relation, T a, T b) {
  if constexpr (!std::is_same_v<T, Complex>) {
    if (relation == less) return a < b;
    if (relation == less_equal) return a <= b;
    if (relation == greater) return a > b;
    if (relation == greater_equal) return a >= b;
  }
  return (a == b) == (relation == equal);
}

}  // namespace

std::vector<DType> Compare::dtypes(Facts in) const {
  require(common_dtype(in, 0, 2) != DType::complex64 || relation <= not_equal,
          "complex numbers have no order");
  return {DType::boolean};
}

std::vector<Shape> Compare::shapes(Facts in) const { return {broadcast(in[0].shape, in[1].shape)}; }

void Compare::run(Inputs in, Outputs out) const {
  const std::span<bool> y = out[0].values<bool>();
  with_wide_type(in[0].dtype(), [&]<class Wide>(Wide) {
    const ElementReader<Wide> a(in[0]);
    const ElementReader<Wide> b(in[1]);
    for_each_broadcast([&](const auto& at) { y[at[0]] = holds(relation, a[at[1]], b[at[2]]); },
                       out[0], in[0], in[1]);
  });
}

std::vector<DType> Select::dtypes(Facts in) const {
  require_condition(in[0]);
  return {common_dtype(in, 1, 3)};
}

std::vector<Shape> Select::shapes(Facts in) const {
  return {broadcast(in[0].shape, broadcast(in[1].shape, in[2].shape))};
}

void Select::run(Inputs in, Outputs out) const {
  const std::size_t size = size_of(out[0].dtype());
  const auto choose = [&](const auto& at) {
    const int chosen = in[0].bytes()[at[1]] != std::byte{} ? 1 : 2;
    std::memcpy(&out[0].bytes()[at[0] * size], &in[chosen].bytes()[at[1 + chosen] * size], size);
  };
  for_each_broadcast(choose, out[0], in[0], in[1], in[2]);
}

}  // namespace netlift::ops
