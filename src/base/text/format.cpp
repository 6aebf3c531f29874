#include "base/text/format.h"

#include <array>
#include <charconv>

namespace netlift {

std::string to_string(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

std::string to_string(std::span<const std::int64_t> sizes) {
  std::string result = "[";
  for (const std::int64_t size : sizes) result += text(result.size() > 1 ? ", " : "", size);
  return result + "]";
}

}  // namespace netlift
