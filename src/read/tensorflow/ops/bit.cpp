// Ops on the bits of elements.

#include "compose/bits.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {

Family bit_ops() {
  using enum BinaryFunction;
  return {
      {"Bitcast", +[](NodeContext& c) { return bit_cast(c[0], c.dtype("type")); }},
      {"LeftShift", +[](NodeContext& c) { return clipped_shift(shift_left, c[0], c[1]); }},
      {"PopulationCount", +[](NodeContext& c) { return count_ones(c[0]); }},
      {"RightShift", +[](NodeContext& c) { return clipped_shift(shift_right, c[0], c[1]); }},
  };
}

}  // namespace netlift::tensorflow
