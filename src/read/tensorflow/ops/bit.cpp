// Ops on the bits of elements.

#include "compose/bits.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {

Table bit_ops() {
  using enum BinaryFunction;
  return {
      {"Bitcast", +[](NodeContext& c) { return ops::bit_cast(c[0], c.dtype("type")); }},
      {"LeftShift", +[](NodeContext& c) { return ops::clipped_shift(shift_left, c[0], c[1]); }},
      {"PopulationCount", +[](NodeContext& c) { return ops::count_ones(c[0]); }},
      {"RightShift", +[](NodeContext& c) { return ops::clipped_shift(shift_right, c[0], c[1]); }},
  };
}

}  // namespace netlift::tensorflow
