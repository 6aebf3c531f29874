#include "ops/normalize.h"

#include <cmath>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {

std::vector<DType> Normalize::dtypes(Facts in) const { return {float_dtype(in, 1)}; }

std::vector<Shape> Normalize::shapes(Facts in) const {
  axis_set(axes, in[0].shape.rank());
  return {in[0].shape};
}

void Normalize::run(Inputs in, Outputs out) const {
  const AxisPartition parts = partition(in[0], axes);
  const Extents strides = strides_of(in[0].shape());
  const auto count = static_cast<double>(product(parts.taken));
  const ElementReader<double> x(in[0]);
  const ElementWriter<double> y(out[0]);
  for_each_position(parts.kept, [&](const Extents& kept) {
    const std::int64_t first = offset_of(kept, strides);
    const auto for_each_member = [&](auto visit) {
      for_each_position(parts.taken,
                        [&](const Extents& taken) { visit(first + offset_of(taken, strides)); });
    };
    double sum = 0;
    if (centers) for_each_member([&](std::int64_t at) { sum += x[at]; });
    const double mean = sum / count;
    double squares = 0;
    for_each_member([&](std::int64_t at) { squares += (x[at] - mean) * (x[at] - mean); });
    const double deviation = std::sqrt(squares / count + epsilon);
    for_each_member([&](std::int64_t at) { y.set(at, (x[at] - mean) / deviation); });
  });
}

}  // namespace netlift::ops
