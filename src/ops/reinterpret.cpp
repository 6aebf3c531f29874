#include "ops/reinterpret.h"

#include <algorithm>

#include "base/fail.h"

namespace netlift::ops {

std::vector<DType> Reinterpret::dtypes(Facts in) const {
  require(size_of(as) == size_of(in[0].dtype) && as != DType::boolean && as != DType::list,
          "the bits of ", in[0].dtype, " cannot be taken as ", as);
  return {as};
}

std::vector<Shape> Reinterpret::shapes(Facts in) const { return {in[0].shape}; }

void Reinterpret::run(Inputs in, Outputs out) const {
  std::ranges::copy(in[0].bytes(), out[0].bytes().begin());
}

}  // namespace netlift::ops
