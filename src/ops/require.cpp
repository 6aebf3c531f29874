#include "ops/require.h"

#include <algorithm>

#include "ops/rules.h"

namespace netlift::ops {

std::vector<DType> Require::dtypes(Facts in) const {
  require_condition(in[1]);
  return {in[0].dtype};
}

std::vector<Shape> Require::shapes(Facts in) const { return {in[0].shape}; }

void Require::run(Inputs in, Outputs out) const {
  require(std::ranges::count(in[1].bytes(), std::byte{}) == 0, otherwise);
  set_output(in[0], out[0]);
}

}  // namespace netlift::ops
