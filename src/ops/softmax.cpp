#include "ops/softmax.h"

#include <cmath>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {

std::vector<DType> Softmax::dtypes(Facts in) const { return {float_dtype(in, 1)}; }

std::vector<Shape> Softmax::shapes(Facts in) const {
  resolve_axis(axis, in[0].shape.rank());
  return {in[0].shape};
}

void Softmax::run(Inputs in, Outputs out) const {
  const AxisSplit split = split_at(in[0].shape(), resolve_axis(axis, in[0].rank()));
  const ElementReader<double> x(in[0]);
  const ElementWriter<double> y(out[0]);
  for (std::int64_t lane = 0; lane < split.lanes(); ++lane) {
    double largest = -HUGE_VAL;
    for (std::int64_t i = 0; i < split.length; ++i)
      largest = std::max(largest, x[split.at(lane, i)]);
    // `rest` is the sum of the exponentials less the 1 that the largest element contributes.
    // Keeping that 1 apart lets log1p preserve a tiny remainder, which 1 + remainder would round
    // away.
    double ties = 0;
    double rest = 0;
    for (std::int64_t i = 0; i < split.length; ++i) {
      const double shifted = x[split.at(lane, i)] - largest;
      (shifted == 0 ? ties : rest) += std::exp(shifted);
    }
    rest += ties - 1;
    for (std::int64_t i = 0; i < split.length; ++i) {
      const double shifted = x[split.at(lane, i)] - largest;
      y.set(split.at(lane, i), log ? shifted - std::log1p(rest) : std::exp(shifted) / (1 + rest));
    }
  }
}

}  // namespace netlift::ops
