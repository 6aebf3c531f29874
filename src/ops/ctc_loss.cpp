#include "ops/ctc_loss.h"

#include <cmath>
#include <utility>

#include "ops/rules.h"
#include "tensor/elements.h"
#include "tensor/elementwise.h"

namespace netlift::ops {
namespace {

double log_of_sum(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == -infinity ? a : a + std::log1p(std::exp(b - a));
}

}  // namespace

std::vector<DType> CtcLoss::dtypes(Facts in) const {
  for (int index = 1; index < 5; ++index) require_integers(in[index], "steps and labels");
  return {float_dtype(in, 1)};
}

std::vector<Shape> CtcLoss::shapes(Facts in) const {
  const Shape batch{in[0].shape[0]};
  require(in[0].shape.rank() == 3 && may_equal(in[1].shape, batch) &&
              may_equal(in[2].shape, {batch[0], Dim::unknown()}) && may_equal(in[3].shape, batch) &&
              may_equal(in[4].shape.size(), 1),
          "the scores ", in[0].shape, " do not suit the steps ", in[1].shape, ", the labels ",
          in[2].shape, " and their counts ", in[3].shape);
  return {batch};
}

// The forward algorithm. Its states are the labels with a blank before, between and after them.
void CtcLoss::run(Inputs in, Outputs out) const {
  const std::int64_t time = in[0].shape()[1];
  const std::int64_t classes = in[0].shape()[2];
  const std::int64_t max_labels = in[2].shape()[1];
  const ElementReader<double> scores(in[0]);
  const ElementReader<std::int64_t> labels(in[2]);
  for (std::int64_t row = 0; row < out[0].size(); ++row) {
    const std::int64_t steps = ElementReader<std::int64_t>(in[1])[row];
    const std::int64_t count = ElementReader<std::int64_t>(in[3])[row];
    require(steps >= 0 && steps <= time && count >= 0 && count <= max_labels, "a sequence has ",
            steps, " of ", time, " steps and ", count, " of ", max_labels, " labels");
    std::vector<std::int64_t> states(2 * count + 1, ElementReader<std::int64_t>(in[4])[0]);
    for (std::int64_t at = 0; at < count; ++at) states[2 * at + 1] = labels[row * max_labels + at];
    for (const std::int64_t state : states) {
      require(state >= 0 && state < classes, "the label ", state, " is not one of ", classes);
    }

    std::vector<double> totals(states.size(), -infinity);
    totals[0] = 0;
    for (std::int64_t step = 0; step < steps; ++step) {
      for (std::size_t at = states.size(); at-- > 0;) {
        if (at > 0) totals[at] = log_of_sum(totals[at], totals[at - 1]);
        // The blank between two labels may be left out, unless they are the same.
        if (at > 1 && states[at] != states[at - 2])
          totals[at] = log_of_sum(totals[at], totals[at - 2]);
        totals[at] += scores[(row * time + step) * classes + states[at]];
      }
    }
    const double on_last_label = count > 0 ? totals[2 * count - 1] : -infinity;
    ElementWriter<double>(out[0]).set(row, -log_of_sum(totals.back(), on_last_label));
  }
}

}  // namespace netlift::ops
