#pragma once

#include <string_view>

#include "netlift/export.h"

namespace netlift {

/// The library's version, as "major.minor.patch".
NETLIFT_API std::string_view version();

}  // namespace netlift
