#include "base/text/suggestion.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "base/fail.h"

namespace netlift {
namespace {

constexpr std::size_t most_names_listed = 12;
constexpr std::size_t longest_name_compared = 256;

// The letters added, dropped, changed or swapped with a neighbour, ignoring letter case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (same(i, j) ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string quoted_list(std::span<const std::string> names) {
  const std::size_t shown = std::min(names.size(), most_names_listed);
  std::string result;
  for (std::size_t index = 0; index < shown; ++index) {
    if (index > 0) result += index + 1 == names.size() ? " and " : ", ";
    result += text('"', names[index], '"');
  }
  return shown < names.size() ? text(result, " and ", names.size() - shown, " more") : result;
}

std::string nearest_name(std::string_view name, std::span<const std::string> known) {
  name = name.substr(0, longest_name_compared);
  const std::string* nearest = nullptr;
  std::size_t least = name.size() / 3 + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() > name.size() + least) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest != nullptr ? text("; did you mean \"", *nearest, "\"?") : "";
}

std::string suggestion(std::string_view name, std::span<const std::string> known) {
  if (std::string nearest = nearest_name(name, known); !nearest.empty()) return nearest;
  return known.empty()
             ? ""
             : text(known.size() == 1 ? "; there is only " : "; there are ", quoted_list(known));
}

}  // namespace netlift
