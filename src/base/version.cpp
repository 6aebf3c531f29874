#include "netlift/version.h"

namespace netlift {

std::string_view version() { return NETLIFT_VERSION; }

}  // namespace netlift
