#include "base/text/suggestion.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "base/fail.h"

namespace netlift {
namespace {

constexpr std::size_t max_names_listed = 12;
constexpr std::size_t max_name_length = 256;

// The Damerau-Levenshtein distance, ignoring case: how many letters are added, dropped, changed or
// swapped with a neighbour.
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
  const std::size_t shown = std::min(names.size(), max_names_listed);
  std::string result;
  for (std::size_t index = 0; index < shown; ++index) {
    if (index > 0) result += index + 1 == names.size() ? " and " : ", ";
    result += text('"', names[index], '"');
  }
  return shown < names.size() ? text(result, " and ", names.size() - shown, " more") : result;
}

std::string nearest_name(std::string_view name, std::span<const std::string> known) {
  name = name.substr(0, max_name_length);
  const std::string* nearest = nullptr;
  std::size_t best_distance = name.size() / 3 + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() > name.size() + best_distance) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < best_distance) {
      best_distance = distance;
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
