#include "cli/comparison.h"

#include <limits>
#include <utility>

#include "base/fail.h"
#include "pipeline/common/shapes.h"
#include "tensor/difference.h"
#include "tensor/element_text.h"

namespace netlift::cli {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool have_same_shape(const Tensor& actual, const Tensor& expected) {
  return actual.shape() == expected.shape() ||
         actual.shape() == pipeline::with_batch_axis(expected.shape());
}

std::vector<std::int64_t> position_of(std::int64_t index, std::vector<std::int64_t> shape) {
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index /= std::exchange(shape[axis], index % shape[axis]);
  }
  return shape;
}

}  // namespace

Comparison compare(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (!have_same_shape(actual, expected)) {
    return {infinity, infinity, false,
            text("the shape is ", actual.shape(), ", not ", expected.shape())};
  }
  const Difference found = difference(actual, expected);
  const auto [largest_error, share, worst, is_exact] = found;
  if (largest_error == 0) return {};
  return {largest_error, share, found.is_within(tolerance),
          text("at ", position_of(worst, actual.shape()), ": ", element_text(actual, worst),
               ", expected ", element_text(expected, worst))};
}

}  // namespace netlift::cli
