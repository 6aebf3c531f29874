#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/text/format.h"
#include "base/text/printable.h"

namespace netlift::pipeline {

/// Passes a warning on to the user. The library itself never prints.
using Warn = std::function<void(const std::string&)>;

/// A count with its noun: "1 label" or "1,000 labels".
inline std::string counted(std::int64_t count, std::string_view noun) {
  return text(with_commas(count), ' ', noun, count == 1 ? "" : "s");
}

}  // namespace netlift::pipeline
