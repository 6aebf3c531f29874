#include "tensor/random.h"

#include <cmath>
#include <random>

#include "tensor/elements.h"

namespace netlift {

Tensor random_tensor(DType dtype, std::vector<std::int64_t> shape, std::uint64_t seed, double low,
                     double high) {
  Tensor tensor = Tensor::uninitialized(dtype, std::move(shape));
  const ElementWriter<double> target(tensor);
  const bool is_whole = is_integer(dtype) || dtype == DType::boolean;
  std::mt19937_64 engine(seed);
  for (std::int64_t index = 0; index < tensor.size(); ++index) {
    // The C++ standard fixes the engine's output, but distributions differ between libraries.
    const double value = low + (high - low) * static_cast<double>(engine() >> 11U) * 0x1p-53;
    target.set(index, is_whole ? std::floor(value) : value);
  }
  return tensor;
}

}  // namespace netlift
