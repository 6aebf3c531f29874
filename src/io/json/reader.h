#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "netlift/results.h"

// Every front end reads tensors from JSON with this file.
namespace netlift::io {

/// Reads a number or nested lists as one array with no name, or an object of them as named arrays.
///
/// An array's dtype is the first of bool, int64, uint64 and float64 that holds its values as they
/// were written, so an id keeps all of its 64 bits. A session converts it to the input's dtype.
std::vector<NamedTensor> parse_json_arrays(std::string_view content);

/// The same for one row of a database, where null means that there is no value: the result is
/// nullopt if the whole row or one of its members is null. An object may be empty. A member that
/// `is_ignored` is true for is left out, whatever it holds.
std::optional<std::vector<NamedTensor>> parse_json_row(
    std::string_view content, const std::function<bool(std::string_view name)>& is_ignored);

/// Class names from a list, from an object of index to name (or to [id, name]), or from an object
/// of name to index. Fails if the content is not one of these.
std::vector<std::string> parse_json_labels(std::string_view content);

/// True if the content is a well-formed JSON list or object.
bool is_json_collection(std::string_view content);

/// True if the text is valid UTF-8, which is all that JSON can hold.
bool is_utf8(std::string_view text);

}  // namespace netlift::io
