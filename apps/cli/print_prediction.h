#pragma once

#include <cstdint>

#include "netlift/predict.h"

namespace netlift::cli {

/// Shows each output on the terminal: as its `top` best classes, or else as its first values.
void print_prediction(const Prediction& prediction, std::int64_t top);

}  // namespace netlift::cli
