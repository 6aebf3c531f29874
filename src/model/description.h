#pragma once

#include <string>
#include <vector>

namespace netlift {

/// A JSON list in ASCII. A byte that is not UTF-8 becomes U+FFFD.
std::string json_list(const std::vector<std::string>& texts);

}  // namespace netlift
