#pragma once

#include <string_view>

#include "netlift/tensor.h"

namespace netlift::sqlite {

/// A blob of little-endian float32 as a flat tensor. Fails if the blob is JSON, as text or as
/// JSONB, whose bytes would otherwise be scored as if they were numbers.
Tensor parse_float_blob(std::string_view blob);

}  // namespace netlift::sqlite
