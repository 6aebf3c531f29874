#include "fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "base/fail.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace netlift::fuzz {
namespace {

constexpr auto small_numbers =
    std::to_array<std::int64_t>({0, 0, 0, 1, 1, 2, 3, 4, 5, 7, 13, 64, -1, -1, -2, -3, -5});

constexpr auto large_numbers =
    std::to_array<std::int64_t>({1000, -1000, 65'537, 1 << 24, INT32_MAX, INT32_MIN, 1LL << 32,
                                 1LL << 62, INT64_MAX, INT64_MIN});

constexpr auto extreme_words =
    std::to_array<std::string_view>({"null", "true", "false", "[]", "{}", "\"\"", "[0]", "[[1]]",
                                     "[1, 1, 1, 1, 1]", "0.5", "-0.5", "1e30", "-1e300", "1e-30"});

// NaN, the infinities, the largest float32, -1 and 0.5.
constexpr auto extreme_floats = std::to_array<std::int64_t>(
    {0x7FC00000, 0x7F800000, 0xFF800000, 0x7F7FFFFF, 0xBF800000, 0x3F000000});

}  // namespace

Mutator::Mutator(const std::vector<Input>& seeds) {
  constexpr std::size_t max_value_size = 2000;
  std::set<std::pair<std::size_t, std::string_view>> seen;
  for (const Input& seed : seeds) {
    for (const Part& part : parts_of(seed.content)) {
      const auto value = std::string_view(seed.content).substr(part.value, part.end - part.value);
      if (value.size() <= max_value_size && seen.emplace(part.role, value).second) {
        values_[part.role].emplace_back(value);
      }
    }
  }
}

std::string Mutator::mutated(std::string content, unsigned seed) {
  random_.seed(seed);
  // Makes up to four changes at once: a load takes far longer than a change, and most of a model's
  // parts are independent of each other.
  for (std::size_t changes = 1U << below(3); changes > 0; --changes) {
    const std::vector<Part> parts = parts_of(content);
    const bool keeps_syntax = !parts.empty() && below(content.size() < 200 ? 2 : 32) != 0;
    content = keeps_syntax ? with_changed_part(content, parts) : with_changed_bytes(content);
  }
  return content;
}

std::string Mutator::with_changed_part(std::string_view content, const std::vector<Part>& parts) {
  Part part = one_of(parts);
  const std::string value(content.substr(part.value, part.end - part.value));
  const std::size_t choice = below(10);
  if (choice < 2) {
    if (part.kind == Part::Kind::text && content.substr(part.end).starts_with(',')) ++part.end;
    const std::string_view whole = content.substr(part.begin, part.end - part.begin);
    return replaced(content, parts, part, choice == 0 ? "" : text(whole, whole));
  }
  const auto like = values_.find(part.role);
  const std::string other =
      choice < 6 && like != values_.end() ? one_of(like->second) : extreme_value(part.kind, value);
  return replaced(content, parts, part, with_value(content, part, other));
}

std::string Mutator::extreme_value(Part::Kind kind, std::string value) {
  const std::int64_t number = below(3) == 0 ? one_of(large_numbers) : one_of(small_numbers);
  if (kind == Part::Kind::varint) return varint(number);
  if (kind == Part::Kind::text) return below(3) == 0 ? text(one_of(extreme_words)) : text(number);
  // Bytes may be packed varints, or the elements of a tensor.
  if (kind == Part::Kind::bytes && (value.size() < 4 || below(3) == 0)) {
    return value.replace(below(value.size() + 1), below(2), below(4) == 0 ? "" : varint(number));
  }
  const std::size_t width = value.size() >= 8 && below(2) == 0 ? 8 : 4;
  const std::int64_t word = width == 4 && below(3) == 0 ? one_of(extreme_floats) : number;
  std::memcpy(&value[below(value.size() / width) * width], &word, width);
  return value;
}

std::string Mutator::with_changed_bytes(std::string content) {
  // A binary file is full of offsets, which stay valid only if its length does not change.
  if (content.size() >= 200 && below(4) != 0) return extreme_value(Part::Kind::fixed, content);
  const std::size_t size = content.size();
  content.resize(size + 16);
  content.resize(
      LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(content.data()), size, content.size()));
  return content;
}

}  // namespace netlift::fuzz
