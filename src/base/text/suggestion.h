#pragma once

#include <span>
#include <string>
#include <string_view>

namespace netlift {

/// Formats names like `"a", "b" and "c"`. A long list is cut short.
std::string quoted_list(std::span<const std::string> names);

/// A suffix for a message about a name that does not exist: `; did you mean "conv1"?` if a known
/// name is close, and otherwise a list of the known names.
std::string suggestion(std::string_view name, std::span<const std::string> known);

/// Only the "did you mean" suffix, or an empty string if no known name is close.
std::string nearest_name(std::string_view name, std::span<const std::string> known);

}  // namespace netlift
