#pragma once

#include <string_view>

#include "netlift/tensor.h"

namespace netlift::sqlite {

/// A blob of little-endian float32 as a list. Fails if the blob is JSON, as text or as JSONB.
Tensor floats_in(std::string_view blob);

}  // namespace netlift::sqlite
