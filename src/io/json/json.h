#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "netlift/results.h"

// The JSON library is slow to compile, so this room keeps all its uses in one file.
namespace netlift::io {

/// True if JSON can hold this text.
bool is_utf8(std::string_view text);

/// Text as a JSON string in ASCII. A byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

/// Class names from a list, from an object of index to name (or to [id, name]), or from an object
/// of name to index. Fails if the content is not one of these.
std::vector<std::string> parse_json_labels(std::string_view content);

/// Nested lists as one array with no name, or an object of them as named arrays. Each is bool,
/// int64, uint64 or float64, whichever is the first to hold all its values exactly.
std::vector<NamedTensor> parse_json_arrays(std::string_view content);

/// True if the content is a well-formed JSON list or object.
bool is_json_collection(std::string_view content);

}  // namespace netlift::io
