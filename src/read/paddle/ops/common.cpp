#include "read/paddle/ops/common.h"

#include "base/fail.h"
#include "compose/complex.h"
#include "ops/require.h"

namespace netlift::paddle {

Wire magnitude(Wire x) { return is_complex(x) ? complex_magnitude(x) : abs(x); }

Wire as_float(Wire x) { return is_integer(x.dtype()) ? cast(x, DType::float32) : x; }

// Each index adds a mark just past its last repeat, and the result counts the marks so far.
Wire repeated_indices(Wire lengths) {
  lengths = emit(ops::Require{"a count is negative"}, {int64(lengths), lengths >= 0});
  const Wire marks = bincount(cumulative_sum(lengths, 0), reduce_all(Reduction::sum, lengths) + 1);
  return cumulative_sum(slice(marks, 0, 0, -1), 0);
}

std::vector<Wire> broadcast_together(std::vector<Wire> tensors) {
  require(!tensors.empty(), "there is no input");
  for (std::size_t index = 1; index < tensors.size(); ++index)
    tensors[0] = expand(tensors[0], {shape_of(tensors[index])});
  for (std::size_t index = 1; index < tensors.size(); ++index)
    tensors[index] = expand(tensors[index], {shape_of(tensors[0])});
  return tensors;
}

Wire put_slices(Wire x, std::int64_t axis, Wire positions, Wire values,
                ops::ScatterND::Update update) {
  const Wire rows =
      emit(ops::ScatterND{update, true},
           {move_axis(x, axis, 0), unsqueeze(positions, {1}), move_axis(values, axis, 0)});
  return move_axis(rows, 0, axis);
}

}  // namespace netlift::paddle
