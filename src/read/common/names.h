#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace netlift {

/// Removes the first name from a list that has spaces between its names, and returns it.
inline std::string_view pop_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(' '));
  names.remove_prefix(std::min(name.size() + 1, names.size()));
  return name;
}

inline std::string_view first_name(std::string_view names) { return pop_name(names); }

/// The names in a list such as "keep_dim keepdim".
inline std::vector<std::string_view> split_names(std::string_view names) {
  std::vector<std::string_view> result;
  while (!names.empty()) result.push_back(pop_name(names));
  return result;
}

inline bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::count(split_names(names), name) > 0;
}

}  // namespace netlift
