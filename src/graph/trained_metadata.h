#pragma once

#include <string_view>

// The metadata keys that netlift stores in a model that it trains; see docs/training.md.

namespace netlift {

/// The version of the format of these entries.
inline constexpr const char* training_format_key = "netlift.training_format";
inline constexpr const char* training_format = "2";
/// Version 1 never built the scaling of pictures into the graph.
inline constexpr const char* first_training_format = "1";

/// A JSON list of the classes' names.
inline constexpr const char* labels_key = "netlift.labels";
/// "true" if any number of the classes may apply to one example.
inline constexpr const char* multi_label_key = "netlift.multi_label";

/// True for the entries that say how to prepare the model's inputs: all but the two above.
inline bool describes_inputs(std::string_view key) {
  return key.starts_with("netlift.") && key != labels_key && key != multi_label_key;
}

}  // namespace netlift
