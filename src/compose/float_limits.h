#pragma once

#include <limits>

#include "netlift/dtype.h"

namespace netlift {

/// The largest finite number of a float dtype. Any other dtype gets that of float64.
inline double largest_finite(DType dtype) {
  switch (dtype) {
    case DType::float16: return 0x1.ffcp15;
    case DType::bfloat16: return 0x1.fep127;
    case DType::float32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

}  // namespace netlift
