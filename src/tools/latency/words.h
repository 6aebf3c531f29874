#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

// Helpers for parsing a table's text.

namespace netlift::latency {

/// The parts between any of the separators, without the blanks around them. None is empty.
std::vector<std::string_view> split(std::string_view line, std::string_view separators);

/// These fail unless the whole word is a finite number that is not negative.
std::int64_t whole_number(std::string_view word);
double real_number(std::string_view word);

/// Calls `read` with each line that is not blank. The line's number is added to any error.
void for_each_line(std::string_view content, const std::function<void(std::string_view)>& read);

}  // namespace netlift::latency
