#include "tools/train/initializer.h"

#include <cmath>
#include <numbers>

#include "base/fail.h"
#include "tensor/elements.h"
#include "tensor/random.h"
#include "tools/train/random.h"

namespace netlift::train {
namespace {

// A visitor that makes the values for each kind of Initializer.
struct InitialValues {
  Tensor operator()(const ScaledUniform& scaled) const {
    require(scaled.numerator >= 0, "the initialiser's numerator is ", scaled.numerator,
            ", and must not be negative");
    const double bound = std::sqrt(scaled.numerator / static_cast<double>(inputs));
    return (*this)(Uniform{-bound, bound});
  }

  Tensor operator()(const Uniform& range) const {
    require(range.low <= range.high, "the initialiser's range from ", range.low, " to ", range.high,
            " is empty");
    return random_tensor(DType::float32, shape, seed, range.low, range.high);
  }

  // The Box-Muller transform.
  Tensor operator()(const Normal& normal) const {
    require(normal.deviation >= 0, "the initialiser's deviation is ", normal.deviation,
            ", and must not be negative");
    Tensor values = Tensor::uninitialized(DType::float32, shape);
    const ElementWriter<double> writer(values);
    Random random(seed);
    for (std::int64_t index = 0; index < values.size(); ++index) {
      const double radius = normal.deviation * std::sqrt(-2 * std::log(1 - random.uniform()));
      writer.set(index, normal.mean + radius * std::cos(2 * std::numbers::pi * random.uniform()));
    }
    return values;
  }

  Tensor operator()(double number) const { return filled(DType::float32, shape, number); }

  Tensor operator()(const Tensor& given) const {
    require(bool(given), "the initialiser is no tensor");
    require(given.shape() == shape, "it is stored as ", shape, " but the initialiser is ",
            given.shape());
    require(given.dtype() != DType::complex64, "the initialiser is complex");
    return given.cast(DType::float32);
  }

  const std::vector<std::int64_t>& shape;
  std::int64_t inputs;
  std::uint64_t seed;
};

}  // namespace

Tensor initial_values(const Initializer& initializer, const std::vector<std::int64_t>& shape,
                      std::int64_t inputs, std::uint64_t seed) {
  Tensor values = std::visit(InitialValues{shape, inputs, seed}, initializer);
  for (const float value : values.values<float>()) {
    require(std::isfinite(value), "the initialiser gives ", value);
  }
  return values;
}

}  // namespace netlift::train
