#pragma once

#include <span>
#include <string>
#include <string_view>

namespace netlift {

/// As `"a", "b" and "c"`. A long list is cut short.
std::string quoted_list(std::span<const std::string> names);

/// The end of a message about a name that does not exist: the nearest known name if one is close,
/// or else the known names.
std::string suggestion(std::string_view name, std::span<const std::string> known);

/// The same, but nothing if none is close.
std::string nearest_name(std::string_view name, std::span<const std::string> known);

}  // namespace netlift
